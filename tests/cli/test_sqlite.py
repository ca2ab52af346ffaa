"""What is particular to SQLite: loose types, no decimals, and tables with things attached."""

from datetime import date
from decimal import Decimal

import pytest
from support import files, load, read, refused, sql, sql_script, wherry, write


@pytest.mark.parametrize(
    ("texts", "stored"),
    [
        (["19.90", "5.00"], [19.9, 5]),
        (["19.90", "1234567890123456.78"], ["19.90", "1234567890123456.78"]),
    ],
)
def test_a_decimal_is_numeric_only_if_every_value_reads_back(texts, stored):
    wherry("copy - t.db#t", stdin="\n".join(["v", *texts, ""]))
    assert sql("t.db", "SELECT v FROM t") == [(value,) for value in stored]
    assert wherry("copy t.db#t -").out.split() == ["v", *texts]


@pytest.mark.parametrize(
    ("declared", "text"),
    [
        ("INTEGER", "1.5"),
        ("INTEGER", "abc"),
        ("INTEGER", str(2**63)),
        ("REAL", str(2**53 + 1)),
        ("DECIMAL(5,2)", "1.005"),
        ("DECIMAL(22,2)", "70000000000000001.25"),
        ("NUMERIC", "70000000000000001.25"),
        ("DATE", "soon"),
    ],
)
def test_a_value_that_the_column_would_change_is_a_bad_row(declared, text):
    sql_script("t.db", f"CREATE TABLE t (k INTEGER, v {declared})")
    assert 'line 2, column "v"' in wherry("copy - t.db#t", stdin=f"k,v\n1,{text}\n", status=1).err
    assert sql("t.db", "SELECT * FROM t") == []


@pytest.mark.parametrize(
    ("declared", "literals", "values"),
    [
        ("INTEGER", "(1), ('n/a')", ["1", "n/a"]),
        ("INTEGER", "(1), (2.5)", [1, 2.5]),
        ("NUMERIC(5,2)", "(1.5), (1.005)", [Decimal("1.5"), Decimal("1.005")]),
        ("BOOLEAN", "(1), (4)", [1, 4]),
        ("DATE", "('2030-01-02'), (NULL)", [date(2030, 1, 2), None]),
        ("DATE", "('2030-01-02'), ('soon')", ["2030-01-02", "soon"]),
        ("TEXT", "('1'), ('2')", ["1", "2"]),
        ("", "(1), (2)", [1, 2]),
    ],
)
def test_values_win_over_the_declared_type(declared, literals, values):
    sql_script("t.db", f"CREATE TABLE t (v {declared}); INSERT INTO t VALUES {literals}")
    wherry("copy t.db#t out.parquet")
    assert load("out.parquet")["v"].to_pylist() == values


def test_mixed_values_keep_their_types_between_databases():
    sql_script("a.db", "CREATE TABLE t (v); INSERT INTO t VALUES (1), ('1'), (1.0), (x'31'), ('')")
    wherry("copy a.db#t b.db#t")
    query = "SELECT typeof(v), v FROM t"
    assert sql("b.db", query) == sql("a.db", query)


def test_replace_keeps_indexes_views_and_defaults():
    sql_script(
        "t.db",
        """CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT UNIQUE, w TEXT DEFAULT 'unset');
           CREATE INDEX by_w ON t (w); CREATE VIEW seen AS SELECT * FROM t;
           INSERT INTO t VALUES (1, 'old', 'old')""",
    )
    before = sql("t.db", "SELECT sql FROM sqlite_schema")
    wherry("copy - t.db#t --mode replace", stdin="id,v\n2,new\n")
    assert sql("t.db", "SELECT sql FROM sqlite_schema") == before
    assert sql("t.db", "PRAGMA integrity_check") == [("ok",)]
    assert wherry("copy t.db#seen -").out == "id,v,w\n2,new,unset\n"


def test_replace_refuses_a_table_from_which_deletes_cascade():
    sql_script(
        "t.db",
        """CREATE TABLE parent (id INTEGER PRIMARY KEY); INSERT INTO parent VALUES (1);
           CREATE TABLE child (id REFERENCES parent ON DELETE CASCADE);
           INSERT INTO child VALUES (1)""",
    )
    assert "child" in refused("copy - t.db#parent --mode replace", stdin="id\n1\n")
    assert sql("t.db", "SELECT * FROM parent, child") == [(1, 1)]


def test_rows_at_the_ends_of_the_rowid_range_are_read_once():
    ids = [-(2**63), -1, 0, 2**62, 2**63 - 1]
    values = ",".join(f"({i})" for i in ids)
    for table, kind in [("a", ""), ("b", "WITHOUT ROWID")]:
        create = f"CREATE TABLE {table} (id INTEGER PRIMARY KEY) {kind}"
        sql_script("t.db", f"{create}; INSERT INTO {table} VALUES {values}")
        assert wherry(f"copy t.db#{table} - --threads 4").out.split() == ["id", *map(str, ids)]


def test_an_awkward_table_name():
    name = 'my "odd" table; --'
    wherry(f"copy - t.db --out-table '{name}'", stdin="v\n1\n")
    assert sql("t.db", "SELECT name FROM sqlite_schema") == [(name,)]
    assert wherry(f"copy t.db - --in-table '{name}'").out == "v\n1\n"


def test_a_missing_source_is_named_and_not_created():
    assert "none.db" in refused("copy none.db#t out.csv")
    assert files() == []
    sql_script("t.db", "CREATE TABLE orders (v)")
    assert "orders" in refused("copy t.db#ordrs out.csv")


def test_a_file_that_is_no_database_is_left_alone():
    write("t.db", "notes\n")
    assert "t.db" in refused("copy - t.db#t --mode replace", stdin="v\n1\n")
    assert read("t.db") == "notes\n"


def test_between_databases_values_stay_as_they_are_stored():
    sql_script(
        "a.db",
        """CREATE TABLE t (m, n NUMERIC, at DATETIME, u UUID, odd "NOT NULL; --");
           INSERT INTO t VALUES (1, 3, '2020-01-01', 'AB', x'00'), (2.0, 2.5, 17, 'ab', 'x')""",
    )
    wherry("copy a.db#t b.db#t")
    wherry("copy a.db#t b.db#t --mode replace")
    values = "SELECT quote(m), quote(n), quote(at), quote(u), quote(odd) FROM t"
    for query in (values, "SELECT * FROM pragma_table_info('t')"):
        assert sql("b.db", query) == sql("a.db", query)


def test_a_row_that_a_trigger_fails_is_not_kept():
    sql_script(
        "t.db",
        """CREATE TABLE t (a INT, conflict_id); CREATE TABLE seen (a UNIQUE);
           CREATE TRIGGER y AFTER INSERT ON t BEGIN
             INSERT OR IGNORE INTO seen VALUES (0); SELECT RAISE(FAIL, 'no') WHERE new.a = 2;
           END""",
    )
    wherry("copy - t.db#t --rejects r.csv", stdin="a\n1\n2\n3\n")
    assert sql("t.db", "SELECT a FROM t") == [(1,), (3,)]


def test_an_inferred_decimal_takes_more_places_tomorrow():
    wherry("copy - t.db#t", stdin="a\n1.5\n")
    wherry("copy - t.db#t --mode append", stdin="a\n1.25\n")
    assert wherry("copy t.db#t -").out == "a\n1.50\n1.25\n"


def test_any_in_a_strict_table_keeps_text():
    sql_script("t.db", "CREATE TABLE t (a ANY) STRICT")
    wherry("copy - t.db#t", stdin="a\n007\n")
    assert sql("t.db", "SELECT a FROM t") == [("007",)]

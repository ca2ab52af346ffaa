"""Many files as one table, and many tables in one run."""

import gzip
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from support import (
    decimals,
    files,
    load,
    read,
    refused,
    report,
    save,
    snapshot,
    sql,
    sql_script,
    wherry,
    write,
)


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("logs/*.csv", "a b"),
        ("logs/[b-z].csv", "b"),
        ("logs/**/*.csv", "a b c"),
        ("logs/old/", "c d"),
        ("logs/b.csv logs/a.csv", "b a"),
    ],
)
def test_patterns_folders_and_lists(source, result):
    for name in ["b", "a", "old/c", ".hidden"]:
        write(f"logs/{name}.csv", f"v\n{name[-1]}\n")
    write("logs/old/d.csv.gz", gzip.compress(b"v\nd\n"))
    assert wherry(f"copy {source} -").out.split() == ["v", *result.split()]


def test_a_pattern_that_matches_nothing_is_an_error():
    assert "none/*.csv" in refused("copy none/*.csv out.csv")
    assert files() == []


@pytest.mark.parametrize("name", ["a#1.csv", "a*.csv", "a[1].csv"])
def test_an_existing_file_is_not_a_pattern(name):
    write(name, "v\nthis\n")
    write("a1.csv", "v\nother\n")
    assert wherry(f"copy {name} -").out == "v\nthis\n"


def test_files_join_by_name_and_record_their_source():
    write("in/1.csv", "id,total\n1,5\n")
    write("in/2.csv", "Total;memo;id\n2,50;late;2\n")
    write("in/3.csv", "id,total\n")
    wherry("copy in/ out.parquet --source-column file")
    assert load("out.parquet").to_pydict() == {
        "id": [1, 2],
        "total": decimals("5", "2.50"),
        "memo": [None, "late"],
        "file": ["in/1.csv", "in/2.csv"],
    }


def test_the_source_column_does_not_hide_a_real_one():
    write("in.csv", "file,n\na,1\n")
    assert "file" in refused("copy in.csv out.csv --source-column file")


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (pa.array([-1], pa.int8()), pa.array([2**40]), [-1, 2**40]),
        (pa.array([-1]), pa.array([2**64 - 1], pa.uint64()), [-1, 2**64 - 1]),
        (pa.array([2**62]), pa.array([Decimal("0.25")]), decimals(str(2**62), "0.25")),
        (pa.array([2**53 + 1]), pa.array([0.5]), [str(2**53 + 1), "0.5"]),
        (pa.array([0.5], pa.float32()), pa.array([0.1]), [0.5, 0.1]),
        (pa.array([7]), pa.array(["007"]), ["7", "007"]),
        (pa.nulls(1), pa.array([7]), [None, 7]),
        (
            pa.array([date(2030, 1, 1)]),
            pa.array([datetime(2030, 1, 1, 9)]),
            [datetime(2030, 1, 1), datetime(2030, 1, 1, 9)],
        ),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_types_widen_across_files(first, second, values):
    save("1.parquet", {"v": first})
    save("2.parquet", {"v": second})
    wherry("copy *.parquet out.arrow")
    assert load("out.arrow")["v"].to_pylist() == values


def test_formats_mix():
    write("a.csv", "v\n1.25\n")
    save("b.parquet", {"v": [2]})
    sql_script("c.db", "CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (3)")
    wherry("copy a.csv b.parquet c.db#t out.arrow")
    assert load("out.arrow")["v"].to_pylist() == [1.25, 2, 3]


def test_an_error_names_the_file_that_has_it():
    write("1.csv", "a,b\n1,2\n1,2\n")
    write("2.csv", "a,b\n1,2\n1,2,3\n")
    assert "2.csv, line 3" in wherry("copy *.csv out.arrow", status=1).err


@pytest.mark.parametrize("call", ["a.csv b.csv c.csv", "*.csv c.csv", "./ c.csv"])
@pytest.mark.parametrize("mode", ["create", "append", "replace"])
def test_a_forgotten_target_overwrites_no_source(call, mode):
    for name in "abc":
        write(f"{name}.csv", f"v\n{name}\n")
    before = snapshot()
    wherry(f"copy {call} --mode {mode}", status=2)
    assert snapshot() == before


def test_a_forgotten_target_with_two_files():
    write("a.csv", "v\na\n")
    write("b.csv", "v\nb\n")
    refused("copy a.csv b.csv")
    assert read("b.csv") == "v\nb\n"


@pytest.fixture
def _shop():
    for table, value in [("items", "1"), ("orders", "x"), ("order_log", "3")]:
        sql_script("shop.db", f"CREATE TABLE {table} AS SELECT '{value}' AS v")


@pytest.mark.usefixtures("_shop")
@pytest.mark.parametrize(
    ("source", "tables"),
    [
        ("shop.db#*", ["items", "order_log", "orders"]),
        ("shop.db#order*", ["order_log", "orders"]),
        ("shop.db#orders,items", ["items", "orders"]),
        ("shop.db#* --exclude *_log", ["items", "orders"]),
    ],
)
def test_many_tables(source, tables):
    wherry(f"copy {source} out/{{table}}.csv --report report.json")
    assert [name for name in files() if "/" in name] == [f"out/{table}.csv" for table in tables]
    assert read("out/orders.csv") == "v\nx\n"
    assert report()["rows_written"] == len(report()["tables"]) == len(tables)

    wherry(f"copy {source} copy.db")
    assert sql("copy.db", "SELECT name FROM sqlite_schema ORDER BY 1") == [(t,) for t in tables]
    assert sql("copy.db", "SELECT v FROM orders") == [("x",)]


@pytest.mark.usefixtures("_shop")
def test_many_tables_do_not_go_to_one_file():
    assert "{table}" in wherry("copy shop.db#* out.csv", status=2).err
    assert files() == ["shop.db"]


@pytest.mark.usefixtures("_shop")
def test_a_failure_after_a_commit_is_status_4():
    wherry("copy shop.db#items,orders {table}.csv --type v=int --report report.json", status=4)
    assert files() == ["items.csv", "report.json", "shop.db"]
    assert report()["status"] == "partial"
    outcomes = {table["target"]: table["status"] for table in report()["tables"]}
    assert outcomes == {"items.csv": "committed", "orders.csv": "failed"}


def test_a_table_name_does_not_lead_out_of_the_folder():
    for name in ["../up", "a/b", "a_b", ".."]:
        sql_script("t.db", f"CREATE TABLE [{name}] AS SELECT '{name}' AS v")
    wherry("copy t.db#* out/{table}/data.csv")
    written = [name for name in files() if name != "t.db"]
    assert [name.split("/")[::2] for name in written] == [["out", "data.csv"]] * 4

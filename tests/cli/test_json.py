"""JSON and JSON Lines, in and out, against Python's json module."""

import json
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from support import (
    PAST_THE_SAMPLE,
    SMALL_SPLITS,
    assert_same_list,
    csv_columns,
    decimals,
    files,
    load,
    read,
    refused,
    report,
    save,
    sql,
    sql_script,
    wherry,
    write,
)

TWO_ROWS = [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]
A, B = (json.dumps(row) for row in TWO_ROWS)
FILLER = {"k": 1, "pad": "." * 200}
FILLERS = PAST_THE_SAMPLE // 200
TEXTS = ["", " ", "a", "815", "null", '"', "\\", "]}", "{[,", "\n\r\t", "\0\x1f", "é日🧭", "\u2028"]
both_layouts = pytest.mark.parametrize("name", ["in.json", "in.jsonl"])


def parse(text):
    return json.loads(text, parse_float=Decimal, parse_constant=pytest.fail)


def parse_lines(text):
    return [parse(line) for line in text.split("\n")[:-1]]


def rows_in(name):
    if name.endswith((".json", ".jsonl")):
        return (parse if name.endswith(".json") else parse_lines)(read(name))
    return load(name).to_pylist()


def dump(name, rows, **style):
    texts = [row if isinstance(row, str) else json.dumps(row, **style) for row in rows]
    write(name, "[" + ",\n".join(texts) + "]" if name.endswith(".json") else "\n".join(texts))


def table_of(source, options=""):
    wherry(f"copy '{source}' out.arrow {options}")
    return load("out.arrow")


def column_of(*values):
    dump("in.jsonl", [f'{{"v": {value}}}' for value in values])
    return table_of("in.jsonl")["v"]


def is_json(kind):
    return getattr(kind, "extension_name", "") == "arrow.json"


@both_layouts
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n",
        f"{A}\n{B}",
        f"\r\n{A}\r\n\r\n  \r\n\t{B} \r\n",
        f"{A}\r{B}\r",
        f"{A}{B}",
        f"{A},\n{B},\n",
        f"[{A},{B}]",
        f"[\n{A},\n{B},\n]\n",
        f"[{A}]\n[]\n[{B}]\n",
        f"\ufeff[{A},{B}]",
        f"\ufeff{A}\n{B}\n",
        json.dumps(TWO_ROWS, indent="\t").replace("\n", "\r\n"),
        "\n".join(json.dumps(row, indent=2) for row in TWO_ROWS),
        f'{{"a": 1,\n "b": "x"}}\n{B}\n',
        f"[{A},{B}]".encode("utf-16"),
        f"{A}\r\n{B}\r\n".encode("utf-16"),
    ],
)
def test_the_layout_is_told_from_the_file(name, text):
    write(name, text)
    assert table_of(name).to_pylist() == TWO_ROWS


def test_one_object_is_one_row_and_a_note_points_to_its_array():
    write("in.json", f'{{"count": 2, "items": [{A}, {B}]}}')
    assert "#/items" in wherry("copy in.json out.parquet").err
    assert rows_in("out.parquet") == [{"count": 2, "items": TWO_ROWS}]


@pytest.mark.parametrize(
    ("text", "pointer"),
    [
        (f'{{"x": ["]", "\\\\", {{"items": 1}}], "data": {{"items": [{A}, {B}]}}}}', "/data/items"),
        (f'{{"d": [{A}], "z": "}}"}}\n{{"d": null}}\n{{"d": []}}\n{{"d": {B}}}\n', "/d"),
        (f'[{{"page": 1}}, [{A}, {B}], 3]', "/1"),
        (f'{{"a/b": {{"~": [{A}, {B}]}}}}', "/a~1b/~0"),
        (f'{{"caf\\u00e9": [{A}, {B}]}}', "/café"),
        (f'{{"@odata.value": [{A}, {B}]}}', "/@odata.value"),
        (f'{{"a,b": [{A}, {B}]}}', "/a,b"),
        (f'{{"before": tru, "d": [{A}, {B}], "after": 01}}', "/d"),
    ],
)
def test_rows_at_a_pointer(text, pointer):
    write("in.json", text)
    assert table_of(f"in.json#{pointer}").to_pylist() == TWO_ROWS


def test_the_last_key_of_a_pointer_names_the_table():
    write("in.json", f'{{"data": {{"items": [{A}]}}}}')
    wherry("copy in.json#/data/items out.db")
    assert sql("out.db", "SELECT * FROM items") == [(1, "x")]


@pytest.mark.parametrize(
    ("pointer", "said"),
    [("/dta", "data"), ("/data/5", "/data/5"), ("/n", "7"), ("/n/x", "/n/x"), ("data", "#/")],
)
def test_a_pointer_that_leads_to_no_rows_is_an_error(pointer, said):
    write("in.json", f'{{"n": 7, "data": [{A}]}}')
    assert said in refused(f"copy in.json#{pointer} out.csv")
    assert files() == ["in.json"]


def test_keys_become_columns_in_order_of_appearance():
    dump("in.jsonl", [{"b": 1}, {}, {"c": 3, "a": None, "b": 2}, {"a": 4}])
    assert wherry("copy in.jsonl -").out == "b,c,a\n1,,\n,,\n2,3,\n,,4\n"


@both_layouts
@pytest.mark.parametrize("values", [[1, None, 3], ["a", "", "c"], [[1, 2], [], [3]], [True]])
def test_rows_that_are_not_objects_make_one_column(name, values):
    dump(name, [json.dumps(value) for value in values])
    assert table_of(name).to_pydict() == {"value": values}


@pytest.mark.parametrize("text", ["", "\n", "[]", "[\n]\n"])
def test_a_file_with_no_rows_adds_nothing_and_creates_nothing(text):
    write("in.json", text)
    write("old.csv", "a\n1\n")
    wherry("copy in.json old.csv --mode append")
    assert "in.json" in refused("copy in.json new.csv")
    refused("copy in.json old.csv --mode replace")
    assert (files(), read("old.csv")) == (["in.json", "old.csv"], "a\n1\n")


def test_a_file_with_no_rows_may_be_among_others():
    for name, text in {"1": "[]", "2": f"[{A}]", "3": "", "4": B}.items():
        write(f"in/{name}.json", text)
    assert table_of("in").to_pylist() == TWO_ROWS


@pytest.mark.parametrize(
    ("values", "kind", "wanted"),
    [
        (['"815"', '"2030-01-05"', '""', "null"], pa.string(), ["815", "2030-01-05", "", None]),
        (['"\\u00e9\\ud83e\\udded\\/\\u0000"'], pa.string(), ["é🧭/\0"]),
        ([-(2**63), 2**63 - 1], pa.int64(), [-(2**63), 2**63 - 1]),
        ([1, 2**64], pa.decimal128(38, 0), [1, 2**64]),
        (["19.90", 3, "1.234"], pa.decimal128(18, 3), decimals("19.9", "3", "1.234")),
        (["0.12345678901234567891"], pa.decimal128(38, 20), decimals("0.12345678901234567891")),
        ([0.1 + 0.2, 1e-07, 1e300, 2], pa.float64(), [0.1 + 0.2, 1e-07, 1e300, 2]),
        (["1.0E-5", "1.5e3", "2E+2"], pa.float64(), [1e-5, 1500, 200]),
        (["Infinity", "-Infinity", 1.5], pa.float64(), [float("inf"), float("-inf"), 1.5]),
        (["true", "false", "null"], pa.bool_(), [True, False, None]),
        (["[]", "[1, null]", "null"], pa.list_(pa.int64()), [[], [1, None], None]),
        (["{}", '{"x": 1}', "null"], pa.struct({"x": pa.int64()}), [{"x": None}, {"x": 1}, None]),
    ],
)
def test_types(values, kind, wanted):
    column = column_of(*values)
    assert (column.type, column.to_pylist()) == (kind, wanted)


@pytest.mark.parametrize(
    "values",
    [
        ["1", '"1"', "true", "[1, 2]", '{"a": 1.50}'],
        ["1", "9" * 50],
        ["1e400"],
        ["1e-300", "9007199254740993"],
        ["{}", "{ }"],
        [json.dumps({f"k{i}": i for i in range(501)})],
    ],
)
def test_what_no_type_holds_is_json_as_it_was_written(values):
    column = column_of(*values, "null")
    assert is_json(column.type)
    assert column.to_pylist() == [*(value.replace(" ", "") for value in values), None]


def test_sixteen_levels_are_typed_and_the_rest_is_json():
    column = column_of("[" * 20 + "1" + "]" * 20)
    assert column.to_pylist() == [json.loads("[" * 16 + '"[[[[1]]]]"' + "]" * 16)]


@pytest.mark.parametrize("value", ['"815"', "19.90", "1E5", "-0", "1e400", "9" * 50, '[1,"a",{}]'])
def test_going_to_json_values_are_not_retyped(value):
    text = f'{{"v":{value}}}\n{{"v":1.5}}\n{{"v":null}}\n'
    assert wherry("copy - - --in-format jsonl --out-format jsonl", stdin=text).out == text


def test_going_to_csv_numbers_are_as_written_and_nested_values_are_json():
    dump("in.jsonl", ['{"t": "6\\" nail", "o": {"x": [1, 2]}, "n": 1.50}', '{"t": 1E5, "n": 2}'])
    wherry("copy in.jsonl out.csv")
    wanted = {"t": ['6" nail', "1E5"], "o": ['{"x":[1,2]}', None], "n": ["1.50", "2"]}
    assert csv_columns("out.csv") == wanted


def test_nested_values_are_json_in_a_database():
    rows = [{"o": {"x": [1, 2], "t": 'é"'}}, {"o": {"x": [], "t": ""}}]
    dump("in.json", rows)
    wherry("copy in.json out.db#t")
    assert [{"o": parse(text)} for (text,) in sql("out.db", "SELECT o FROM t")] == rows


@pytest.mark.parametrize("keys", [("cost $", "cost %"), ("a", "a "), ("", "a")])
@pytest.mark.parametrize("target", ["out.parquet", "out.db#t"])
def test_keys_that_look_alike_stay_two_columns(keys, target):
    dump("in.jsonl", [dict(zip(keys, (5, 9), strict=True))])
    wherry(f"copy in.jsonl {target}")
    assert wherry(f"copy {target} - --out-header false").out == "5,9\n"


def test_keys_that_a_database_cannot_tell_apart_are_refused():
    dump("in.jsonl", [{"id": 5, "ID": 9}])
    assert "--rename" in refused("copy in.jsonl out.db#t")


def test_going_to_json_keys_are_kept():
    text = '{"id":1,"ID":2," a ":3,"q\\"\\n":4}\n'
    assert wherry("copy - - --in-format jsonl --out-format jsonl", stdin=text).out == text


@pytest.mark.parametrize("target", ["out.parquet", "out.jsonl"])
def test_select_reaches_into_objects(target):
    dump("in.jsonl", [{"a": {"b": {"c": 1}, "d": "x"}}, {"a": None}, {"a": {"b": None, "d": "y"}}])
    wherry(f"copy in.jsonl {target} --select a.d,a.b.c")
    assert [tuple(row.values()) for row in rows_in(target)] == [("x", 1), (None, None), ("y", None)]


def test_type_converts_strings():
    dump("in.jsonl", [{"n": "007", "d": "05/01/2030", "t": 1.5, "j": {"a": 1}}])
    options = "--type n=int8 --type d=date:dd/MM/yyyy --type t=text --type j=text"
    wanted = {"n": 7, "d": date(2030, 1, 5), "t": "1.5", "j": '{"a":1}'}
    assert table_of("in.jsonl", options).to_pylist() == [wanted]


@both_layouts
@pytest.mark.parametrize("target", ["out.parquet", "out.json"])
def test_a_late_key_is_a_column(name, target):
    dump(name, [FILLER] * FILLERS + [{"k": 2, "memo": "late"}])
    wherry(f"copy {name} {target} {SMALL_SPLITS}")
    wanted = [FILLER | {"memo": None}] * FILLERS + [{"k": 2, "pad": None, "memo": "late"}]
    assert_same_list(rows_in(target), wanted)


@pytest.mark.parametrize(("name", "piped"), [("in.json", False), ("in.jsonl", True)])
@pytest.mark.parametrize(
    ("options", "header", "last"),
    [
        ("--drop pad", "k,memo,o", '2,late,"{""x"":3}"'),
        ("--select memo,k", "memo,k", "late,2"),
        ("--select k", "k", "2"),
        ("--select k,o.x", "k,o_x", "2,3"),
        ("--rename memo=note --drop pad,o", "k,note", "2,late"),
        ("--rename k=n --type '*=text' --drop o", "n,pad,memo", "2,,late"),
        ("--type memo=text --drop k,pad,o", "memo", "late"),
    ],
)
def test_options_may_name_a_late_key(name, piped, options, header, last):
    dump(name, [FILLER] * FILLERS + [{"k": 2, "memo": "late", "o": {"x": 3}}])
    source = "- --in-format json" if piped else name
    lines = wherry(f"copy {source} - {options}", stdin=read(name) * piped).out.splitlines()
    assert (lines[0], lines[-1], len(lines)) == (header, last, FILLERS + 2)


@pytest.mark.parametrize("late", ["1.jsonl", "2.json"])
def test_a_late_key_in_one_of_several_files(late):
    for name in ["1.jsonl", "2.json"]:
        dump(f"in/{name}", [FILLER] * FILLERS + [{"memo": "late"}] * (name == late))
    rows = table_of("in", "--source-column file").to_pylist()
    assert len(rows) == 2 * FILLERS + 1
    wanted = {"k": None, "pad": None, "memo": "late", "file": f"in/{late}"}
    assert [row for row in rows if row["memo"]] == [wanted]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        (1, 2.5),
        (1, 2**70),
        (1, "1"),
        ("a", 1),
        (None, [1]),
        (True, 0),
        ({}, {"x": 1}),
        ({"x": 1}, {"y": 2}),
        ([], [{"x": 1}]),
        ([{"x": 1}], [{"x": "a"}]),
        ([1], {"x": 1}),
    ],
)
def test_a_late_value_or_file_gives_the_types_that_an_early_one_does(early, late):
    first, last = FILLER | {"v": early}, FILLER | {"v": late}
    dump("near.jsonl", [first, last])
    dump("far.jsonl", [first] * FILLERS + [last])
    dump("apart/1.jsonl", [first])
    dump("apart/2.jsonl", [last])
    near, far, apart = (
        table_of(source, "--mode replace") for source in ["near.jsonl", "far.jsonl", "apart"]
    )
    assert far.slice(FILLERS - 1) == near
    assert apart == near


def test_an_existing_table_converts_strings_and_gives_defaults():
    sql_script("t.db", "CREATE TABLE t (n INTEGER, t TEXT, o TEXT, d TEXT DEFAULT 'none')")
    dump("in.jsonl", ['{"t": 1.50, "N": "7", "o": [1, "a"]}', '{"t": "x", "N": 8}'])
    wherry("copy in.jsonl t.db#t --mode append")
    wanted = [(7, "1.50", '[1,"a"]', "none"), (8, "x", None, "none")]
    assert sql("t.db", "SELECT * FROM t") == wanted


def test_a_late_key_fills_its_column_in_an_existing_table():
    sql_script("t.db", "CREATE TABLE t (k INTEGER, pad TEXT, memo TEXT)")
    dump("in.jsonl", [FILLER] * FILLERS + [{"memo": "late"}])
    wherry("copy in.jsonl t.db#t --mode append")
    assert sql("t.db", "SELECT count(*), max(memo) FROM t") == [(FILLERS + 1, "late")]


@pytest.mark.parametrize("target", ["t.db#t", "t.parquet", "t.csv"])
def test_a_late_key_that_the_target_lacks_is_refused(target):
    wherry(f"copy - {target}", stdin="k,pad\n0,old\n")
    dump("in.jsonl", [FILLER] * FILLERS + [{"memo": "late"}])
    assert "memo" in refused(f"copy in.jsonl {target} --mode append")
    assert wherry(f"copy {target} -").out == "k,pad\n0,old\n"


def test_an_existing_parquet_file_drives_nested_types():
    inner = pa.struct({"day": pa.date32(), "ns": pa.list_(pa.int8())})
    save("t.parquet", {"o": pa.array([None], inner)})
    bad = [{"ns": [1, 300]}, {"other": 1}, {"day": ""}, {"ns": 1}, "text"]
    dump("in.jsonl", [{"o": o} for o in [*bad, {"ns": [1, "2"], "day": "2030-01-05"}]])
    wherry("copy in.jsonl t.parquet --mode append --rejects bad.csv")
    assert rows_in("t.parquet") == [{"o": None}, {"o": {"day": date(2030, 1, 5), "ns": [1, 2]}}]
    assert csv_columns("bad.csv")["position"] == list("12345")


@pytest.mark.parametrize(
    "values",
    [
        pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int64())),
        pa.array([[1, 2], [3, 4]], pa.list_(pa.int32(), 2)),
        pa.array([["a"], None], pa.large_list(pa.large_string())),
        pa.array([b"\0\xff", b""]),
        pa.array([float("inf"), 0.1], pa.float32()),
        pa.array([{"at": datetime(2030, 1, 5, tzinfo=UTC), "b": b"\xff"}]),
    ],
    ids=lambda values: str(values.type),
)
def test_what_is_written_reads_back_into_the_same_types(values):
    save("t.arrow", {"v": values})
    wherry("copy t.arrow t.jsonl")
    wherry("copy t.jsonl t.arrow --mode append")
    assert load("t.arrow")["v"].to_pylist() == values.to_pylist() * 2


BROKEN_LINES = [
    '{"a": 3, "b": "cut',
    '{"a": 3',
    '{"a": 3}}',
    '{"a": 3} junk',
    '{"a": 3,}',
    '{"a": 03}',
    '{"a": 1.}',
    '{"a": tru}',
    '{"a": nullx}',
    '{"a": "text", "c": [1,]}',
    '{"b": "\\x"}',
    '{"b": "tab\t"}',
    '{"b": "\\ud83e"}',
    '{"a": 3, "a": 4}',
    "{'a': 3}",
    "{",
    "[1, 2]",
    "7",
    "[INFO] started",
]


@pytest.mark.parametrize("line", BROKEN_LINES)
def test_a_broken_line_harms_no_other(line):
    dump("in.jsonl", [line, A, line, B])
    assert table_of("in.jsonl", "--rejects bad.csv").to_pylist() == TWO_ROWS
    rejects = csv_columns("bad.csv")
    assert (rejects["position"], rejects["record"]) == (["1", "3"], [line, line])


def test_a_broken_line_stops_a_run_without_rejects():
    dump("in.jsonl", [A, "", '{"a": 3', B])
    assert "in.jsonl, line 3" in refused("copy in.jsonl out.arrow")


@pytest.mark.parametrize("target", ["out.parquet", "out.jsonl", "out.csv"])
@pytest.mark.parametrize("resources", ["--threads 1", SMALL_SPLITS])
def test_rejects_have_their_line_numbers_in_every_split(target, resources):
    bad = dict(zip(range(7, 20_000, 1009), BROKEN_LINES, strict=False))
    write("in.jsonl", "".join(bad.get(i, f'{{"a": {i}}}') + "\r\n\n" for i in range(20_000)))
    wherry(f"copy in.jsonl {target} --rejects bad.arrow --report report.json {resources}")
    assert load("bad.arrow")["position"].to_pylist() == [2 * i + 1 for i in bad]
    assert (report()["rows_read"], report()["rows_rejected"]) == (20_000, len(bad))
    kept = wherry(f"copy {target} -").out.split()
    assert_same_list(kept, ["a", *(str(i) for i in range(20_000) if i not in bad)])


@pytest.mark.parametrize("row", ['{"a": 03}', "7", "null", '{"a": 3, "a": 4}'])
def test_a_bad_row_in_an_array_is_a_reject(row):
    dump("in.json", [A, row, B])
    assert table_of("in.json", "--rejects bad.csv").to_pylist() == TWO_ROWS
    assert csv_columns("bad.csv")["position"] == ["2"]


@both_layouts
def test_invalid_bytes_name_the_option_that_reads_them(name):
    write(name, b'{"t": "ok"}\n{"t": "caf\xe9"}\n')
    assert "--in-encoding" in refused(f"copy {name} out.csv")
    assert table_of(name, "--in-encoding windows-1252")["t"].to_pylist() == ["ok", "café"]


@pytest.mark.parametrize("pointer", ["", "#/d"])
def test_an_array_that_is_cut_off_anywhere_fails_even_with_rejects(pointer):
    text = '[{"a":1},\n{"a":"x"}\n]'
    text = f'{{"d":{text},"n":2}}' if pointer else text
    for length in [1, 5, 8, 9, 15, -9, -8, -7, -3, -2, -1]:
        write("in.json", text[:length])
        assert "in.json" in refused(f"copy in.json{pointer} out.csv --rejects bad.csv")
        assert not Path("out.csv").exists()


@pytest.mark.parametrize("text", [f"[{A} {B}]", f"[{A},,{B}]", f"[{A}] x", f'[{A},{{"a":"x}},{B}]'])
def test_a_broken_array_fails_even_with_rejects(text):
    write("in.json", text)
    assert "not valid JSON" in refused("copy in.json out.csv --rejects bad.csv")


@pytest.mark.parametrize("target", ["out.json", "out.jsonl"])
def test_how_values_are_written(target):
    written = {
        "integer": (-(2**63), -(2**63)),
        "decimal": (Decimal("70000000000000001.25"),) * 2,
        "double": (1e-07, Decimal("1e-07")),
        "nan": (float("nan"), "NaN"),
        "infinite": ([float("-inf")], ["-Infinity"]),
        "boolean": (False, False),
        'text "é"\n': ("".join(TEXTS),) * 2,
        "bytes": (b"\0\xff", "\\x00ff"),
        "date": (date(2030, 4, 25), "2030-04-25"),
        "time": (time(13, 5, 59), "13:05:59"),
        "timestamp": (datetime(2030, 4, 25, 13, 5, 59, 120_000), "2030-04-25 13:05:59.120"),
        "struct": ({"d": [date(2030, 4, 25), None]}, {"d": ["2030-04-25", None]}),
    }
    save("in.parquet", {name: [value, None] for name, (value, _) in written.items()})
    wherry(f"copy in.parquet {target}")
    wanted = {name: value for name, (_, value) in written.items()}
    assert rows_in(target) == [wanted, dict.fromkeys(written)]


@pytest.mark.parametrize("target", ["out.json", "out.jsonl"])
def test_no_rows_are_still_valid_json(target):
    wherry(f"copy - {target}", stdin="a,b\n")
    assert rows_in(target) == []


def test_an_array_stays_valid_when_whole_splits_are_rejected():
    write("in.csv", "n\n" + "x\n" * 9000 + "1\n" + "x\n" * 9000 + "2\n" + "x\n" * 9000)
    options = f"--type n=int --rejects bad.csv --max-rejects 30000 {SMALL_SPLITS}"
    wherry(f"copy in.csv out.json {options}")
    assert rows_in("out.json") == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize("target", ["out.json", "out.jsonl"])
@pytest.mark.parametrize("old", [f"[{A}]", f"[\r\n{A},\r\n]\r\n", f"{A}\n{A}"])
def test_append_follows_the_layout_and_may_bring_other_keys(target, old):
    write(target, old)
    wherry(f"copy - {target} --mode append", stdin="c,a\nnew,2\n")
    rows = (parse if old.startswith("[") else parse_lines)(read(target))
    assert rows == [TWO_ROWS[0]] * old.count(A) + [{"c": "new", "a": 2}]


@pytest.mark.parametrize("target", ["out.json", "out.jsonl"])
@pytest.mark.parametrize("old", [None, "", "[ \n]\n"])
def test_append_row_by_row(target, old):
    if old is not None:
        write(target, old)
    for row in [A, B]:
        wherry(f"copy - {target} --in-format json --mode append", stdin=row)
    assert rows_in(target) == TWO_ROWS


@pytest.mark.parametrize("old", [json.dumps(TWO_ROWS[0], indent=2), f"[{A},", f'[{A},{{"a":[1]'])
def test_append_refuses_a_file_that_is_not_a_whole_array(old):
    write("out.json", old)
    assert "out.json" in refused("copy - out.json --mode append", stdin="a\n2\n")
    assert read("out.json") == old


def random_maker(rng, depth=0):
    """A function that makes values of one random shape, with NULLs and gaps."""
    scalars = [
        lambda: rng.choice(TEXTS) * rng.choice([1, 1, 30]),
        lambda: rng.randint(-(2**63), 2**63 - 1),
        lambda: rng.randint(0, 10**30),
        lambda: rng.randint(-9999, 9999) / 100,
        lambda: rng.random() < 0.5,
    ]
    kind = rng.choice(["object", "array", "mixed", "scalar", "scalar"]) if depth else "object"
    if kind == "scalar" or depth > 3:
        return rng.choice(scalars)
    makers = {key: random_maker(rng, depth + 1) for key in rng.sample(['a"', "é", *"bcdef"], 4)}
    first, second, *_ = makers.values()

    def make():
        if depth and rng.random() < 0.15:
            return None
        if kind == "array":
            return [first() for _ in range(rng.randrange(4))]
        if kind == "mixed":
            return second() if rng.random() < 0.02 else first()
        return {key: makers[key]() for key in rng.sample(list(makers), rng.randint(0, 4))}

    return make


def without_null_fields(value):
    if isinstance(value, dict):
        return {key: without_null_fields(item) for key, item in value.items() if item is not None}
    return [without_null_fields(item) for item in value] if isinstance(value, list) else value


def with_json_parsed(value, kind):
    if value is not None and is_json(kind):
        return parse(value)
    if isinstance(value, dict):
        return {key: with_json_parsed(item, kind.field(key).type) for key, item in value.items()}
    if isinstance(value, list):
        return [with_json_parsed(item, kind.value_type) for item in value]
    return value


@pytest.mark.parametrize("seed", range(5))
def test_random_documents_lose_nothing(seed):
    rng = random.Random(seed)
    make = random_maker(rng)
    rows = [make() for _ in range(400)]
    source = rng.choice(["in.json", "in.jsonl"])
    indent = rng.choice([None, 1]) if source == "in.json" else None
    dump(source, rows, indent=indent, ensure_ascii=rng.random() < 0.5)
    wanted = without_null_fields(parse(json.dumps(rows)))

    for target in ["out.parquet", "out.arrow"]:
        wherry(f"copy {source} {target} {SMALL_SPLITS}")
        table = load(target)
        got = [with_json_parsed(row, table.schema) for row in table.to_pylist()]
        assert_same_list(without_null_fields(got), wanted, target)
    wherry(f"copy {source} one.arrow --threads 1")
    assert load("one.arrow") == load("out.arrow")
    for start, target in [(source, "out.json"), ("out.parquet", "out.jsonl")]:
        wherry(f"copy {start} {target} {SMALL_SPLITS}")
        assert_same_list(without_null_fields(rows_in(target)), wanted, target)


@pytest.mark.parametrize("shift", range(3))
def test_escapes_and_brackets_at_the_edges_of_blocks(shift):
    rows = [{"t": "." * shift + '\\"]' * 90_000}, {"t": "\\" * 70_000}, {"t": "}"}]
    dump("in.json", rows)
    assert_same_list(table_of("in.json").to_pylist(), rows)


CHINOOK = """Album Artist Customer Employee Genre Invoice InvoiceLine MediaType Playlist
    PlaylistTrack Track"""


@pytest.mark.parametrize("table", CHINOOK.split())
def test_chinook(corpus, table):
    source = corpus / "chinook/ChinookData.json"
    wanted = parse(source.read_text("utf-8-sig"))[table]
    assert_same_list(table_of(f"{source}#/{table}").to_pylist(), wanted)


def test_csv_spectrum(corpus):
    sources = sorted(corpus.glob("csv-spectrum/*.json"))
    assert sources
    for source in sources:
        wanted = parse(source.read_bytes())
        assert table_of(source, "--mode replace").to_pylist() == wanted

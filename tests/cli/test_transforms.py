"""--type, --timezone, --rename, --select, --drop and --limit."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from support import SMALL_SPLITS, files, load, refused, save, typed, wherry, write


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("00123", "int64", 123),
        ("5.00", "int8", 5),
        ("123", "text", "123"),
        ("1.5", "decimal(12,2)", Decimal("1.50")),
        ("1e3", "decimal(12,2)", Decimal("1000.00")),
        ("19.90", "double", 19.9),
        ("1", "boolean", True),
        ("03/04/2030", "date:dd/MM/yyyy", date(2030, 4, 3)),
        ("03/04/2030", "date:%m/%d/%Y", date(2030, 3, 4)),
        ("20300403", "date:yyyyMMdd", date(2030, 4, 3)),
        ("3-Apr-30", "date:d-MMM-yy", date(2030, 4, 3)),
        ("12.05 AM", "time:hh.mm a", time(0, 5)),
        ("2030-04-03 0730", "timestamp:yyyy-MM-dd HHmm", datetime(2030, 4, 3, 7, 30)),
        ("2030 +0100", "timestamptz:%Y %z", datetime(2029, 12, 31, 23, tzinfo=UTC)),
    ],
)
def test_type_converts_text(text, kind, value):
    (got,) = typed(f"k,v\n1,{text}\n", f"--type 'v={kind}'")["v"].to_pylist()
    assert (type(got), got) == (type(value), value)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("128", "int8"),
        ("-1", "uint64"),
        ("1.5", "int64"),
        (str(2**63), "int64"),
        ("1.005", "decimal(12,2)"),
        ("1000", "decimal(5,2)"),
        ("1e39", "float32"),
        (str(2**53 + 1), "double"),
        ("2", "boolean"),
        ("2030-02-29", "date"),
        ("2030-01-01 10:00:00", "date"),
        ("2300-01-01 00:00:00", "timestamp(9)"),
        ("31/04/2030", "date:dd/MM/yyyy"),
        ("{oops", "json"),
        (128, "int8"),
        (-1, "uint8"),
        (2**53 + 1, "double"),
        (1.5, "int64"),
        (float("nan"), "int64"),
        (0.125, "decimal(12,2)"),
        (Decimal("1.005"), "decimal(12,2)"),
        (datetime(2030, 1, 1, 10), "date"),
        (datetime(2300, 1, 1), "timestamp(9)"),
    ],
    ids=repr,
)
def test_type_never_narrows(value, kind):
    save("in.arrow", {"v": [value]})
    assert 'column "v"' in wherry(f"copy in.arrow out.arrow --type 'v={kind}'", status=1).err
    assert files() == ["in.arrow"]


def test_a_named_type_wins_over_the_star():
    table = typed("a,b,c\n1,2,3\n", "--type *=text --type b=int16")
    assert table.schema.types == [pa.string(), pa.int16(), pa.string()]
    assert table.to_pylist() == [{"a": "1", "b": 2, "c": "3"}]


@pytest.mark.parametrize("source", ["in.csv", "in.parquet"])
def test_a_text_pattern_prints_a_time(source):
    write("in.csv", "day\n2030-04-03\n")
    save("in.parquet", {"day": [date(2030, 4, 3)]})
    assert wherry(f"copy {source} - --type day=text:dd/MM/yyyy").out == "day\n03/04/2030\n"


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        ("date:YYYY-MM-DD", "write dd"),
        ("date:yyyy-mm-dd", "write MM"),
        ("date:%Y-%M-%d", "%m"),
        ("timestamp:yyyy-MM-dd HH:MM", "write mm"),
        ("timestamp:yyyy-MM-dd hh:mm", "write HH"),
        ("timestamp:yyyy-MM-dd HH:mm:SS", "write ss"),
        ("int64:yyyy", "no pattern"),
        ("dat", "not a type"),
    ],
)
def test_slips_in_types_are_caught(kind, advice):
    write("in.csv", "v\n2030-04-03\n")
    assert advice in wherry(f"copy in.csv out.arrow --type 'v={kind}'", status=2).err


@pytest.mark.parametrize(
    "machine", [{"TZ": "Asia/Tokyo", "LC_ALL": "de_DE.UTF-8"}, {"TZ": "EST5EDT", "LC_ALL": "C"}]
)
@pytest.mark.parametrize(
    ("option", "zone", "winter", "summer"),
    [("", "UTC", 12, 12), ("--timezone Europe/Paris", "Europe/Paris", 11, 10)],
)
def test_only_the_option_gives_the_zone(machine, option, zone, winter, summer):
    text = "at,n\n2030-01-01 12:00:00,1.5\n2030-07-01 12:00:00,2.5\n"
    result = wherry(f"copy - out.arrow --type at=timestamptz {option}", stdin=text, env=machine)
    assert load("out.arrow").to_pylist() == [
        {"at": datetime(2030, 1, 1, winter, tzinfo=UTC), "n": 1.5},
        {"at": datetime(2030, 7, 1, summer, tzinfo=UTC), "n": 2.5},
    ]
    assert wherry("copy out.arrow - --limit 1", env=machine).out == (
        f"at,n\n2030-01-01 {winter}:00:00+00:00,1.5\n"
    )
    assert zone in result.err


def test_a_time_that_the_clocks_skip_is_a_bad_row():
    command = "copy - out.arrow --type at=timestamptz --timezone Europe/Paris"
    assert "line 2" in wherry(command, stdin="at\n2030-03-31 02:30:00\n", status=1).err


def test_an_unknown_zone_is_refused():
    assert "Mars/Base" in wherry("copy - - --timezone Mars/Base", stdin="a\n1\n", status=2).err


@pytest.mark.parametrize(
    ("options", "result"),
    [
        ("--select c,a", "c,a\n3,1\n6,4\n"),
        ("--drop b", "a,c\n1,3\n4,6\n"),
        ("--rename a=b --rename b=a", "b,a,c\n1,2,3\n4,5,6\n"),
        ("--select x --type x=decimal(3,1) --rename a=x", "x\n1.0\n4.0\n"),
        ("--limit 1", "a,b,c\n1,2,3\n"),
        ("--limit 0", "a,b,c\n"),
        ("--limit 9", "a,b,c\n1,2,3\n4,5,6\n"),
    ],
)
def test_shaping(options, result):
    assert wherry(f"copy - - {options}", stdin="a,b,c\n1,2,3\n4,5,6\n").out == result


@pytest.mark.parametrize(
    "options", ["--select totl", "--drop totl", "--rename totl=x", "--type totl=text"]
)
def test_an_unknown_column_is_refused_with_the_nearest(options):
    assert "total" in refused(f"copy - out.csv {options}", stdin="id,total\n1,2\n")
    assert files() == []


@pytest.mark.parametrize("options", ["--rename a=b", "--drop a,b", "--select a,a"])
def test_shaping_cannot_leave_twin_columns_or_none(options):
    refused(f"copy - out.csv {options}", stdin="a,b\n1,2\n")
    assert files() == []


@pytest.mark.parametrize("source", ["in.parquet", "in.arrow"])
def test_select_reaches_into_nested_data(source):
    homes = [{"city": "Oslo", "at": {"x": 1, "y": 2}}, {"city": None, "at": None}, None]
    save(source, {"id": [1, 2, 3], "home": homes, "a.b": [7, 8, 9]})
    result = wherry(f"copy {source} - --select home.at.y,id,home.city,a.b")
    assert result.out == "home_at_y,id,home_city,a.b\n2,1,Oslo,7\n,2,,8\n,3,,9\n"


@pytest.mark.parametrize("target", ["out.parquet", "out.arrow"])
def test_limit_takes_the_first_rows_and_ignores_later_faults(target):
    write("in.csv", "n,t\n" + "".join(f"{i},x\n" for i in range(9000)) + "1,2,3\n")
    wherry(f"copy in.csv {target} --limit 8999 {SMALL_SPLITS}")
    assert load(target)["n"].to_pylist() == list(range(8999))

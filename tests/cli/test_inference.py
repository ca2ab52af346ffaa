"""Text becomes a number or a time only if nothing is lost, as if all of it had been read."""

import gzip
from datetime import UTC, date, datetime, time

import pyarrow as pa
import pytest
from support import (
    PAST_THE_SAMPLE,
    assert_same_list,
    csv_rows,
    decimals,
    load,
    read,
    refused,
    sql,
    sql_script,
    typed,
    wherry,
    write,
)


def column_of(texts, options=""):
    rows = "".join(f'{i},"{text}"\n' if text else f"{i},\n" for i, text in enumerate(texts))
    return typed(f"k,v\n{rows}", options)["v"]


@pytest.mark.parametrize(
    "texts",
    [
        ["00123", "5"],
        ["+4420", "5"],
        ["1_000"],
        ["1" * 50],
        ["0x1F"],
        ["1e999"],
        ["12E3", "7E10"],
        ["192.168.100.200"],
        ["555 123 456"],
        ["1.5", "1,5"],
        ["1,234", "5,678"],
        ["NO", "NO"],
        ["true", "1"],
        ["NaN", "NaN"],
        ["1", "NULL"],
        ["1", "N/A"],
        ["12:30"],
        ["2030-02-30"],
        ["03/04/2030", "05/06/2030"],
        ["13/04/2030", "04/13/2030"],
        ["2030-01-01 10:00:00", "2030-01-01 10:00:00Z"],
        ["2030-01-01 10:00:00.1234567891"],
        ["1500-01-01 10:00:00.123456789"],
        [None, None],
    ],
    ids=str,
)
def test_stays_text(texts):
    column = column_of(texts)
    assert (column.type, column.to_pylist()) == (pa.string(), texts)


@pytest.mark.parametrize(
    ("texts", "kind", "values"),
    [
        (["0", "1", None], "int64", [0, 1, None]),
        ([str(2**63 - 1), str(-(2**63))], "int64", [2**63 - 1, -(2**63)]),
        ([str(2**63)], "decimal128(38, 0)", [2**63]),
        (["19.90", "5"], "decimal128(18, 2)", decimals("19.90", "5")),
        (["0.1", "-1.234"], "decimal128(18, 3)", decimals("0.1", "-1.234")),
        (["0.12345678901234567891"], "decimal128(38, 20)", decimals("0.12345678901234567891")),
        (["1,234.50"], "decimal128(18, 2)", decimals("1234.50")),
        (["1.234,50", "1,5"], "decimal128(18, 2)", decimals("1234.50", "1.5")),
        (["0.30000000000000004", "1"], "double", [0.1 + 0.2, 1.0]),
        (["1e-07", "2.5", "-Infinity"], "double", [1e-07, 2.5, float("-inf")]),
        (["true", "FALSE"], "bool", [True, False]),
        (["yes", "No"], "bool", [True, False]),
        (["2030-01-31", "2030/02/01"], "date32[day]", [date(2030, 1, 31), date(2030, 2, 1)]),
        (["03/04/2030", "13/04/2030"], "date32[day]", [date(2030, 4, 3), date(2030, 4, 13)]),
        (["03/04/2030", "04/13/2030"], "date32[day]", [date(2030, 3, 4), date(2030, 4, 13)]),
        (["03.04.2030", "3 Apr 2030", "April 3, 2030"], "date32[day]", [date(2030, 4, 3)] * 3),
        (["10:00:01", "1:30 pm"], "time64[us]", [time(10, 0, 1), time(13, 30)]),
        (
            ["2030-01-01", "2030-01-01T10:00:00.5"],
            "timestamp[us]",
            [datetime(2030, 1, 1), datetime(2030, 1, 1, 10, 0, 0, 500_000)],
        ),
        (
            ["2030-01-01T10:00:00Z", "2030-01-01 15:30:00+05:30"],
            "timestamp[us, tz=UTC]",
            [datetime(2030, 1, 1, 10, tzinfo=UTC)] * 2,
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_becomes_typed(texts, kind, values):
    column = column_of(texts)
    assert (str(column.type), column.to_pylist()) == (kind, values)


def test_a_seventh_digit_of_a_second_is_kept():
    column = column_of(["1970-01-01 00:00:00.1234567"])
    assert column.type == pa.timestamp("ns")
    assert column.cast(pa.int64()).to_pylist() == [123_456_700]


def test_empty_text_among_numbers_is_not_null():
    assert typed('k,v\n1,5\n2,""\n3,\n')["v"].to_pylist() == ["5", "", None]


@pytest.mark.parametrize(
    ("text", "option", "choice", "value"),
    [
        ("03/04/2030", "--in-date-order", "day-first", date(2030, 4, 3)),
        ("03/04/2030", "--in-date-order", "month-first", date(2030, 3, 4)),
        ("1,250", "--in-decimal-mark", "point", 1250),
        ("1,250", "--in-decimal-mark", "comma", 1.25),
    ],
)
def test_doubt_names_the_option_that_settles_it(text, option, choice, value):
    assert column_of([text], f"{option} {choice}").to_pylist() == [value]
    assert option in wherry("copy in.csv out.parquet").err


def test_an_ambiguous_date_is_refused_where_a_date_is_needed():
    sql_script("t.db", "CREATE TABLE t (k INTEGER, d DATE)")
    assert "--in-date-order" in refused("copy - t.db#t", stdin="k,d\n1,03/04/2030\n")
    assert sql("t.db", "SELECT * FROM t") == []


def test_csv_to_csv_is_not_retyped():
    text = "n,d,b,f\n1.50,3 Apr 2030,YES,1e-7\n2.5,2030/4/3,no,2\n"
    assert wherry("copy - -", stdin=text).out == text


PADDING = "x" * 200
EARLY_ROWS = PAST_THE_SAMPLE // len(PADDING)

# For each column: its usual text, its last text, and the values that they must become.
LATE = {
    "fraction": ("4", "2.75", *decimals("4", "2.75")),
    "zeros": ("4", "0042", "4", "0042"),
    "places": ("1.5", "1.125", *decimals("1.5", "1.125")),
    "wide": ("4", str(2**64), *decimals("4", str(2**64))),
    "word": ("1.50", "none", "1.50", "none"),
    "first": ("", "7", None, 7),
    "empty": ("4", '""', "4", ""),
    "flag": ("TRUE", "maybe", "TRUE", "maybe"),
    "order": ("03/04/2030", "13/04/2030", date(2030, 4, 3), date(2030, 4, 13)),
    "clock": ("2031-05-06", "2031-05-06 07:00:00", datetime(2031, 5, 6), datetime(2031, 5, 6, 7)),
}


def late_csv(names):
    """The header, rows enough to fill the sample, and the row that breaks the guess."""
    usual, last = (",".join(LATE[name][i] for name in names) for i in (0, 1))
    return f"pad,{','.join(names)}\n", f"{PADDING},{usual}\n" * EARLY_ROWS, f"x,{last}\n"


def assert_widened(table, names):
    for name in names:
        usual, last = LATE[name][2:]
        assert_same_list(table[name].to_pylist(), [usual] * EARLY_ROWS + [last], name)


@pytest.mark.parametrize("name", LATE)
def test_a_late_value_widens_its_column(name):
    assert_widened(typed("".join(late_csv([name]))), [name])


@pytest.mark.parametrize("route", ["in.csv", "in.csv.gz", "parts/*.csv", "-"])
def test_late_values_from_any_source(route):
    header, early, late = late_csv(LATE)
    text = header + early + late
    write("in.csv", text)
    write("in.csv.gz", gzip.compress(text.encode(), 1))
    write("parts/1.csv", header + early)
    write("parts/2.csv", header + late)
    wherry(f"copy {route} out.parquet --threads 3", stdin=text if route == "-" else "")
    assert_widened(load("out.parquet"), LATE)


@pytest.mark.parametrize("source", ["in.csv", "-"])
def test_standard_output_gets_rows_only_once_the_types_are_sure(source):
    write("in.csv", "".join(late_csv(LATE)))
    with open("out.arrows", "wb") as out:
        wherry(f"copy {source} - --out-format arrows", stdin=read("in.csv"), stdout=out)
    assert_widened(load("out.arrows"), LATE)


def test_a_second_pass_repeats_no_row_and_no_reject():
    header, early, late = late_csv(["zeros"])
    write("in.csv", f"{header}{PADDING},4\n{PADDING},4,uneven\n{early}{late}")
    wherry("copy in.csv t.db#t --rejects bad.csv")
    counts = sql("t.db", "SELECT zeros, count(*) FROM t GROUP BY 1 ORDER BY 1")
    assert counts == [("0042", 1), ("4", EARLY_ROWS + 1)]
    assert len(csv_rows(read("bad.csv"))) == 2


def test_schema_reads_all_rows():
    write("in.csv", "".join(late_csv(["fraction", "zeros"])))
    words = wherry("schema in.csv").out.split()
    assert words == ["pad", "text", "fraction", "decimal(18,2)", "zeros", "text"]

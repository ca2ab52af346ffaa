"""Other people's files, from the folder that WHERRY_CORPUS names."""

import json
import os
import shlex
import shutil
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
import xlrd
from support import (
    assert_same_list,
    assert_same_values,
    csv_rows,
    load,
    read,
    refused,
    sql,
    typed,
    wherry,
    write,
)
from workbooks import calamine_rows, columns_in, pack, parts_of, unescaped


def names_in(folder, pattern):
    root = os.environ.get("WHERRY_CORPUS")
    return sorted(path.name for path in Path(root, folder).glob(pattern)) if root else ["all"]


@pytest.mark.parametrize("name", names_in("csv-spectrum", "*.csv"))
def test_csv_spectrum(corpus, name):
    path = corpus / "csv-spectrum" / name
    table = typed(path.read_bytes(), "--type *=text")
    assert table.to_pylist() == json.loads(path.with_suffix(".json").read_bytes())


@pytest.mark.parametrize("name", names_in("parquet-testing", "*.parquet"))
def test_parquet_testing(corpus, name):
    shutil.copyfile(corpus / "parquet-testing" / name, "in.parquet")
    expected = pq.read_table("in.parquet")
    for target in ["out.arrow", "out.parquet"]:
        wherry(f"copy in.parquet {target}")
        assert_same_values(load(target), expected)

    wherry("copy in.parquet out.csv")
    names, *rows = csv_rows(read("out.csv"))
    assert (names, len(rows)) == (expected.column_names, len(expected))

    # SQLite has no NaN, so those rows are set aside.
    wherry("copy in.parquet out.db#t --rejects out.db#bad --max-rejects 100%")
    tables = [name for (name,) in sql("out.db", "SELECT name FROM sqlite_schema")]
    assert sum(sql("out.db", f"SELECT count(*) FROM {t}")[0][0] for t in tables) == len(expected)
    if "bad" in tables:
        assert sql("out.db", "SELECT reason FROM bad WHERE reason NOT LIKE '%NaN%'") == []


@pytest.mark.parametrize("stopover", [None, "copy.db"])
def test_chinook(corpus, stopover):
    shutil.copyfile(corpus / "chinook/Chinook_Sqlite.sqlite", "chinook.sqlite")
    if stopover:
        wherry(f"copy chinook.sqlite#* {stopover}")
    wherry(f"copy {stopover or 'chinook.sqlite'}#* out/{{table}}.parquet")

    expected = json.loads((corpus / "chinook/ChinookData.json").read_bytes(), parse_float=Decimal)
    assert sorted(path.stem for path in Path("out").iterdir()) == sorted(expected)
    for table, rows in expected.items():
        got = load(f"out/{table}.parquet").to_pylist()
        assert_same_list(in_key_order(got), in_key_order(rows), table)
    assert sum(load("out/Invoice.parquet")["Total"].to_pylist()) == Decimal("2328.60")


def in_key_order(rows):
    """In the spelling of the JSON file, which has empty text where the database has NULL."""

    def spelled(value):
        if isinstance(value, datetime):
            return value.isoformat()
        return "" if value is None else value

    rows = [{name: spelled(value) for name, value in row.items()} for row in rows]
    return sorted(rows, key=lambda row: list(row.values())[:2])


def xlrd_sheets(name):
    book = xlrd.open_workbook(name)

    def value(cell):
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    return {sheet.name: [map(value, row) for row in sheet.get_rows()] for sheet in book.sheets()}


def openpyxl_sheets(name):
    def value(cell):
        return None if cell.data_type == "e" else unescaped(cell.value)

    # openpyxl looks for the styles in one place only.
    parts = parts_of(name)
    if "styles.xml" in parts:
        name = "styled.xlsx"
        pack(parts | {"xl/styles.xml": parts["styles.xml"]}, name)
    with closing(openpyxl.load_workbook(name, data_only=True, read_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()
        return {sheet.title: [map(value, row) for row in sheet.rows] for sheet in book.worksheets}


def filled(rows):
    """The cells that hold something, by place, without empty rows and the margin on the left."""
    rows = [{x: value for x, value in enumerate(row) if value not in (None, "")} for row in rows]
    rows = [row for row in rows if row]
    left = min((min(row) for row in rows), default=0)
    return {(y, x - left): value for y, row in enumerate(rows) for x, value in row.items()}


def stands_for(text, value):
    match value:
        case bool():
            return text == str(value).lower()
        case int() | float():
            return float(text) == value
        case datetime() | date():
            # Other readers move Excel's 29 February 1900 to the day before.
            moment = datetime.fromisoformat(text.replace("1900-02-29", "1900-02-28"))
            return abs(moment - datetime.fromisoformat(str(value))) < timedelta(milliseconds=1)
        case time():
            return time.fromisoformat(text) == value
    return text == value


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", names_in("readxl", "*.xls*"))
def test_readxl(corpus, name):
    shutil.copyfile(corpus / "readxl" / name, name)
    for sheet, rows in (xlrd_sheets if name.endswith("xls") else openpyxl_sheets)(name).items():
        if not (wanted := filled(rows)):
            continue
        source = shlex.quote(f"{name}#{sheet}")
        out = wherry(f"copy {source} - --in-header false --out-header false --type *=text").out
        got = filled(csv_rows(out))
        assert got.keys() == wanted.keys(), source
        for place, text in got.items():
            # Where the other readers differ, either may be right.
            assert stands_for(text, wanted[place]) or stands_for(
                text, filled(calamine_rows(name, sheet))[place]
            ), (source, place, text, wanted[place])


@pytest.mark.parametrize("extension", ["xls", "xlsx"])
def test_a_range_among_notes(corpus, extension):
    shutil.copyfile(corpus / f"readxl/deaths.{extension}", f"in.{extension}")
    columns = columns_in(f"in.{extension}#arts", "--in-range A5:F15")
    first = ["David Bowie", "musician", 69, True, date(1947, 1, 8), date(2016, 1, 10)]
    assert [values[0] for values in columns.values()] == first
    assert len(columns["Name"]) == 10


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.9])
def test_a_cut_off_xls_file_is_an_error(corpus, share):
    data = (corpus / "readxl/datasets.xls").read_bytes()
    write("in.xls", data[: int(len(data) * share)])
    assert "in.xls" in refused("copy in.xls out.db")

"""Other people's files, from the folder that WHERRY_CORPUS names."""

import json
import os
import shutil
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import assert_same_list, assert_same_values, csv_rows, load, read, sql, typed, wherry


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

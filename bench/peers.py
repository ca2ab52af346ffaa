"""How each tool is called. All use Snappy, infer their types, and may use every core."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import duckdb

WHERRY = Path(__file__).resolve().parent.parent / "build" / "wherry"
OFFLINE = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}

Commands = dict[str, list[str]]


def connect() -> Any:
    return duckdb.connect(config=dict(OFFLINE)).execute("SET enable_progress_bar = false")


def versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in ("duckdb", "polars", "chdb"))


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def wherry(source: Path, target: Path, *options: str) -> list[str]:
    return [str(WHERRY), "copy", "--quiet", str(source), str(target), *options]


def duckdb_copy(source: Path, target: Path) -> str:
    return f"COPY (FROM '{source}') TO '{target}'"


def between_files(source: Path, target: Path) -> Commands:
    scan = {".csv": "scan_csv('{}', try_parse_dates=True)", ".parquet": "scan_parquet('{}')"}
    sink = {".csv": "sink_csv('{}')", ".parquet": "sink_parquet('{}', compression='snappy')"}
    polars = f"{scan[source.suffix].format(source)}.{sink[target.suffix].format(target)}"
    clickhouse_format = {".csv": "CSVWithNames", ".parquet": "Parquet"}[target.suffix]
    clickhouse = (
        f"INSERT INTO FUNCTION file('{target}', '{clickhouse_format}') "
        f"SELECT * FROM file('{source}') SETTINGS format_csv_null_representation = '', "
        "output_format_parquet_compression_method = 'snappy', precise_float_parsing = 1"
    )
    statement = duckdb_copy(source, target)
    return {
        "wherry": wherry(source, target),
        "DuckDB": python(f"import duckdb; duckdb.connect(config={OFFLINE}).sql({statement!r})"),
        "Polars": python(f"import polars; polars.{polars}"),
        "chDB": python(f"import chdb; chdb.query({clickhouse!r})"),
    }


def into_sqlite(source: Path, target: Path) -> Commands:
    return {
        "wherry": wherry(source, target, "--out-table", "t"),
        "sqlite3": ["sqlite3", str(target), f".import --csv {source} t"],
    }


def small_file(source: Path, target: Path) -> Commands:
    shell = Path(sys.executable).with_name("duckdb")
    return {
        "wherry": wherry(source, target),
        "DuckDB shell": [str(shell), "-no-init", "-c", duckdb_copy(source, target)],
    }

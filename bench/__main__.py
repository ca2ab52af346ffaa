"""Runs the routes named on the command line, or all of them, and prints Markdown tables."""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

from bench import data, peers
from bench.measure import Cost, measure
from bench.values import holds_same_values

ROUNDS = 5
TOO_SLOW_TO_REPEAT = 15  # Seconds.
# Sheets are small, and JSON is several times the size of CSV.
SHEET_SCALES = {"lineitem": 0.05, "wide": 0.1, "text": 0.1}
JSON_SCALES = {"lineitem": 0.3, "wide": 0.5, "text": 1}
Tools = Callable[[Path, Path], peers.Commands]


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def race_heading(title: str) -> None:
    heading(title, "Data", "Tool", "Wall s", "CPU s", "Peak MB", "Output MB", "Time / wherry's")


def race(
    name: str, tools: Tools, source: Path, target: Path, original: Path, rounds: int = ROUNDS
) -> None:
    """The tools take turns, so that a slow spell of the machine falls on all of them.

    A first round, which is not counted, warms the page cache and has its outputs checked.
    """
    commands = tools(source, target)
    costs: dict[str, list[Cost]] = {tool: [] for tool in commands}
    sizes: dict[str, int] = {}
    differing = set()
    for tool, command in commands.items():
        if (first := measure(command)).wall > TOO_SLOW_TO_REPEAT:
            costs[tool].append(first)
        sizes[tool] = target.stat().st_size
        if not holds_same_values(target, original):
            differing.add(tool)
        target.unlink()
    if "wherry" in differing:
        sys.exit(f"wherry's output for {name} does not hold the input's values")
    repeated = {tool: command for tool, command in commands.items() if not costs[tool]}
    for _ in range(rounds):
        for tool, command in repeated.items():
            costs[tool].append(measure(command))
            target.unlink()

    medians = {
        tool: Cost(*map(statistics.median, zip(*map(astuple, runs), strict=True)))
        for tool, runs in costs.items()
    }
    for tool, cost in medians.items():
        remark = " (values differ)" if tool in differing else ""
        print(
            f"| {name} | {tool}{remark} | {cost.wall:.3f} | {cost.cpu:.2f} | {cost.peak_mb:.0f} "
            f"| {sizes[tool] / 1e6:.0f} | {cost.wall / medians['wherry'].wall:.2f} |",
            flush=True,
        )


def csv_to_parquet(out: Path) -> None:
    race_heading("CSV to Parquet")
    for shape in data.SHAPES:
        race(shape, peers.between_files, data.csv(shape), out / "t.parquet", data.csv(shape))


def parquet_to_csv(out: Path) -> None:
    race_heading("Parquet to CSV")
    for shape in data.SHAPES:
        race(shape, peers.between_files, data.parquet(shape), out / "t.csv", data.csv(shape))


def jsonl_to_parquet(out: Path) -> None:
    race_heading("JSON Lines to Parquet")
    for shape, scale in JSON_SCALES.items():
        source = data.json_lines(shape, scale)
        race(shape, peers.between_files, source, out / "t.parquet", data.csv(shape, scale))
    race("events", peers.between_files, data.events(), out / "t.parquet", data.events())


def parquet_to_jsonl(out: Path) -> None:
    race_heading("Parquet to JSON Lines")
    for shape, scale in JSON_SCALES.items():
        source = data.parquet(shape, scale)
        race(shape, peers.between_files, source, out / "t.jsonl", data.csv(shape, scale))
    race("events", peers.between_files, data.events_parquet(), out / "t.jsonl", data.events())


def xlsx_to_parquet(out: Path) -> None:
    race_heading("Excel to Parquet")
    for shape, scale in SHEET_SCALES.items():
        source = data.workbook(shape, scale)
        race(shape, peers.between_files, source, out / "t.parquet", source, rounds=3)


def parquet_to_xlsx(out: Path) -> None:
    race_heading("Parquet to Excel")
    for shape, scale in SHEET_SCALES.items():
        source = data.parquet(shape, scale)
        race(shape, peers.between_files, source, out / "t.xlsx", data.csv(shape, scale), rounds=3)


def gzip_to_parquet(out: Path) -> None:
    race_heading("gzip CSV to Parquet")
    for shape in data.SHAPES:
        source = data.gzipped(shape, 0.5)
        race(shape, peers.between_files, source, out / "t.parquet", data.csv(shape, 0.5))


def dialects(out: Path) -> None:
    heading("Other CSV to Parquet", "Data", "Clean, s", "Semicolons", "UTF-16", "GBK")
    for shape in data.SHAPES:
        target = out / "t.parquet"
        commands = [
            peers.wherry(data.csv(shape, 0.5), target),
            peers.wherry(data.with_semicolons(shape, 0.5), target),
            peers.wherry(data.encoded(shape, 0.5, "utf-16"), target),
            peers.wherry(data.encoded(shape, 0.5, "gbk"), target, "--in-encoding", "gbk"),
        ]
        walls: list[list[float]] = [[] for _ in commands]
        for _ in range(ROUNDS):
            for times, command in zip(walls, commands, strict=True):
                times.append(measure(command).wall)
                target.unlink()
        clean, *others = map(statistics.median, walls)
        ratios = " | ".join(f"{wall / clean:.2f}x" for wall in others)
        print(f"| {shape} | {clean:.3f} | {ratios} |", flush=True)


def csv_to_sqlite(out: Path) -> None:
    race_heading("CSV to SQLite")
    source = data.csv("lineitem", 0.2)
    race("a fifth of lineitem", peers.into_sqlite, source, out / "t.db", source)


def small_file(out: Path) -> None:
    race_heading("A small CSV file to Parquet")
    source = data.first_rows(100)
    race("100 rows", peers.small_file, source, out / "t.parquet", source, rounds=41)


def memory(out: Path) -> None:
    heading("Peak memory on 2 threads", "Route", "Half of lineitem, MB", "Ten times that, MB")
    routes = {
        "CSV to Parquet": (data.csv, "t.parquet"),
        "Parquet to CSV": (data.parquet, "t.csv"),
        "CSV to SQLite": (data.csv, "t.db"),
        "Parquet to gzip JSON Lines": (data.parquet, "t.jsonl.gz"),
        "Parquet to Excel": (data.parquet, "t.xlsx"),
    }
    for name, (source, target) in routes.items():
        peaks = []
        for scale in (0.5, 5):
            command = peers.wherry(source("lineitem", scale), out / target, "--threads", "2")
            peaks.append(f"{measure(command).peak_mb:.0f}")
            (out / target).unlink()
        print(f"| {name} | {' | '.join(peaks)} |", flush=True)


ROUTES = {
    route.__name__.replace("_", "-"): route
    for route in (
        csv_to_parquet,
        parquet_to_csv,
        jsonl_to_parquet,
        parquet_to_jsonl,
        xlsx_to_parquet,
        parquet_to_xlsx,
        gzip_to_parquet,
        dialects,
        csv_to_sqlite,
        small_file,
        memory,
    )
}


def main() -> None:
    chosen = sys.argv[1:] or list(ROUTES)
    if unknown := set(chosen) - set(ROUTES):
        sys.exit(f"no such route: {', '.join(unknown)}; there are {', '.join(ROUTES)}")
    print(f"{len(os.sched_getaffinity(0))} cores; {peers.versions()}; medians")
    # A memory file system, so that syncing is not what is timed.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as out:
        for name in chosen:
            ROUTES[name](Path(out))


main()

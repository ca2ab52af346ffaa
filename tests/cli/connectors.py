"""The connectors that the conformance and property tests run on. A new one is one more entry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pytest
from support import csv_columns, load, save, sqlite_columns, wherry


@dataclass(frozen=True)
class Connector:
    name: str
    address: str
    # A reader that is not ours, from the address to columns by name.
    reader: Callable
    # What that reader gives: Arrow arrays, text, or SQL's integers, floats, text and bytes.
    holds: Literal["arrow", "text", "sql"]
    has_nan: bool = True
    has_negative_zero: bool = True
    names_ignore_case: bool = False

    def put(self, columns, options="", **how):
        save("source.arrow", columns)
        return wherry(f"copy source.arrow {self.address} {options}", **how)

    def stored(self):
        columns = self.reader(self.address)
        return columns.to_pydict() if self.holds == "arrow" else columns

    def assert_holds(self, columns):
        """For columns of integers and text."""
        if self.holds == "text":
            columns = {
                name: [None if value is None else str(value) for value in values]
                for name, values in columns.items()
            }
        assert list(self.stored().items()) == list(columns.items())


CONNECTORS = [
    Connector("csv", "t.csv", csv_columns, "text"),
    Connector("tsv", "t.tsv", partial(csv_columns, delimiter="\t"), "text"),
    Connector("csv.gz", "t.csv.gz", csv_columns, "text"),
    Connector("parquet", "t.parquet", load, "arrow"),
    Connector("arrow", "t.arrow", load, "arrow"),
    Connector("arrows", "t.arrows", load, "arrow"),
    Connector(
        "sqlite",
        "t.db#t",
        sqlite_columns,
        "sql",
        has_nan=False,
        has_negative_zero=False,
        names_ignore_case=True,
    ),
]

every_connector = pytest.mark.parametrize("connector", CONNECTORS, ids=lambda c: c.name)

"""Input at a stated limit is read, and input past it is refused with the limit named."""

import json

import pyarrow as pa
import pytest
from support import files, load, read, refused, wherry, write

MIB = 2**20


def repeated(front, block, times):
    """A small zstd file that holds the front, and then the block many times."""
    front, block = (pa.compress(text.encode(), "zstd", asbytes=True) for text in (front, block))
    return front + block * times


def wide(form, count):
    names = [f"c{i}" for i in range(count)]
    if form == "jsonl":
        return json.dumps(dict.fromkeys(names, 1)) + "\n"
    dashes = [",".join("-" * len(name) for name in names)] if form == "sqlcmd" else []
    return "\n".join([",".join(names), *dashes, ",".join("1" * count), ""])


@pytest.mark.parametrize(
    ("form", "limit"), [("csv", 100_000), ("sqlcmd", 100_000), ("jsonl", 10_000)]
)
def test_columns(form, limit):
    command = f"copy - out.csv --in-format {form}"
    assert f"{limit:,}" in refused(command, stdin=wide(form, limit + 1))
    wherry(f"{command} --select c{limit - 1}", stdin=wide(form, limit))
    assert read("out.csv") == f"c{limit - 1}\n1\n"


def test_keys_count_over_all_rows():
    write("in.jsonl", "".join(f'{{"k{i}": "{"." * 100}"}}\n' for i in range(10_001)))
    assert "10,000" in refused("copy in.jsonl out.parquet")


@pytest.mark.parametrize(("keys", "is_struct"), [(500, True), (501, False)])
def test_an_object_with_many_keys_over_all_rows(keys, is_struct):
    write("in.jsonl", "".join(f'{{"o": {{"k{i}": 1}}}}\n' for i in range(keys)))
    wherry("copy in.jsonl out.arrow")
    assert pa.types.is_struct(load("out.arrow")["o"].type) == is_struct


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize("target", ["out.parquet", "out.jsonl"])
def test_nesting(opening, closing, target):
    def nested(levels):
        return f'{{"v":{opening * (levels - 1)}1{closing * (levels - 1)}}}\n'

    for levels in (513, 200_000):
        assert "512" in refused(f"copy - {target} --in-format jsonl", stdin=nested(levels))
    wherry(f"copy - {target} --in-format jsonl", stdin=nested(512))
    assert wherry(f"copy {target} - --out-format jsonl").out == nested(512)


@pytest.mark.parametrize(
    ("form", "front"),
    [
        ("csv", 'n,t\n1,a\n2,"'),
        ("json", '[{"t": "a"}, {"t": "'),
        ("sqlcmd", "n#t\n-#-\n1#"),
    ],
)
def test_a_record_that_never_ends(form, front):
    write("in.zst", repeated(front, "x" * MIB, 2000))
    assert "256 MiB" in refused(f"copy in.zst out.csv --in-format {form} --rejects bad.csv")
    assert "out.csv" not in files()


@pytest.mark.parametrize("target", ["out.json", "out.jsonl"])
def test_a_record_far_larger_than_the_memory_for_rows(target):
    text = 'n,t\n1,"' + 'a,""\n' * MIB + '"\n2,b\n'
    wherry(f"copy - {target} --memory 256KiB", stdin=text)
    assert wherry(f"copy {target} - --memory 256KiB").out.split("\n2,") == text.split("\n2,")


def test_expansion():
    row = "1," + "x" * MIB + "\n"
    write("in.csv.zst", repeated("n,t\n", row, 20))
    assert wherry("copy in.csv.zst - --select n").out == "n\n" + "1\n" * 20
    write("in.csv.zst", repeated("n,t\n", row, 5000))
    message = refused("copy in.csv.zst out.csv --select n")
    assert "1000 times" in message.replace(",", "")


def test_partitions():
    write("in.csv", "k,n\n" + "".join(f"{i},1\n" for i in range(100_001)))
    assert "100,000" in refused("copy in.csv out.csv --out-partition-by k")
    assert files() == ["in.csv"]

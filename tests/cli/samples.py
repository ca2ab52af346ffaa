"""Every Arrow type at its extremes, each value with the text that stands for it."""

import sys
from datetime import date
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

import pyarrow as pa
from support import ticks

ROWS = 8


class Sample(NamedTuple):
    array: pa.Array
    texts: list


def padded(values):
    return [*values, *[None] * (ROWS - len(values))]


def sample(kind, *pairs, make=pa.array):
    values, texts = zip(*pairs, strict=True)
    return Sample(make(padded(values), kind), padded(texts))


def parsed(kind, parse, *texts):
    return sample(kind, *[(parse(text), text) for text in texts])


def timed(kind, *pairs):
    return sample(kind, *pairs, make=ticks)


def integer(kind):
    low = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
    return parsed(kind, int, str(low), str(low + 2**kind.bit_width - 1), "0", "1")


def decimal(kind):
    whole, places = kind.precision - kind.scale, kind.scale
    largest = f"{'9' * whole or 0}.{'9' * places}".rstrip(".")
    least = f"0.{'0' * (places - 1)}1" if places else "1"
    return parsed(kind, Decimal, largest, f"-{largest}", least, f"{0:.{places}f}")


def text(kind):
    return parsed(
        kind, str, "", " x ", 'a,"b"\t;|', "up\ndown\r\nleft\r", "NULL", "🧭𠮷 é\\", "a\0b" * 9
    )


def binary(kind, *values):
    return sample(kind, *[(value, f"\\x{value.hex()}") for value in values])


def lists(kind):
    return sample(kind, ([1, None, 3], "[1,null,3]"), ([], "[]"), (None, None), ([4], "[4]"))


def encoded(plain, encode):
    return Sample(encode(plain.array), plain.texts)


def in_runs(array):
    return pa.RunEndEncodedArray.from_arrays(range(1, ROWS + 1), array)


INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DECIMALS = [
    pa.decimal32(9, 2),
    pa.decimal64(15, 15),
    pa.decimal64(18, 0),
    pa.decimal64(18, 4),
    pa.decimal128(19, 0),
    pa.decimal128(38, 10),
    pa.decimal256(76, 38),
]
BYTES = [b"", b"\0\xff\\\n", b"plain", bytes(range(256))]
COLOURS = parsed(pa.string(), str, "red", "red", "", "blue")
POINT = pa.struct({"x": pa.int64(), "tag": pa.string()})
CHOICES = pa.array([0, 1] * 4, pa.int8())

FLAT = {
    "integers": {
        **{name: integer(pa.type_for_alias(name)) for name in INTEGERS},
        "boolean": sample(pa.bool_(), (True, "true"), (False, "false")),
    },
    "floats": {
        "float16": parsed(pa.float16(), float, "0.5", "-65504.0"),
        "float32": parsed(pa.float32(), float, "0.1", "3.4028235e+38", "1e-45", "-Infinity"),
        "float64": parsed(
            pa.float64(),
            float,
            "0.30000000000000004",
            repr(sys.float_info.max),
            "5e-324",
            "Infinity",
            "-Infinity",
            "1.0",
        ),
    },
    "decimals": {str(kind): decimal(kind) for kind in DECIMALS},
    "text": {str(kind): text(kind) for kind in (pa.string(), pa.large_string(), pa.string_view())},
    "binary": {
        **{str(k): binary(k, *BYTES) for k in (pa.binary(), pa.large_binary(), pa.binary_view())},
        "fixed": binary(pa.binary(3), b"\0\0\0", b"\xffab"),
    },
    "dates": {
        str(kind): parsed(kind, date.fromisoformat, "0001-01-01", "1969-12-31", "9999-12-31")
        for kind in (pa.date32(), pa.date64())
    },
    "timestamps": {
        "s": timed(pa.timestamp("s"), (-62135596800, "0001-01-01 00:00:00")),
        "ms": timed(pa.timestamp("ms"), (-1, "1969-12-31 23:59:59.999")),
        "us": timed(pa.timestamp("us"), (253402300799999999, "9999-12-31 23:59:59.999999")),
        "ns": timed(
            pa.timestamp("ns"),
            (-(2**63) + 1, "1677-09-21 00:12:43.145224193"),
            (2**63 - 1, "2262-04-11 23:47:16.854775807"),
        ),
        "zoned": timed(pa.timestamp("us", "Asia/Tokyo"), (1, "1970-01-01 00:00:00.000001+00:00")),
    },
    "times": {
        "s": timed(pa.time32("s"), (0, "00:00:00"), (86399, "23:59:59")),
        "ms": timed(pa.time32("ms"), (86399999, "23:59:59.999")),
        "us": timed(pa.time64("us"), (1, "00:00:00.000001")),
        "ns": timed(pa.time64("ns"), (86399999999999, "23:59:59.999999999")),
    },
    "durations": {
        "s": timed(pa.duration("s"), (90061, "PT90061S"), (-1, "-PT1S"), (0, "PT0S")),
        "ms": timed(pa.duration("ms"), (-1001, "-PT1.001S")),
        "us": timed(pa.duration("us"), (1, "PT0.000001S")),
        "ns": timed(pa.duration("ns"), (2**63 - 1, "PT9223372036.854775807S")),
    },
    "extensions": {
        "uuid": parsed(pa.uuid(), lambda t: UUID(t).bytes, "00112233-4455-6677-8899-aabbccddeeff"),
        "json": parsed(pa.json_(), str, '{"r": 0.12345678901234567891}', "null", '"007"', "1.0"),
    },
    "encoded": {
        "dictionary": encoded(COLOURS, pa.Array.dictionary_encode),
        "dictionary of numbers": encoded(integer(pa.int64()), pa.Array.dictionary_encode),
        "runs": encoded(COLOURS, in_runs),
        "null": Sample(pa.nulls(ROWS), padded([])),
    },
}

# Where a system has no nested types these are JSON.
NESTED = {
    "lists": {"list": lists(pa.list_(pa.int32())), "large": lists(pa.large_list(pa.int32()))},
    "list views": {
        "view": lists(pa.list_view(pa.int32())),
        "large": lists(pa.large_list_view(pa.int32())),
    },
    "fixed lists": {"pair": sample(pa.list_(pa.int32(), 2), ([1, None], "[1,null]"))},
    "structs": {
        "struct": sample(
            POINT,
            ({"x": 1, "tag": 'a"\n'}, r'{"x":1,"tag":"a\"\n"}'),
            ({"x": None, "tag": None}, '{"x":null,"tag":null}'),
        ),
        "map": sample(
            pa.map_(pa.string(), pa.decimal128(22, 2)),
            ([("k", Decimal("70000000000000001.25"))], '{"k":70000000000000001.25}'),
            ([], "{}"),
        ),
        "deep": sample(
            pa.list_(pa.list_(POINT)),
            ([[{"x": 2, "tag": ""}, None], [], None], '[[{"x":2,"tag":""},null],[],null]'),
        ),
    },
}

# Only Arrow has these types; everywhere else they are text.
ARROW_ONLY = {
    "interval": sample(pa.month_day_nano_interval(), ((1, 2, 3), "P1M2DT0.000000003S")),
    "sparse": Sample(
        pa.UnionArray.from_sparse(CHOICES, [pa.array([7] * ROWS), pa.array(["7"] * ROWS)]),
        ["7", '"7"'] * 4,
    ),
    "dense": Sample(
        pa.UnionArray.from_dense(
            CHOICES, pa.array([0] * ROWS, pa.int32()), [pa.array([7]), pa.array(["7"])]
        ),
        ["7", '"7"'] * 4,
    ),
}


def table_of(samples):
    return pa.table({name: sample.array for name, sample in samples.items()})

"""gzip, zstd, bzip2 and zip around every text format."""

import bz2
import gzip
import io
import json
import random
import struct
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
from support import (
    PAST_THE_SAMPLE,
    SMALL_SPLITS,
    assert_same_list,
    files,
    load,
    refused,
    sql,
    wherry,
    write,
)

NAMES = {"gz": "gzip", "zst": "zstd", "bz2": "bzip2", "zip": "zip"}
every_codec = pytest.mark.parametrize("codec", NAMES)
every_format = pytest.mark.parametrize("form", ["csv", "json", "jsonl"])


def rows_of(count):
    rng = random.Random(count)
    return [{"n": n, "t": f"é{rng.getrandbits(64):x}"} for n in range(count)]


def text_of(rows, form):
    if form == "csv":
        return "n,t\n" + "".join(f"{row['n']},{row['t']}\n" for row in rows)
    lines = [json.dumps(row, ensure_ascii=False, separators=",:") for row in rows]
    return "[\n" + ",\n".join(lines) + "\n]\n" if form == "json" else "\n".join(lines) + "\n"


def archive(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as out:
        for name, content in members.items():
            out.writestr(name, content)
    return data.getvalue()


def pack(data, codec, member="data"):
    data = data.encode() if isinstance(data, str) else data
    if codec == "zip":
        return archive({member: data})
    if codec == "zst":
        return pa.compress(data, "zstd", asbytes=True)
    return (gzip if codec == "gz" else bz2).compress(data)


def unpack(name):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name) as source:
            (member,) = source.namelist()
            return source.read(member).decode()
    if name.endswith(".zst"):
        return pa.input_stream(name, compression="zstd").read().decode()
    return (gzip if name.endswith(".gz") else bz2).decompress(Path(name).read_bytes()).decode()


def with_field(data, offset, value):
    """Sets two bytes in both headers of a lone member; the offset is that in the first."""
    data = bytearray(data)
    for at in (offset, data.rindex(b"PK\1\2") + offset + 2):
        struct.pack_into("<H", data, at, value)
    return data


@every_codec
@every_format
def test_in_out_and_append(form, codec):
    rows = rows_of(3000)
    write(f"in.{form}.{codec}", pack(text_of(rows, form), codec))
    wherry(f"copy in.{form}.{codec} out.arrow {SMALL_SPLITS}")
    assert_same_list(load("out.arrow").to_pylist(), rows)
    target = f"out.{form}.{codec}"
    for times in (1, 2):
        wherry(f"copy in.{form}.{codec} {target} --mode append {SMALL_SPLITS}")
        assert_same_list(unpack(target).split("\n"), text_of(rows * times, form).split("\n"))


@every_codec
@every_format
def test_standard_input_and_output(form, codec):
    text = text_of(rows_of(50), form)
    sides = (f"--{s}-format {form} --{s}-compression {NAMES[codec]}" for s in ("in", "out"))
    with open(f"out.{codec}", "wb") as out:
        wherry(f"copy - - {' '.join(sides)}", stdin=pack(text, codec), stdout=out)
    assert unpack(f"out.{codec}") == text


def test_the_member_is_named_after_the_archive():
    wherry("copy - out/orders.csv.zip", stdin="n\n1\n")
    with zipfile.ZipFile("out/orders.csv.zip") as result:
        assert result.namelist() == ["orders.csv"]


@every_codec
def test_sqlcmd_in_utf16(codec):
    text = "n#t\r\n-#-\r\n1#é\r\n\r\n(1 row affected)\r\n"
    write(f"in.{codec}", pack(text.encode("utf-16le"), codec, "export.csv"))
    assert wherry(f"copy in.{codec} - --in-format sqlcmd").out == "n,t\n1,é\n"


@every_codec
def test_a_late_type_in_a_compressed_pipe(codec):
    count = PAST_THE_SAMPLE // 100
    data = pack("n,t\n" + f"1,{'.' * 100}\n" * count + "late,\n", codec)
    wherry(f"copy - out.arrow --in-compression {NAMES[codec]}", stdin=data)
    assert_same_list(load("out.arrow")["n"].to_pylist(), ["1"] * count + ["late"])


@every_codec
@pytest.mark.parametrize(("form", "wanted"), [("csv", "n,t\n"), ("jsonl", "")])
def test_no_rows_make_a_valid_file(form, wanted, codec):
    wherry(f"copy - out.{form}.{codec}", stdin="n,t\n")
    assert unpack(f"out.{form}.{codec}") == wanted
    wherry(f"copy - out.{form}.{codec} --mode append", stdin="n,t\n1,a\n")
    assert unpack(f"out.{form}.{codec}") == text_of([{"n": 1, "t": "a"}], form)


@pytest.mark.parametrize("codec", ["gz", "zst", "bz2"])
@every_format
def test_every_member_is_read_wherever_it_ends(form, codec):
    rows = rows_of(40)
    data = text_of(rows, form).encode()
    members = [pack(data[at : at + 7], codec) for at in range(0, len(data), 7)]
    write(f"in.{form}.{codec}", pack("", codec).join([b"", *members, b""]))
    assert wherry(f"copy in.{form}.{codec} -").out == text_of(rows, "csv")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("in.csv.gz", pack("n\n1\n", "gz") + bytes(512)),
        ("in.csv.zst", struct.pack("<II4s", 0x184D2A50, 4, b"size") + pack("n\n1\n", "zst")),
        ("IN.CSV.GZ", pack("n\n1\n", "gz")),
    ],
    ids=["padded with zeros", "skippable frame", "capitals"],
)
def test_what_other_programs_write(name, data):
    write(name, data)
    assert wherry(f"copy {name} -").out == "n\n1\n"


def test_a_gzip_header_with_a_name():
    with gzip.open("in.csv.gz", "wt") as out:
        out.write("n\n1\n")
    assert wherry("copy in.csv.gz -").out == "n\n1\n"


@pytest.mark.parametrize(
    ("form", "codec"), [("csv", "gz"), ("jsonl", "zst"), ("csv", "bz2"), ("json", "zip")]
)
def test_a_file_that_is_cut_off_is_an_error(form, codec):
    data = pack(text_of(rows_of(200), form), codec)
    name = f"in.{form}.{codec}"
    for length in [0, 1, 3, 10, *range(20, len(data), len(data) // 3), -9, -8, -1]:
        write(name, data[:length])
        assert name in refused(f"copy {name} out.csv --rejects bad.csv"), length
        assert "out.csv" not in files()


@pytest.mark.parametrize("codec", ["gz", "zst", "bz2"])
def test_a_cut_or_foreign_second_member_is_an_error(codec):
    second = pack("2\n", codec)
    for tail in [second[:1], second[:5], second[:-1], b"2\n3\n"]:
        write(f"in.csv.{codec}", pack("n\n1\n", codec) + tail)
        assert f"in.csv.{codec}" in refused(f"copy in.csv.{codec} out.csv"), tail


@pytest.mark.parametrize(
    ("form", "codec"), [("csv", "gz"), ("json", "zst"), ("jsonl", "bz2"), ("csv", "zip")]
)
def test_append_refuses_a_file_that_is_cut_off(form, codec):
    rows = [{"n": n, "t": "x" * 1000} for n in range(3000)]
    data = pack(text_of(rows, form), codec)[:-3]
    write(f"out.{form}.{codec}", data)
    refused(f"copy - out.{form}.{codec} --mode append", stdin="n,t\n1,a\n")
    assert Path(f"out.{form}.{codec}").read_bytes() == data


@pytest.mark.parametrize(("codec", "place"), [("gz", -8), ("gz", -4), ("bz2", 10), ("bz2", -2)])
def test_a_wrong_checksum_is_an_error(codec, place):
    data = bytearray(pack("n\n1\n", codec))
    data[place] ^= 1
    write(f"in.csv.{codec}", data)
    assert f"in.csv.{codec}" in refused(f"copy in.csv.{codec} out.csv")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_methods_and_checksums_of_a_member(method):
    data = archive({"a.csv": "n\n1\n"}, method)
    write("in.zip", data)
    assert wherry("copy in.zip -").out == "n\n1\n"
    write("in.zip", with_field(data, 14, 0))
    assert "checksum" in refused("copy in.zip out.csv")


@every_codec
def test_damage_to_what_wherry_wrote_is_noticed(codec):
    wherry(f"copy - in.csv.{codec}", stdin=text_of(rows_of(300), "csv"))
    data = Path(f"in.csv.{codec}").read_bytes()
    for place in range(len(data) // 4, len(data) // 2, len(data) // 16):
        write(f"in.csv.{codec}", data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        refused(f"copy in.csv.{codec} out.csv")


@every_codec
def test_a_wrong_extension_is_named(codec):
    write(f"plain.csv.{codec}", "n\n1\n")
    assert NAMES[codec] in refused(f"copy plain.csv.{codec} out.csv")
    assert wherry(f"copy plain.csv.{codec} - --in-compression none").out == "n\n1\n"


@every_codec
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_compressed_bytes_under_a_plain_name_point_to_the_option(form, codec):
    data = pack(text_of(rows_of(50), form), codec)
    assert "--in-compression" in refused(f"copy - out.csv --in-format {form}", stdin=data)


def test_all_members_make_one_table_each_by_its_extension():
    members = {
        "d/": "",
        "d/1.csv": "n;t\r\n1;a\r\n",
        "d/2.jsonl": '{"n": 2, "u": true}\n',
        "d/3.json": '[{"n": 3}]',
        "é.tsv": "t\tn\nb\t4\n",
        "__MACOSX/d/._1.csv": b"\0\5\x16\7",
        "d/.DS_Store": b"\0\0",
        "README.txt": "Read me.\n",
        "LICENSE": "Free.\n",
    }
    write("in.zip", archive(members))
    assert wherry("copy in.zip -").out == "n,t,u\n1,a,\n2,,true\n3,,\n4,b,\n"
    assert wherry("copy in.zip#é.tsv -").out == "t,n\nb,4\n"
    assert "d/2.jsonl" in wherry("ls in.zip").out
    assert "none.csv" in refused("copy in.zip#none.csv -")


def test_a_pattern_makes_a_table_for_each_member():
    write("in.zip", archive({"a.csv": "n\n1\n", "b.csv": "t\nx\n", "c.json": "[1]"}))
    wherry("copy in.zip#*.csv out.db")
    assert sql("out.db", "SELECT name FROM sqlite_schema ORDER BY 1") == [("a",), ("b",)]
    assert sql("out.db", "SELECT * FROM a, b") == [(1, "x")]


def test_a_pointer_into_compressed_json():
    for codec in NAMES:
        write(f"in.json.{codec}", pack('{"d": [{"n": 1}]}', codec, "in.json"))
        assert wherry(f"copy in.json.{codec}#/d -").out == "n\n1\n"


def test_a_bad_row_names_its_member():
    write("in.zip", archive({"a.csv": "n,t\n1,a\n", "b.csv": "n,t\n2,b\n3,c,d\n"}))
    assert "in.zip#b.csv, line 3" in refused("copy in.zip out.csv")


def test_a_member_of_no_known_format_is_not_dropped_in_silence():
    write("in.zip", archive({"a.csv": "n\n1\n", "b.dat": "n\n2\n"}))
    assert "b.dat" in wherry("copy in.zip out.csv", status=(0, 1, 2)).err


def test_zip64_and_compressed_members():
    with zipfile.ZipFile("in.zip", "w") as out, out.open("a.csv.gz", "w", force_zip64=True) as file:
        file.write(pack("n\n1\n", "gz"))
    assert wherry("copy in.zip -").out == "n\n1\n"


@pytest.mark.parametrize(("offset", "value", "said"), [(6, 1, "password"), (8, 9, "unpack")])
def test_a_password_and_deflate64_are_refused(offset, value, said):
    write("in.zip", with_field(archive({"a.csv": "n\n1\n"}), offset, value))
    assert said in refused("copy in.zip out.csv")


def test_an_archive_with_no_table_is_an_error():
    write("in.zip", archive({}))
    assert "in.zip" in refused("copy in.zip out.csv")


@pytest.mark.parametrize("other", ["other.csv", "README.txt"])
def test_append_loses_no_member(other):
    write("out.csv.zip", archive({other: "n\n7\n", "out.csv": "n\n1\n"}))
    wherry("copy - out.csv.zip --mode append", stdin="n\n2\n", status=(0, 1, 2))
    with zipfile.ZipFile("out.csv.zip") as result:
        assert result.read(other) == b"n\n7\n"
        assert result.read("out.csv") in (b"n\n1\n", b"n\n1\n2\n")

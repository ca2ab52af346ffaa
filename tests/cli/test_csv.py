"""Reading and writing CSV: quoting, dialects, files as people save them, encodings, codecs."""

import bz2
import csv
import gzip
import io
import random
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest
from support import (
    assert_same_list,
    csv_rows,
    decimals,
    files,
    read,
    save,
    typed,
    wherry,
    write,
)

RESOURCES = ["--threads 1", "--threads 2 --memory 256KiB", "--threads 5 --memory 1MiB"]


def rows_of(text, options=""):
    table = typed(text, f"--type *=text {options}")
    return [table.column_names, *[list(row.values()) for row in table.to_pylist()]]


@pytest.mark.parametrize("resources", RESOURCES)
@pytest.mark.parametrize("terminator", ["\n", "\r\n"])
def test_quoted_line_breaks_at_any_edge(terminator, resources):
    rng = random.Random(resources)
    pieces = ["\n", "\r\n", '"', ",", "1,2,3\n", '","', "é", "word"]
    rows = [["n", "a", "b"]]
    for n in range(3000):
        length = 5000 if n % 1000 == 500 else rng.randint(0, 9)  # Some span several splits.
        rows.append([str(n), "".join(rng.choices(pieces, k=length)), rng.choice([None, *pieces])])
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NOTNULL, lineterminator=terminator).writerows(rows)
    assert_same_list(rows_of(text.getvalue(), resources), rows)


@pytest.mark.parametrize("resources", RESOURCES)
def test_a_stray_quote_in_a_bare_field_is_text(resources):
    rng = random.Random(1)
    fields = ['6" nail', 'a""b', 'end"', '"two\nlines"', '"a ""b"""', "plain"]
    text = "n,a,b\n" + "".join(f"{n},{','.join(rng.choices(fields, k=2))}\n" for n in range(5000))
    assert_same_list(rows_of(text, resources), csv_rows(text))


@pytest.mark.parametrize("resources", RESOURCES)
@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz", "-"])
def test_an_error_names_the_first_bad_line(name, resources):
    good = '1,"two\nlines"\n' * 4000
    text = f"n,t\n{good}oops,x\n{good}later,x\n".encode()
    write("in.csv", text)
    write("in.csv.gz", gzip.compress(text))
    message = wherry(f"copy {name} out.arrow --type n=int {resources}", stdin=text, status=1).err
    assert "line 8002," in message.replace("8,002", "8002")
    for part in ['column "n"', '"oops"', "--rejects"]:
        assert part in message


@pytest.mark.parametrize("last", ['3,"never closed\n4,x\n', '3,"a"b\n', "3\n", "3,x,y\n"])
def test_a_malformed_row_stops_the_run(last):
    write("in.csv", f"n,t\n1,x\n2,y\n{last}")
    assert "in.csv, line 4" in wherry("copy in.csv out.csv", status=1).err
    assert files() == ["in.csv"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b\n1,x y\n2,", ""),
        ("a,b\r\n1,x y\r\n2,\r\n", ""),
        ("a,b\r1,x y\r2,\r", ""),
        ("a,b\n1,x y\r\n2,\n", ""),
        ("\ufeffa,b\n1,x y\n2,\n", ""),
        ("a;b\n1;x y\n2;\n", ""),
        ("a\tb\n1\tx y\n2\t\n", ""),
        ("a|b\n1|x y\n2|\n", ""),
        ("sep=;\na;b\n1;x y\n2;\n", ""),
        ("a, b\n1, x y\n2,\n", ""),
        ("a,b,\n1,x y,\n2,,\n", ""),
        ("\na,b\n\n1,x y\n\n2,\n\n\n", ""),
        ("a||b\n1||x y\n2||\n", "--in-delimiter ||"),
        ("a¦b\n1¦x y\n2¦\n", "--in-delimiter ¦"),
        ('a b\n1 "x y"\n2 \n', "--in-delimiter space"),
        ("a,b\n1,'x y'\n2,\n", '--in-quote "\'"'),
        ("a,b\n1,x\\ y\n2,\n", "--in-escape '\\'"),
        ("a,b~~1,x y~~2,~~", "--in-terminator ~~"),
        ('# one "\na,b\n1,x y\n# two, three, four\n2,\n', "--in-comment '#'"),
        ('p,q\n"\na,b\n1,x y\n2,\n', "--in-skip-rows 2"),
        ("a,b\n1,x y\n2,NA\n", "--in-null-text NA"),
        ('a,b\n 1 ,  "x y" \n2,  \n', "--in-trim"),
        ("a,b\n1,x y\n2\n", "--in-pad-rows"),
        ("1,x y\n2,\n", "--in-header false --rename column_1=a --rename column_2=b"),
    ],
    ids=repr,
)
def test_dialects_give_the_same_rows(text, options):
    assert rows_of(text, options) == [["a", "b"], ["1", "x y"], ["2", None]]


def test_without_a_quote_character_quotes_are_text():
    assert rows_of('a,b\n"x,y"\n', "--in-quote none") == [["a", "b"], ['"x', 'y"']]


def test_a_quoted_null_text_is_text():
    rows = rows_of('a,b\nNA,"NA"\n,x\n', "--in-null-text NA")
    assert rows == [["a", "b"], [None, "NA"], ["", "x"]]


def test_repeated_and_missing_names_lose_no_column():
    names, row = rows_of("a,a,,b\n1,2,3,4\n")
    assert (len(set(names)), row) == (4, ["1", "2", "3", "4"])


def test_a_first_row_of_data_is_not_taken_for_names():
    assert "--in-header" in wherry("copy - out.arrow", stdin="1,2.5\n3,4.5\n", status=1).err


def test_only_the_first_file_may_have_a_header():
    write("1.csv", "a,b\n1,x\n")
    write("2.csv", "2,y\n")
    assert wherry("copy 1.csv 2.csv - --in-header first").out == "a,b\n1,x\n2,y\n"


@pytest.mark.parametrize(
    "text",
    [
        "id,day,total\n1,2030-04-03,1234.50\n2,2030-04-13,0.25\n",
        "id;day;total\r\n1;03.04.2030;1.234,50\r\n2;13.04.2030;0,25\r\n",
        'id,day,total\n1,4/3/2030,"1,234.50"\n2,4/13/2030,0.25\n',
        '"id","day","total"\n"1","3 Apr 2030","1234.50"\n"2","13 Apr 2030","0.25"\n',
        "Sales, April\n\nid,day,total\n1,2030-04-03,1234.50\n2,2030-04-13,0.25\n",
        "Sales;;\n;;\nid;day;total\n1;2030-04-03;1234,50\n;;\n2;2030-04-13;0,25\n;;\n",
    ],
    ids=["clean", "german", "american", "all quoted", "title", "spreadsheet"],
)
def test_files_as_people_save_them(text):
    assert typed(text).to_pydict() == {
        "id": [1, 2],
        "day": [date(2030, 4, 3), date(2030, 4, 13)],
        "total": decimals("1234.50", "0.25"),
    }
    assert ("skipped" in wherry("copy in.csv out.parquet").err) == text.startswith("Sales")


def test_one_column_has_no_title_and_its_empty_lines_are_nulls():
    assert typed("Sales\n\nnorth\nsouth\n").to_pydict() == {"Sales": [None, "north", "south"]}
    assert typed("total\n1,5\n2,25\n").to_pydict() == {"total": decimals("1.5", "2.25")}


@pytest.mark.parametrize(
    ("mark", "encoding", "word", "option"),
    [
        ("\ufeff", "utf-16-le", "é🧭", ""),
        ("\ufeff", "utf-16-be", "é🧭", ""),
        ("", "utf-16-le", "é🧭", "--in-encoding utf-16le"),
        ("", "cp1252", "é€", "--in-encoding windows-1252"),
        ("", "shift_jis", "日本表", "--in-encoding shift_jis"),
    ],
)
def test_encodings(mark, encoding, word, option):
    rows = [["n", word], *[[str(n), word * (n % 7 + 1)] for n in range(20_000)]]
    text = mark + "".join(f"{n},{value}\r\n" for n, value in rows)
    assert_same_list(rows_of(text.encode(encoding), f"{option} {RESOURCES[1]}"), rows)


@pytest.mark.parametrize("target", ["out.csv", "out.parquet", "out.db#t"])
@pytest.mark.parametrize("data", [b"a,b\n1,caf\xe9\n", b"caf\xe9,b\n1,2\n", b"a,b\n1,\xed\xa0\x80"])
def test_invalid_bytes_name_the_option(data, target):
    assert "--in-encoding" in wherry(f"copy - {target}", stdin=data, status=1).err
    assert files() == []


def unzstd(data):
    return pa.CompressedInputStream(pa.BufferReader(data), "zstd").read()


CODECS = {
    "gz": (gzip.compress, gzip.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "zst": (lambda data: pa.compress(data, "zstd", asbytes=True), unzstd),
}


@pytest.mark.parametrize("extension", CODECS)
def test_compression(extension):
    compress, decompress = CODECS[extension]
    text = b"n,t\n" + b"".join(b'%d,"a\nb"\n' % n for n in range(20_000))
    members = compress(text[:999]) + compress(text[999:])
    write(f"in.csv.{extension}", members)
    wherry(f"copy in.csv.{extension} out.csv.{extension} {RESOURCES[1]}")
    assert decompress(Path(f"out.csv.{extension}").read_bytes()) == text

    write(f"cut.csv.{extension}", members[:-5])
    assert "cut.csv" in wherry(f"copy cut.csv.{extension} cut.arrow", status=1).err


def test_options_stand_in_for_extensions():
    write("in.dat", gzip.compress(b"a\tb\n1\tx,y\n"))
    source, target = "--in-format tsv --in-compression gzip", "--out-format csv"
    wherry(f"copy in.dat out.dat {source} {target} --out-compression zstd")
    assert unzstd(Path("out.dat").read_bytes()) == b'a,b\n1,"x,y"\n'


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", 'n,t\n1,"a,""b"\n,""\n3,NA\n'),
        ("--out-delimiter semicolon", 'n;t\n1;"a,""b"\n;""\n3;NA\n'),
        ("--out-terminator crlf", 'n,t\r\n1,"a,""b"\r\n,""\r\n3,NA\r\n'),
        ("--out-header false", '1,"a,""b"\n,""\n3,NA\n'),
        ("--out-quote-all", '"n","t"\n"1","a,""b"\n,""\n"3","NA"\n'),
        ('--out-quote "\'"', "n,t\n1,'a,\"b'\n,''\n3,NA\n"),
        ("--out-null-text NA", 'n,t\n1,"a,""b"\nNA,""\n3,"NA"\n'),
    ],
)
def test_writing(options, text):
    save("in.arrow", {"n": [1, None, 3], "t": ['a,"b', "", "NA"]})
    assert wherry(f"copy in.arrow - {options}").out == text


@pytest.mark.parametrize("delimiter", [".", "-", ":", " ", "1"])
def test_numbers_and_times_that_hold_the_delimiter_are_quoted(delimiter):
    texts = ["-1.5", "2030-01-01 10:00:00"]
    typed(f"n,at\n{','.join(texts)}\n")
    result = wherry(f"copy typed.arrow - --out-delimiter='{delimiter}'")
    assert csv_rows(result.out, delimiter=delimiter) == [["n", "at"], texts]


def test_append_follows_the_dialect_of_the_file():
    write("out.csv", "a;b\r\n1;x")
    wherry("copy - out.csv --mode append", stdin="b,a\ny;z,2\n")
    assert read("out.csv") == 'a;b\r\n1;x\r\n2;"y;z"\r\n'

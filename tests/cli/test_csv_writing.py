"""CSV as other programs read it, and text in other encodings, in and out."""

import codecs
import csv
import io
import random
import shlex
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from support import (
    SMALL_SPLITS,
    assert_same_list,
    csv_columns,
    csv_rows,
    files,
    load,
    read,
    refused,
    save,
    typed,
    wherry,
    write,
)

# In the encodings of two bytes, some of these have a second byte that is \ or | in ASCII.
WORDS = {
    "gbk": "名称乗亅",
    "gb18030": "名称🧭𠮷",
    "big5": "許功蓋會",
    "shift_jis": "表ソポｶﾅ",
    "cp932": "表①ソポ",
    "euc-jp": "日本語ｶ",
    "euc-kr": "이름값표",
    "iso-2022-jp": "日本語表",
    "windows-1252": "é€œ“",
    "windows-1251": "имяЁ",
    "iso-8859-1": "éÿß¤",
    "utf-16": "é🧭\u0a0d\u2c22",
    "utf-16le": "é🧭\u0a0d\u2c22",
    "utf-16be": "é🧭\u0a0d\u2c22",
    "utf-32": "é🧭\u0a0d\u2c22",
    "utf-8-sig": "é🧭日\ufeff",
}
PIECES = [*"ab nrt0N1,;|\t\"'\\\r\n=-@#~^é🧭\0", "\r\n", "NULL", "\\N", "||", "<>", "<E>", "", ""]


def written(columns, options=""):
    save("in.arrow", columns)
    return wherry(f"copy in.arrow - {options}").out


def python_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def random_columns(seed, width, pieces=PIECES):
    rng = random.Random(seed)

    def value():
        return None if rng.random() < 0.1 else "".join(rng.choices(pieces, k=rng.randrange(4)))

    return {name: [value() for _ in range(800)] for name in "abc"[:width]}


def test_the_default_quotes_only_where_needed():
    texts = ["plain", "", None, "a,b", 'say "hi"', "a\nb", "a\rb", " a;b "]
    wanted = 't,n\nplain,1\n"",1\n,1\n"a,b",1\n"say ""hi""",1\n"a\nb",1\n"a\rb",1\n a;b ,1\n'
    assert written({"t": texts, "n": [1] * 8}) == wanted


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("--out-terminator crlf", 'n,t\r\n1.5,"a""\nb"\r\n,""\r\n'),
        ("--out-quote-all", '"n","t"\n"1.5","a""\nb"\n,""\n'),
        ("--out-null-text NULL", 'n,t\n1.5,"a""\nb"\nNULL,""\n'),
        ("--out-delimiter .", 'n.t\n"1.5"."a""\nb"\n.""\n'),
        ("--out-delimiter '||' --out-terminator '<E>'", 'n||t<E>1.5||"a""\nb"<E>||""<E>'),
        ('--out-quote "\'"', "n,t\n1.5,'a\"\nb'\n,''\n"),
        ("--out-escape '\\'", 'n,t\n1.5,"a\\"\nb"\n,""\n'),
        ("--out-escape '~^'", 'n,t\n1.5,"a~^"\nb"\n,""\n'),
        ("--out-header false", '1.5,"a""\nb"\n,""\n'),
        ("--out-header 'Id,Full name'", 'Id,Full name\n1.5,"a""\nb"\n,""\n'),
        ("--out-header 'a;b,c' --out-delimiter ';'", '"a;b";c\n1.5;"a""\nb"\n;""\n'),
    ],
)
def test_options(options, wanted):
    assert written({"n": [1.5, None], "t": ['a"\nb', ""]}, options) == wanted


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--out-header A,B,C", "--out-header"),
        ("--out-header A", "--out-header"),
        ("--out-encoding klingon", "klingon"),
        ("--out-encoding latin1 --out-header 名,b", "名"),
        ("--out-encoding latin1 --out-delimiter →", "→"),
        ("--out-encoding latin1 --out-null-text ∅", "∅"),
        ("--out-null-text a,b", "--out-null-text"),
        ("--out-delimiter '\"'", "delimiter"),
        ("--out-quote none --out-quote-all", "quote"),
    ],
)
def test_options_that_cannot_work_are_refused(options, said):
    assert said in refused(f"copy - out.csv {options}", stdin="a,b\n1,2\n")
    assert files() == []


def test_a_pattern_for_each_column():
    columns = {"d": [date(2030, 4, 5), None], "at": [datetime(2030, 4, 5, 13, 6, 7, 80_000), None]}
    options = "--type 'd=text:MMM d, yyyy' --type \"at=text:dd/MM/yy'T'hh:mm:ss.SSS a\""
    assert written(columns, options) == 'd,at\n"Apr 5, 2030",05/04/30T01:06:07.080 PM\n,\n'


def test_a_pattern_reprints_the_dates_of_a_csv_file():
    result = wherry("copy - - --type d=text:dd.MM.yyyy", stdin="d,n\n2030-04-05,007\n")
    assert result.out == "d,n\n05.04.2030,007\n"


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": "tab", "terminator": "crlf"},
        {"delimiter": "space", "terminator": "cr"},
        {"delimiter": "||", "terminator": "<E>"},
        {"delimiter": "|", "terminator": "~|~"},
        {"delimiter": "é", "quote": "'"},
        {"delimiter": ", "},
        {"null-text": "NULL", "encoding": "utf-16"},
        {"null-text": "\\N", "escape": "\\"},
        {"escape": "\\", "header": "false"},
        {"escape": "~^"},
        {"escape": "~~"},
        {"quote": "none", "escape": "\\", "null-text": "\\N"},
        {"quote": "none", "escape": "~^", "null-text": "NULL", "delimiter": "||"},
        {"quote": "none", "escape": "\\", "null-text": "NULL", "terminator": "crlf"},
        {"dialect": "excel"},
        {"dialect": "excel", "delimiter": ";", "encoding": "gb18030"},
    ],
    ids=lambda options: " ".join(f"{name}={value}" for name, value in options.items()),
)
def test_what_is_written_reads_back_under_the_same_options(options, width):
    def flags(side):
        return shlex.join(f"--{side}-{name}={value}" for name, value in options.items())

    columns = random_columns(str(options), width)
    save("in.arrow", columns)
    wherry(f"copy in.arrow out.csv {flags('out')} {SMALL_SPLITS}")
    wherry(f"copy out.csv back.arrow {flags('in')} {SMALL_SPLITS}")
    for got, wanted in zip(load("back.arrow"), columns.values(), strict=True):
        assert_same_list(got.to_pylist(), wanted)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [" x", " y"], "b": [" p", " q"]},
        {" a": ["x"], " b": [" p"]},
        {"a;b": ["x;y", "p;q"], "c": ["z", "r"]},
        {"a|b|c": ["x|y|z"]},
        {"sep=;": ["x"]},
        {"2030": ["x"], "2031": ["y"]},
        {"a": [None, "x"], "b": [None, "y"]},
        {"a": [None, "x", None]},
        {"a": ["\ufeffx"], "b": ["\x1a"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("header", ["true", "false"])
def test_tables_that_could_mislead_the_reader(columns, header):
    text = written(columns, f"--out-header {header}")
    table = typed(text, f"--in-header {header}")
    assert list(table.to_pydict().values()) == list(columns.values())
    assert header == "false" or table.column_names == list(columns)


@pytest.mark.parametrize(
    ("options", "dialect"),
    [
        ("", {}),
        ("--out-quote-all --out-terminator crlf", {}),
        ("--out-delimiter ';' --out-quote \"'\"", {"delimiter": ";", "quotechar": "'"}),
        ("--out-escape '\\'", {"escapechar": "\\", "doublequote": False}),
    ],
)
def test_python_reads_what_is_written(options, dialect):
    columns = random_columns(options, 3)
    names, *rows = csv_rows(written(columns, f"{options} {SMALL_SPLITS}"), **dialect)
    assert names == list(columns)
    assert_same_list(rows, [list(row) for row in zip(*columns.values(), strict=True)])


def test_without_quotes_a_value_that_would_not_read_back_is_a_bad_row():
    columns = {"t": ["a,b", 'say "hi"', "a\nb", "", None], "n": range(5)}
    assert written(columns, "--out-quote none --rejects bad.csv") == 't,n\nsay "hi",1\n,4\n'
    assert csv_columns("bad.csv")["position"] == ["1", "3", "4"]


def test_the_excel_dialect_runs_no_formula():
    formulas = ["=1+1", "+1", "-a", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "-1+1", " =1", "'=1"]
    plain = ["-5", "-1.5", "a=b", "'tis", "a;=1"]
    text = written({"=t": formulas + plain, "n": [Decimal("-1.50")] * 15}, "--out-dialect excel")
    assert text.startswith("\ufeff")
    assert text.endswith('"a;=1",-1.50\r\n')
    guarded = ["'=t", *("'" + formula for formula in formulas), *plain]
    assert [row[0] for row in csv_rows(text[1:])] == guarded
    assert typed(text, "--in-dialect excel")["=t"].to_pylist() == formulas + plain


def test_the_excel_dialect_leaves_numbers_alone():
    columns = {"f": [-1e-07, -1.5], "i": [-1, -2]}
    assert written(columns, "--out-dialect excel") == "\ufefff,i\r\n-1e-07,-1\r\n-1.5,-2\r\n"


@pytest.mark.parametrize("encoding", WORDS)
def test_encodings_out_and_append(encoding):
    word = WORDS[encoding]
    text = python_csv([[word, "n"], *([word * (i % 3 + 1), i] for i in range(3000))])
    wherry(f"copy - out.csv --out-encoding {encoding} {SMALL_SPLITS}", stdin=text)
    options = "" if encoding in ("utf-16", "utf-32", "utf-8-sig") else f"--out-encoding {encoding}"
    wherry(f"copy - out.csv --mode append {options}", stdin=f"n,{word}\n7,{word}\n")
    got = Path("out.csv").read_bytes()
    assert got == f"{text}{word},7\n".encode(encoding), "differs from Python's"


@pytest.mark.parametrize(
    ("encoding", "lacking"),
    [("ascii", "é"), ("latin1", "€"), ("windows-1252", "ł"), ("gbk", "🧭"), ("cp932", "한")],
)
def test_a_character_that_the_encoding_lacks_is_a_bad_row(encoding, lacking):
    save("in.arrow", {"t": ["a", f"x{lacking}", "b", "c"], "l": [["a"], [], [lacking], []]})
    command = f"copy in.arrow out.csv --out-encoding {encoding}"
    assert lacking in refused(command)
    wherry(f"{command} --rejects bad.csv")
    assert csv_columns("out.csv")["t"] == ["a", "c"]
    assert csv_columns("bad.csv")["column"] == ["t", "l"]


@pytest.mark.parametrize("encoding", ["shift_jis", "cp932", "gbk", "big5", "euc-kr"])
def test_all_of_ascii_is_written_and_read_as_it_is(encoding):
    text = "n,t\n1,C:\\tmp\\~a\n"
    assert wherry(f"copy - - --in-encoding {encoding}", stdin=text).out == text
    assert wherry(f"copy - - --out-encoding {encoding}", stdin=text).out == text


@pytest.mark.parametrize(
    ("old", "added", "encoding"),
    [
        ("b;a\r\nx;1\r\n", '"é;";2\r\n', "utf-8"),
        ("b|a\nx|1", "\né;|2\n", "utf-8"),
        ("b\ta\rx\t1\r", "é;\t2\r", "utf-8"),
        ("sep=;\r\nb;a\r\n", '"é;";2\r\n', "utf-8"),
        ("b\ta\r\nx\t1", "\r\né;\t2\r\n", "utf-16"),
        ("\ufeffb,a\nx,1\n", "é;,2\n", "utf-16be"),
    ],
)
def test_append_follows_the_existing_file(old, added, encoding):
    write("out.csv", old.encode(encoding))
    wherry("copy - out.csv --mode append", stdin="a,b\n2,é;\n")
    assert Path("out.csv").read_bytes() == (old + added).encode(encoding)


@pytest.mark.parametrize(
    "options",
    [
        "--out-header 'Id,Full name'",
        "--out-header false",
        "--out-dialect excel",
        "--out-delimiter '||' --out-terminator '<E>'",
        "--out-escape '\\' --out-null-text NULL",
        '--out-quote "\'" --out-quote-all',
        "--out-encoding utf-16 --out-header false",
    ],
)
def test_append_gives_the_file_that_one_run_does(options):
    save("in.arrow", {"n": [1, None], "t": ['=é"', "a,\nb"]})
    wherry(f"copy in.arrow in.arrow once.csv {options}")
    for _ in range(2):
        wherry(f"copy in.arrow twice.csv --mode append {options}")
    assert Path("twice.csv").read_bytes() == Path("once.csv").read_bytes()


def test_append_does_not_mix_encodings():
    write("out.csv", "n,t\n1,café\n".encode("windows-1252"))
    assert "--out-encoding" in refused("copy - out.csv --mode append", stdin="n,t\n2,thé\n")
    write("out.csv", "n,t\n1,café\n")
    options = "--mode append --out-encoding utf-16"
    wherry(f"copy - out.csv {options}", stdin="n,t\n2,thé\n", status=(0, 1, 2))
    assert read("out.csv") in ("n,t\n1,café\n", "n,t\n1,café\n2,thé\n")


@pytest.mark.parametrize("encoding", WORDS)
def test_encodings_in_across_the_edges_of_blocks(encoding):
    rng = random.Random(encoding)
    texts = ["".join(rng.choices(WORDS[encoding] * 9 + 'a|"\n', k=150)) for _ in range(50)]
    texts = [text[rng.randrange(100) :] for text in rng.choices(texts, k=3000)]
    text = python_csv([["n", WORDS[encoding]], *enumerate(texts)], delimiter="|")
    table = typed(text.encode(encoding), f"--in-encoding {encoding} {SMALL_SPLITS}")
    assert_same_list(table[WORDS[encoding]].to_pylist(), texts)


@pytest.mark.parametrize(
    ("encoding", "bad"),
    [
        ("gbk", b"\x81"),
        ("shift_jis", b"\x81"),
        ("windows-1252", b"\x81"),
        ("utf-16le", b"\x3e\xd8"),
        ("utf-16be", b"\xdd\xed"),
        ("utf-32le", b"\0\0\x11\0"),
    ],
)
@pytest.mark.parametrize("rest", ["", "\n3,c\n4,dddddddddddddddd\n"])
def test_bytes_that_the_encoding_lacks_spoil_only_their_row(encoding, bad, rest):
    data = "n,t\n1,a\n2,b".encode(encoding) + bad + rest.encode(encoding)
    table = typed(data, f"--in-encoding {encoding} --rejects bad.csv")
    assert table["n"].to_pylist() == ([1, 3, 4] if rest else [1])
    assert csv_columns("bad.csv")["position"] == ["3"]


def test_a_mark_outranks_the_given_encoding():
    table = typed(codecs.BOM_UTF8 + "t\né\n".encode(), "--in-encoding windows-1252")
    assert table.to_pydict() == {"t": ["é"]}


def test_bcp_has_nul_for_empty_text_and_nothing_for_null():
    table = typed('1;\n2;\0\n3;"a\n', "--in-dialect bcp --in-delimiter ';'")
    assert table == pa.table({"column_1": [1, 2, 3], "column_2": [None, "", '"a']})

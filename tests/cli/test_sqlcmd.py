"""Exports in the documented shape of sqlcmd's output."""

import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest
from support import (
    SMALL_SPLITS,
    assert_same_list,
    csv_columns,
    load,
    refused,
    wherry,
    write,
)

COPY = "copy in.txt out.arrow --in-format sqlcmd"
PEOPLE = "id#name\n--#----\n1#Zoë 🧭\n2#NULL\n"
PEOPLE_ROWS = [(1, "Zoë 🧭"), (2, None)]
FOOTER = "\n(2 rows affected)\n"
ERROR = "Msg 8134, Level 16, State 1, Server DB1, Line 1\nDivide by zero error encountered.\n"


def export(text, encoding="utf-16", end="\r\n"):
    write("in.txt", text.replace("\n", end).encode(encoding))


def result(header, *rows):
    dashes = "#".join("-" * (len(name) or 1) for name in header.split("#"))
    return "\n".join([header, dashes, *rows, "", f"({len(rows)} rows affected)", ""])


def rows_of(options=""):
    wherry(f"{COPY} {options}")
    return [tuple(row.values()) for row in load("out.arrow").to_pylist()]


def fatal():
    message = refused(f"{COPY} --rejects bad.csv")
    assert not Path("out.arrow").exists()
    return message


@pytest.mark.parametrize("end", ["\r\n", "\n"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16le", "utf-8", "utf-8-sig"])
def test_encodings_and_line_ends(encoding, end):
    export(PEOPLE + FOOTER, encoding, end)
    assert rows_of() == PEOPLE_ROWS
    assert load("out.arrow").column_names == ["id", "name"]


def test_another_encoding_is_given():
    export(result("id#name", "1#café"), "cp850")
    assert "--in-encoding" in refused(COPY)
    assert rows_of("--in-encoding cp850") == [(1, "café")]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "~", "¦", "\x1f"])
def test_the_separator_is_taken_from_the_dashes(separator):
    export(PEOPLE.replace("#", separator) + FOOTER)
    assert rows_of() == PEOPLE_ROWS


def test_a_wrong_separator_is_refused():
    export(PEOPLE + FOOTER)
    assert "#" in refused(f"{COPY} --in-delimiter ,")


@pytest.mark.parametrize(("separator", "option"), [("#", ""), ("|", "--in-delimiter pipe")])
def test_no_header(separator, option):
    export("1#Zoë 🧭\n2#NULL\n".replace("#", separator) + FOOTER)
    assert "--in-header false" in refused(COPY)
    assert rows_of(f"--in-header false {option}") == PEOPLE_ROWS


def test_no_header_and_a_line_break_in_the_first_row():
    export("1#a\nb#5\n2#c#6\n3#d#7\n\n(3 rows affected)\n")
    assert rows_of("--in-header false") == [(1, "a\r\nb", 5), (2, "c", 6), (3, "d", 7)]


def test_no_header_and_padding():
    export("          1#Ann       #  .50\n         22#NULL      # NULL\n" + FOOTER)
    assert rows_of("--in-header false") == [(1, "Ann", Decimal("0.5")), (22, None, None)]


def test_a_header_in_the_first_file_only():
    export(PEOPLE + FOOTER)
    write("more.txt", "3#Al\n\n(1 row affected)\n")
    out = wherry("copy in.txt more.txt - --in-format sqlcmd --in-header first").out
    assert out == "id,name\n1,Zoë 🧭\n2,\n3,Al\n"


@pytest.mark.parametrize("separator", ["#", " ", ","])
@pytest.mark.parametrize("trimmed", [False, True])
def test_padded_fields_are_taken_by_their_places(separator, trimmed):
    rows = [(1, f"a{separator}b", "é日"), (None, " lead", "x"), (-30, "", None), (4, "z" * 8, "y")]
    lines = [["id   ", "name    ", "last  "], ["-" * 5, "-" * 8, "-" * 6]]
    for row in rows:
        n, a, b = ("NULL" if value is None else value for value in row)
        lines.append([f"{n:>5}", f"{a:8}", f"{b:6}"])
    text = [separator.join(line).rstrip(" " * trimmed) for line in lines]
    export("\n".join(text) + "\n\n(4 rows affected)\n")
    assert rows_of() == rows


@pytest.mark.parametrize("separator", ["#", " "])
def test_a_line_break_in_a_padded_value(separator):
    text = "id #name    #n  \n---#--------#---\n  1#a\nb    #  5\n  2#c       #  6\n"
    export(text.replace("#", separator) + FOOTER)
    assert rows_of() == [(1, "a\r\nb", 5), (2, "c", 6)]


@pytest.mark.parametrize(
    "above",
    ["Changed database context to 'shop'.\n", "\n(5 rows affected)\n", "Starting #1\n\nDone\n"],
)
def test_messages_above_the_header_are_skipped_with_a_note(above):
    export(above + PEOPLE + FOOTER)
    assert "skipped" in wherry(COPY).err
    assert rows_of("--mode replace") == PEOPLE_ROWS


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_repeated_header_is_skipped(gap):
    export(PEOPLE + gap + PEOPLE + "\n(4 rows affected)\n")
    assert rows_of() == PEOPLE_ROWS * 2


def test_a_warning_about_nulls_is_not_part_of_a_value():
    warning = "Warning: Null value is eliminated by an aggregate or other SET operation.\n"
    export(PEOPLE + warning + FOOTER)
    assert rows_of() == PEOPLE_ROWS


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".50", Decimal("0.50")),
        ("-.5000", Decimal("-0.5")),
        ("1.234", Decimal("1.234")),
        ("9.9999999999999995E-8", Decimal("9.9999999999999995E-8")),
        ("1.0E+300", 1e300),
        ("0x00FF", b"\0\xff"),
        ("0x", b""),
        ("00123", "00123"),
        ("1,200,300", "1,200,300"),
        ("", ""),
        ("null", "null"),
        ('"6" nail', '"6" nail'),
        ("  lead", "  lead"),
        ("0001-01-01", date(1, 1, 1)),
        ("05:06:07.0000000", time(5, 6, 7)),
        ("2001-02-03 04:05:06.007", datetime(2001, 2, 3, 4, 5, 6, 7000)),
        ("9999-12-31 23:59:59.0000000", datetime(9999, 12, 31, 23, 59, 59)),
        ("2001-02-03 09:05:06.0000000 +07:00", datetime(2001, 2, 3, 2, 5, 6, tzinfo=UTC)),
    ],
)
def test_values(text, value):
    export(result("id#v", f"1#{text}", "2#NULL"))
    assert rows_of() == [(1, value), (2, None)]


def test_empty_text_among_digits_does_not_become_null():
    export(result("id#v", "1#7", "2#", "3#NULL"))
    assert rows_of() == [(1, "7"), (2, ""), (3, None)]


def test_given_types_read_the_same_spellings():
    export(result("d#b#bit", ".50#0x00FF#1"))
    options = "--type 'd=decimal(4,2)' --type b=binary --type bit=boolean"
    assert rows_of(options) == [(Decimal("0.50"), b"\0\xff", True)]


def test_bytes_survive_a_stop_in_csv():
    export(result("id#b", "1#0x00FF"))
    wherry("copy in.txt out.csv --in-format sqlcmd")
    wherry("copy out.csv out.arrow --type b=binary")
    assert load("out.arrow")["b"].to_pylist() == [b"\0\xff"]


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [("", "7", ["column_1"]), ("#a#a", "7#8#9", ["column_1", "a", "a_2"])],
)
def test_blank_and_repeated_names(header, row, names):
    export(result(header, row))
    assert rows_of() == [tuple(map(int, row.split("#")))]
    assert load("out.arrow").column_names == names


def test_one_column_keeps_empty_text_and_separators():
    export(result("name", "a#b", "", "NULL", "----", "c", ""))
    assert rows_of() == [("a#b",), ("",), (None,), ("----",), ("c",), ("",)]


def test_no_rows():
    export(result("id#name"))
    assert wherry("copy in.txt - --in-format sqlcmd").out == "id,name\n"


@pytest.mark.parametrize(
    "footer",
    [
        "({} rows affected)",
        "({} row(s) affected)",
        "({} Zeilen betroffen)",
        "({} lignes affectées)",
        "(затронуто строк: {})",
        "({} 行受影响)",
        "({} 行処理されました)",
        "({}개 행이 영향을 받음)",
    ],
)
def test_the_count_of_rows_is_checked_in_any_language(footer):
    export(f"{PEOPLE}\n{footer.format(3)}\n")
    assert "3" in fatal()
    export(f"{PEOPLE}\n{footer.format(2)}\n")
    assert rows_of() == PEOPLE_ROWS


def test_blank_lines_after_the_count():
    export(PEOPLE + FOOTER + "\n  \n")
    assert rows_of() == PEOPLE_ROWS


def test_a_missing_count_gets_a_note():
    export(PEOPLE)
    assert "without a count" in wherry(COPY).err
    assert rows_of("--mode replace") == PEOPLE_ROWS


def test_limit_does_not_trip_the_count():
    export(PEOPLE + FOOTER)
    assert rows_of("--limit 1") == PEOPLE_ROWS[:1]


@pytest.mark.parametrize("end", ["\r\n", "\n"])
@pytest.mark.parametrize(
    "rows",
    [
        [(1, "a\nb\n\nc", 5), (2, "\n", 6)],
        [(1, "a", "x\ny"), (2, "b", "z\n\n"), (3, "c", "\nend")],
        [("x\ny", "a", 1), ("\nz", "b", 2), ("p\nq\nr", "c", 3)],
        [(1, "a", "text\n\n(see note 1)"), (2, "b", "c")],
        [(1, "text\n\n(page 2)\nmore", 5), (2, "b", 6)],
        [(1, "a", "x\nMsg me at noon"), (2, "b", "c")],
    ],
)
def test_line_breaks_in_values(rows, end):
    export(result("a#b#c", *("#".join(map(str, row)) for row in rows)), end=end)
    wanted = [tuple(v.replace("\n", end) if isinstance(v, str) else v for v in row) for row in rows]
    assert rows_of() == wanted


def test_a_bare_line_feed_in_a_crlf_file_is_never_in_doubt():
    write("in.txt", "a#b\r\n-#-\r\np#q\nr\r\ns\nt#u\r\n\r\n(2 rows affected)\r\n")
    assert rows_of() == [("p", "q\nr"), ("s\nt", "u")]


def test_a_line_that_may_belong_to_either_row_makes_both_bad():
    export(result("a#b", "k#l", "p#q\nstray", "r#s", "t#u"))
    assert "line 4" in refused(COPY)
    assert rows_of("--rejects bad.csv") == [("k", "l"), ("t", "u")]
    assert csv_columns("bad.csv")["position"] == ["4", "6"]


def test_a_row_with_too_many_fields_is_a_bad_row():
    export(result("id#name", "1#a", "2#C# dev", "3#c"))
    assert "line 4" in refused(COPY)
    assert rows_of("--rejects bad.csv") == [(1, "a"), (3, "c")]
    assert csv_columns("bad.csv")["record"] == ["2#C# dev"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ERROR, "Divide by zero"),
        (ERROR + PEOPLE + FOOTER, "Divide by zero"),
        (PEOPLE + ERROR, "Divide by zero"),
        (PEOPLE + FOOTER + ERROR, "Divide by zero"),
        (PEOPLE + "3#x\n" * 80_000 + ERROR, "Divide by zero"),
        (PEOPLE + "Meldung 8134, Ebene 16, Status 1, Server DB1, Zeile 1\nDivision\n", "Division"),
        (
            PEOPLE + "消息 8134，级别 16，状态 1，服务器 DB1，第 1 行\n遇到以零作除数错误。\n",
            "8134",
        ),
        (PEOPLE + "Sqlcmd: Error: Connection failure.\n", "Connection failure"),
        (PEOPLE + "\n(1 row affected)\n", "2 rows"),
        (PEOPLE + FOOTER + result("x#y", "1#2"), "one result"),
        (PEOPLE + "x#y\n-#-\n1#2\n", "one result"),
        (PEOPLE + "\nx\n-\n1\n", "one result"),
        (PEOPLE + "3#Al", "cut off"),
        (PEOPLE + "\n(2 rows aff", "cut off"),
        ("", "in.txt"),
    ],
    ids=range(15),
)
def test_what_fails_the_run_even_with_rejects(text, said):
    export(text)
    assert said in fatal()


def test_values_that_look_cut_are_counted():
    values = ["x" * 256, "é" * 256, "x" * 255, "x" * 257, "é" * 128]
    export(result("id#memo", *(f"1#{value}" for value in values)))
    note = wherry(COPY).err
    assert all(word in note for word in ["memo", "2 values", "256", "-y"])
    assert load("out.arrow")["memo"].to_pylist() == values


def test_many_blocks_with_a_late_type_and_a_late_reject():
    rng = random.Random(1)
    texts = ["", "é日🧭", "a\nb", "\n\n", "x" * 200, "7\n8"]
    rows = [(i, rng.choice(texts), str(i), rng.choice(texts)) for i in range(12_000)]
    rows.append((0, "", "late", ""))
    text = result("id#a#n#b", *("#".join(map(str, row)) for row in rows), "1#2#3#4#5")
    export(text, end="\n")
    assert_same_list(rows_of(f"--rejects bad.csv {SMALL_SPLITS}"), rows)
    assert csv_columns("bad.csv")["position"] == [str(text.count("\n") - 2)]


def test_standard_input_and_what_was_detected():
    data = (PEOPLE + FOOTER).encode("utf-16le")
    assert wherry("copy - - --in-format sqlcmd", stdin=data).out == "id,name\n1,Zoë 🧭\n2,\n"
    assert "UTF-16LE" in "".join(wherry("head - --in-format sqlcmd", stdin=data))


def test_two_halves_of_a_character_in_two_rows():
    write("halves.txt", b"a\n-\nx\xdf\n\x8ay\n\n(2 rows affected)\n")
    assert "--in-encoding" in refused("copy halves.txt out.arrow --in-format sqlcmd")

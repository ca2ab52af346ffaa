"""Workbooks that wherry writes or changes, as openpyxl and calamine read them."""

import zipfile
from datetime import UTC, date, datetime, time
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from support import (
    SMALL_SPLITS,
    assert_same_list,
    csv_columns,
    decimals,
    files,
    refused,
    save,
    snapshot,
    sql_script,
    wherry,
    write,
)
from workbooks import (
    SHEET,
    assert_valid,
    calamine_rows,
    columns_in,
    make_book,
    parts_of,
    sheet_columns,
    sheet_rows,
)

DAY = date(2023, 3, 15)
MIDNIGHT = datetime(2023, 3, 15)
OLD = [["id", "name"], [1, "ash"]]
NEW = {"id": [2], "name": ["birch"]}
MOST_ROWS = 1_048_576


def put(columns, target="out.xlsx", options=""):
    save("in.arrow", columns)
    notes = wherry(f"copy in.arrow '{target}' {options}").err
    assert_valid(target.partition("#")[0])
    return notes


def cells(values, options=""):
    put({"v": values}, options=options)
    return openpyxl.load_workbook("out.xlsx").active["A"][1:]


def sheet_names(name="out.xlsx"):
    return CalamineWorkbook.from_path(name).sheet_names


def test_cells_have_real_types():
    row = {
        "int": -7,
        "double": 0.1 + 0.2,
        "decimal": decimals("19.90")[0],
        "boolean": True,
        "date": DAY,
        "timestamp": datetime(2030, 1, 5, 23, 59, 59, 999_000),
        "time": time(13, 5, 59),
        "text": "007",
    }
    put({name: [value, None, value] for name, value in row.items()})
    wanted = row | {"decimal": 19.9}
    assert calamine_rows("out.xlsx")[1::2] == [list(wanted.values())] * 2
    values = list((wanted | {"date": MIDNIGHT}).values())
    assert sheet_rows("out.xlsx", "Sheet1") == [list(row), values, [None] * len(row), values]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert "".join(cell.data_type for cell in sheet[2]) == "nnnbddds"
    assert sheet["C2"].number_format == "0.00"


def test_text_from_csv_is_typed():
    wherry("copy - out.xlsx", stdin="n,zip,day\n1.5,00123,2023-03-15\n")
    assert sheet_columns("out.xlsx") == {"n": [1.5], "zip": ["00123"], "day": [MIDNIGHT]}


def test_text_is_never_a_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "{=A1}", "#N/A", "'quoted", "TRUE", "1e5"]
    assert [(cell.data_type, cell.value) for cell in cells(texts)] == [("s", t) for t in texts]
    put({"=1+1": [1]}, "names.xlsx")
    assert openpyxl.load_workbook("names.xlsx").active["A1"].data_type == "s"


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ([10**15 - 1, 10**15 + 1, -(2**63)], [10**15 - 1, str(10**15 + 1), str(-(2**63))]),
        (
            decimals("1234567890123.45", "12345678901234.56"),
            [1234567890123.45, "12345678901234.56"],
        ),
        (pa.array(decimals("1.5", "1e-20"), pa.decimal128(38, 20)), [1.5, 1e-20]),
        ([float("nan"), float("-inf"), 1e300, 5e-324], ["NaN", "-Infinity", 1e300, "5e-324"]),
        ([date(1900, 2, 28), date(1900, 3, 1)], ["1900-02-28", datetime(1900, 3, 1)]),
        ([date(1, 1, 1), date(9999, 12, 31)], ["0001-01-01", datetime(9999, 12, 31)]),
        (pa.array([2_932_897], pa.date32()), ["+10000-01-01"]),
        ([MIDNIGHT.replace(microsecond=1)], ["2023-03-15 00:00:00.000001"]),
        (pa.array([MIDNIGHT], pa.timestamp("ns")), [MIDNIGHT]),
        ([time(0), time(0, 0, 0, 1)], [time(0), "00:00:00.000001"]),
        ([b"\0\xff"], ["\\x00ff"]),
        ([{"a": [1]}], ['{"a":[1]}']),
    ],
    ids=range(12),
)
def test_what_a_cell_would_change_is_text(values, wanted):
    assert [cell.value for cell in cells(values)] == wanted


def test_a_time_with_a_zone_shows_the_clock():
    instants = [MIDNIGHT.replace(tzinfo=UTC)]
    assert cells(instants, "--timezone Asia/Tokyo")[0].value == MIDNIGHT.replace(hour=9)


def test_awkward_text():
    texts = [" a ", "\t", "a\r\nb\rc\n", "<&>\"']]>", "🧭𠮷é", "\0\x01\x1f\x7f\x85", "\ufffe\uffff"]
    texts += ["_x000D_", "_x005F_", "_x0041_x0042_", "_x0041\x01", "a_b", "\ufeff", "x" * 32_767]
    put({"v": texts})
    assert columns_in("out.xlsx")["v"] == texts
    assert sheet_columns("out.xlsx")["v"] == texts
    assert calamine_rows("out.xlsx")[1:6] == [[text] for text in texts[:5]]


@pytest.mark.parametrize("long", ["x" * 32_768, "🧭" * 16_384, b"x" * 16_384], ids=range(3))
def test_text_too_long_for_a_cell_is_a_bad_row(long):
    save("in.arrow", {"id": [1, 2], "v": [long, long[:1]]})
    assert "32,767" in wherry("copy in.arrow out.xlsx", status=1).err
    assert files() == ["in.arrow"]
    wherry("copy in.arrow out.xlsx --rejects bad.csv")
    assert (sheet_columns("out.xlsx")["id"], csv_columns("bad.csv")["column"]) == ([2], ["v"])


def test_too_many_columns_are_refused():
    write("in.csv", ",".join(f"c{i}" for i in range(16_385)))
    assert "16,384" in refused("copy in.csv out.xlsx")


@pytest.mark.parametrize(
    ("header", "rows"), [("false", [[2, "birch"]]), ("A,B", [["A", "B"], [2, "birch"]])]
)
def test_header_off_or_given(header, rows):
    for mode in ["create", "append"]:
        put(NEW, options=f"--out-header {header} --mode {mode}")
    assert sheet_rows("out.xlsx") == [*rows, rows[-1]]


def test_standard_output():
    with open("out.xlsx", "wb") as file:
        wherry("copy - - --out-format xlsx", stdin="a\n1\n", stdout=file)
    assert_valid("out.xlsx")
    assert sheet_columns("out.xlsx") == {"a": [1]}


def test_rows_past_the_limit_go_on_in_another_sheet():
    save("in.arrow", {"n": pa.array(range(MOST_ROWS + 1))})
    wherry("copy in.arrow out.xlsx#Orders")
    with zipfile.ZipFile("out.xlsx") as archive:
        first = archive.read(SHEET)
    assert first.count(b"</row>") == MOST_ROWS
    assert first.rpartition(b"<v>")[2].startswith(b"%d<" % (MOST_ROWS - 2))
    assert calamine_rows("out.xlsx", "Orders (cont. 2)") == [["n"], [MOST_ROWS - 1], [MOST_ROWS]]


def test_append_and_replace_take_continued_sheets_as_one():
    make_book("out.xlsx", **{"T": OLD, "T (cont. 2)": OLD, "Other": OLD})
    assert "T (cont. 2)" in wherry("copy out.xlsx#T -").err
    put(NEW, "out.xlsx#T", "--mode append")
    assert [len(sheet_rows("out.xlsx", name)) for name in sheet_names()] == [2, 3, 2]
    put(NEW, "out.xlsx#T", "--mode replace")
    put(NEW, "out.xlsx#T", "--mode append")
    assert [len(sheet_rows("out.xlsx", name)) for name in sheet_names()] == [3, 0, 2]


def test_a_table_does_not_take_the_continuation_of_one_with_a_like_name():
    make_book("out.xlsx", **{"Customer orders of 2029": OLD, "Customer orders of  (cont. 2)": OLD})
    for mode in ["create", "replace"]:
        put(NEW, "out.xlsx#Customer orders of 2030", f"--mode {mode}")
    assert sheet_rows("out.xlsx", "Customer orders of  (cont. 2)") == OLD


@pytest.mark.parametrize("name", ["R&D <1>", 'a "b"', "名" * 31, "a, b"])
def test_awkward_sheet_names(name):
    put(NEW, f"out.xlsx#{name}")
    assert sheet_names() == openpyxl.load_workbook("out.xlsx").sheetnames == [name]


@pytest.mark.parametrize("name", ["a/b", "a:b", "x" * 32, "'a", "History"])
def test_names_that_excel_forbids_are_refused(name):
    assert "sheet" in refused(f'copy - "out.xlsx#{name}"', stdin="a\n1\n")
    assert files() == []


@pytest.mark.parametrize("name", ["out.xls", "out.xlsm"])
def test_only_xlsx_is_written(name):
    assert "xlsx" in refused(f"copy - {name}", stdin="a\n1\n")
    assert files() == []


def test_several_tables_into_one_workbook():
    sql_script("in.db", "CREATE TABLE a AS SELECT 1 x; CREATE TABLE b AS SELECT 'y' y")
    for mode, copies in [("create", 1), ("append", 2), ("replace", 1)]:
        wherry(f"copy in.db#* out.xlsx --mode {mode}")
        assert_valid("out.xlsx")
        stored = {name: sheet_columns("out.xlsx", name) for name in sheet_names()}
        assert stored == {"a": {"x": [1] * copies}, "b": {"y": ["y"] * copies}}


def test_rejects_in_the_same_workbook():
    command = "copy - out.xlsx#good --type n=int64 --rejects out.xlsx#bad"
    assert "--rejects" in wherry(command, stdin="n\n1\nx\n", status=2).err
    assert files() == []


def test_a_workbook_into_another():
    make_book(A=OLD, B=[["day"], [DAY]])
    wherry("copy in.xlsx#* out.xlsx")
    assert [calamine_rows("out.xlsx", name) for name in "AB"] == [OLD, [["day"], [DAY]]]


@pytest.mark.parametrize("mode", ["create", "append", "replace"])
def test_of_several_sheets_one_must_be_named(mode):
    make_book("out.xlsx", A=OLD, Sheet1=OLD)
    before = snapshot()
    assert "#" in refused(f"copy - out.xlsx --mode {mode}", stdin="id,name\n2,birch\n")
    assert snapshot() == before


@pytest.mark.parametrize("mode", ["append", "replace"])
@pytest.mark.parametrize("target", ["out.xlsx", "out.xlsx#trees"])
def test_the_only_filled_sheet_is_the_target(target, mode):
    make_book("out.xlsx", Blank=[], Trees=OLD)
    put(NEW, target, f"--mode {mode}")
    assert sheet_names() == ["Blank", "Trees"]
    assert sheet_columns("out.xlsx", "Trees")["id"] == {"append": [1, 2], "replace": [2]}[mode]


def make_report(from_1904=False):
    """Everything on the sheet `Data` that is text says `secret`."""
    with xlsxwriter.Workbook("out.xlsx", {"date_1904": from_1904}) as book:
        summary, data = book.add_worksheet("Summary"), book.add_worksheet("Data")
        day = book.add_format({"num_format": "dd.mm.yyyy", "bold": True})
        summary.write_row("A1", ["kept", "=SUM(Data!A:A)"])
        summary.write("C1", DAY, day)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$A$2:$A$3"})
        summary.insert_chart("E1", chart)
        book.define_name("Ids", "=Data!$A:$A")
        data.add_table("A1:C3", {"columns": [{"header": name} for name in ("id", "name", "day")]})
        data.write_row("A2", [1, "secret text"])
        data.write_formula("A3", "=A2+1", None, 2)
        data.write_url("B3", "mailto:secret@example.com")
        data.write_column("C2", [DAY, DAY], day)
        data.write_comment("B2", "secret comment")
        data.freeze_panes(1, 0)


def assert_summary_stays():
    book = openpyxl.load_workbook("out.xlsx")
    assert [cell.value for cell in book["Summary"][1]] == ["kept", "=SUM(Data!A:A)", MIDNIGHT]
    assert book["Summary"]["C1"].font.bold
    assert "Ids" in book.defined_names
    assert "xl/charts/chart1.xml" in parts_of("out.xlsx")


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize(
    ("sheet", "mode", "rows"), [("Data", "append", 4), ("Data", "replace", 2), ("New", "create", 2)]
)
def test_the_rest_of_a_workbook_stays(sheet, mode, rows, from_1904):
    make_report(from_1904)
    put({"id": [3], "name": ["cedar"], "day": [DAY]}, f"out.xlsx#{sheet}", f"--mode {mode}")
    assert_summary_stays()
    assert sheet_rows("out.xlsx", sheet)[rows - 1 :] == [[3, "cedar", MIDNIGHT]]
    assert calamine_rows("out.xlsx", sheet)[rows - 1 :] == [[3, "cedar", DAY]]
    streamed = openpyxl.load_workbook("out.xlsx", read_only=True)
    assert len(list(streamed[sheet].rows)) == rows
    streamed.close()


def test_append_keeps_formulas_and_formatting():
    make_report()
    put({"id": [3]}, "out.xlsx#Data", "--mode append")
    sheet = openpyxl.load_workbook("out.xlsx")["Data"]
    assert (sheet["A3"].value, sheet["C2"].font.bold, sheet.freeze_panes) == ("=A2+1", True, "A2")
    assert sheet["B2"].comment.text == "secret comment"


def test_replace_leaves_none_of_the_old_text_in_the_file():
    make_report()
    put(NEW, "out.xlsx#Data", "--mode replace")
    assert [part for part, content in parts_of("out.xlsx").items() if b"secret" in content] == []


def test_replace_leaves_no_table_without_a_sheet():
    make_report()
    put(NEW, "out.xlsx#Data", "--mode replace")
    assert [part for part in parts_of("out.xlsx") if "tables/" in part] == []


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_a_workbook_from_openpyxl(mode):
    book = openpyxl.Workbook()
    for sheet in [book.active, book.create_sheet("Other")]:
        for row in OLD:
            sheet.append(row)
    book.calculation.fullCalcOnLoad = False
    book.save("out.xlsx")
    put(NEW, "out.xlsx#Sheet", f"--mode {mode}")
    assert sheet_rows("out.xlsx")[-1] == [2, "birch"]
    assert sheet_rows("out.xlsx", "Other") == OLD
    assert openpyxl.load_workbook("out.xlsx").calculation.fullCalcOnLoad


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ([["Trees"], [], *[[None, *row] for row in OLD]], "B5"),
        ([*OLD, *[[("", "0.0")]] * 3], "A3"),
        (OLD[:1], "A2"),
        ([], "A2"),
    ],
    ids=["title and margin", "formatted rows below", "only a header", "empty"],
)
def test_append_goes_right_below_the_table(rows, place):
    make_book("out.xlsx", S=rows)
    put(NEW, "out.xlsx#S", "--mode append")
    cell = openpyxl.load_workbook("out.xlsx")["S"][place]
    assert (cell.value, cell.offset(column=1).value) == (2, "birch")


def test_create_keeps_the_title_of_a_sheet_that_has_no_rows():
    make_book("out.xlsx", S=[["Trees"], [], OLD[0]], Other=OLD)
    save("in.arrow", NEW)
    wherry("copy in.arrow out.xlsx#S", status=(0, 1))
    assert sheet_rows("out.xlsx")[0][0] == "Trees"


def test_append_is_not_bound_to_the_types_of_the_rows_above():
    make_book("out.xlsx", S=[["n", "later"], [1]])
    wherry("copy - out.xlsx --mode append", stdin="n,later\n2.5,7\n")
    assert sheet_columns("out.xlsx") == {"n": [1, 2.5], "later": [None, 7]}


def test_append_to_a_long_sheet():
    columns = {"n": list(range(20_000))}
    save("in.arrow", columns)
    for _ in range(2):
        wherry(f"copy in.arrow out.xlsx --mode append {SMALL_SPLITS}")
    assert_same_list([n for (n,) in calamine_rows("out.xlsx")[1:]], columns["n"] * 2)


@pytest.mark.parametrize("mode", ["create", "append"])
def test_a_damaged_workbook_is_not_overwritten(mode):
    make_book("out.xlsx", S=OLD)
    write("out.xlsx", Path("out.xlsx").read_bytes()[:-30])
    before = snapshot()
    assert "out.xlsx" in refused(f"copy - out.xlsx#New --mode {mode}", stdin="a\n1\n")
    assert snapshot() == before

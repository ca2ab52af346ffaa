"""Makes workbooks, reads them with other people's libraries, and checks their structure."""

import posixpath
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import xlsxwriter
from openpyxl.utils.cell import coordinate_to_tuple
from python_calamine import CalamineWorkbook
from support import by_column, load, wherry

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
SHEET = "xl/worksheets/sheet1.xml"
ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
FIRST_CUSTOM_FORMAT = 164


def make_book(name="in.xlsx", options=None, **sheets):
    """By xlsxwriter. A cell is a value, None for a gap, or a value and its number format."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    options = {"default_date_format": "yyyy-mm-dd", "in_memory": True} | (options or {})
    with xlsxwriter.Workbook(name, options) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write(y, x, cell[0], book.add_format({"num_format": cell[1]}))
                    elif cell is not None:
                        sheet.write(y, x, cell)


def parts_of(name):
    with zipfile.ZipFile(name) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def pack(parts, name="in.xlsx", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for member, content in parts.items():
            archive.writestr(member, content)


def links(*targets):
    items = "".join(
        f'<Relationship Id="rId{i}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for i, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{items}</Relationships>'


def xml_parts(rows, strings="", settings=""):
    """A workbook of one sheet, `S`, from the XML of its rows. Style 1 is a date."""
    return {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types"/>',
        "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">{settings}'
        '<sheets><sheet name="S" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": links(
            ("worksheet", "worksheets/sheet1.xml"),
            ("sharedStrings", "sharedStrings.xml"),
            ("styles", "styles.xml"),
        ),
        "xl/styles.xml": f'<styleSheet xmlns="{MAIN}">'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
        "xl/sharedStrings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
        SHEET: f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>',
    }


def xml_row(*values):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return '<c s="0"/>' if value is None else f"<c><v>{value}</v></c>"

    return f"<row>{''.join(map(cell, values))}</row>"


def table_in(source="in.xlsx", options=""):
    """The table that wherry reads, and its notes."""
    Path("typed.arrow").unlink(missing_ok=True)
    notes = wherry(f"copy {source} typed.arrow {options}").err
    return load("typed.arrow"), notes


def columns_in(source="in.xlsx", options=""):
    return table_in(source, options)[0].to_pydict()


def unescaped(value):
    """openpyxl leaves `_x000D_` as it is."""
    if not isinstance(value, str):
        return value
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)


def sheet_rows(name, sheet=None):
    book = openpyxl.load_workbook(name)
    rows = (book[sheet] if sheet else book.worksheets[0]).iter_rows(values_only=True)
    return [[unescaped(value) for value in row] for row in rows]


def sheet_columns(name, sheet=None):
    names, *rows = sheet_rows(name, sheet)
    return by_column(names, rows)


def calamine_rows(name, sheet=None):
    book = CalamineWorkbook.from_path(str(name))
    return book.get_sheet_by_name(sheet or book.sheet_names[0]).to_python(skip_empty_area=False)


def local(element):
    return element.tag.rpartition("}")[2]


def assert_in_order(parent, order):
    names = [local(child) for child in parent if local(child) in order.split()]
    assert names == sorted(names, key=order.split().index)


def assert_valid(name):
    """The rules of Office Open XML for whose breach Excel offers to repair a file."""
    with zipfile.ZipFile(name) as archive:
        assert archive.testzip() is None
        assert len({member.lower() for member in archive.namelist()}) == len(archive.namelist())
    parts = parts_of(name)
    xml = {p: ElementTree.fromstring(parts[p]) for p in parts if p.endswith((".xml", ".rels"))}
    assert_valid_package(parts, xml)

    book, styles = xml["xl/workbook.xml"], xml["xl/styles.xml"]
    assert_in_order(book, "fileVersion workbookPr bookViews sheets definedNames calcPr extLst")
    tabs = book.findall("{*}sheets/*")
    for key in ["name", "sheetId", f"{{{LINKS}}}id"]:
        assert len({tab.get(key).lower() for tab in tabs}) == len(tabs)

    assert_in_order(styles, "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs")
    assert all(int(group.get("count", len(group))) == len(group) for group in styles)
    formats = [int(each.get("numFmtId")) for each in styles.findall("{*}numFmts/*")]
    used = [int(each.get("numFmtId")) for each in styles.findall("{*}cellXfs/*")]
    assert len(set(formats)) == len(formats)
    assert all(number < FIRST_CUSTOM_FORMAT or number in formats for number in used)

    strings = len(xml.get("xl/sharedStrings.xml", []))
    for root in xml.values():
        if local(root) == "worksheet":
            assert_valid_sheet(root, len(used), strings)


def assert_valid_package(parts, xml):
    types = xml["[Content_Types].xml"]
    overrides = [each.get("PartName")[1:] for each in types.findall("{*}Override")]
    defaults = [each.get("Extension") for each in types.findall("{*}Default")]
    assert len(set(overrides)) == len(overrides)
    assert set(overrides) <= set(parts)
    assert all(part in overrides or part.rpartition(".")[2] in defaults for part in parts)

    for part, root in xml.items():
        folder, base = posixpath.split(part)
        ids = [link.get("Id") for link in xml.get(f"{folder}/_rels/{base}.rels", [])]
        assert len(set(ids)) == len(ids)
        assert {each.get(f"{{{LINKS}}}id") for each in root.iter()} <= {None, *ids}, part
        assert local(root) not in ("worksheet", "styleSheet", "sst") or part in overrides
        for link in root.findall("{*}Relationship"):
            target = posixpath.join(posixpath.dirname(folder), link.get("Target"))
            assert link.get("TargetMode") or posixpath.normpath(target).lstrip("/") in parts


def assert_valid_sheet(sheet, styles, strings):
    assert_in_order(sheet, "sheetPr dimension sheetViews sheetFormatPr cols sheetData mergeCells")
    assert all(len(widths) > 0 for widths in sheet.findall("{*}cols"))
    y = 0
    for row in sheet.find("{*}sheetData"):
        above, y, x = y, int(row.get("r", y + 1)), 0
        assert above < y <= 1_048_576
        for cell in row:
            place = coordinate_to_tuple(cell.get("r")) if cell.get("r") else (y, x + 1)
            assert (y, x) < place <= (y, 16_384)
            x = place[1]
            assert int(cell.get("s", 0)) < styles
            assert cell.get("t") != "s" or int(cell.findtext("{*}v")) < strings

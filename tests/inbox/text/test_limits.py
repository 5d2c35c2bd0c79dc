"""However a workbook is too large, it is refused within 100 MB, and before a sheet is parsed."""

import io
import json
import re
import struct
import subprocess
import sys
import zipfile
from functools import cache, partial
from itertools import repeat

import pytest
import xlsxwriter
from django.conf import settings

from inbox.text import tables
from inbox.text.cells import Faulty, UnreadableFile
from tests.support.files import as_xlsx, edited


@cache
def one_row():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["A", "B"])
        sheet.write_row(1, 0, ["x" * 30_000, 2])
    return file.getvalue()


def inserted(part, before, xml):
    return edited(one_row(), part, lambda old: old.replace(before, xml + before, 1))


def rows(xml):
    return inserted("sheet1", b"</sheetData>", xml)


def row(cells):
    return b"<row>%b</row>" % cells


def merged(ranges, more_rows=b""):
    merges = b"".join(b'<mergeCell ref="%b"/>' % each for each in ranges)
    xml = b"%b</sheetData><mergeCells>%b</mergeCells>" % (more_rows, merges)
    return edited(one_row(), "sheet1", lambda old: old.replace(b"</sheetData>", xml))


def with_parts(count):
    file = io.BytesIO(one_row())
    with zipfile.ZipFile(file, "a") as archive:
        for number in range(count):
            archive.writestr(str(number), b"")
    return file.getvalue()


def understating_its_size():
    """The styles unpack to 150 MB, and claim 100 bytes."""
    data = edited(one_row(), "styles", lambda xml: bytes(150 * 10**6))
    return data.replace(struct.pack("<I", 150 * 10**6), struct.pack("<I", 100))


def numbered(pattern, count):
    return b"".join(pattern % number for number in range(count))


def sound_list(count, tail):
    """`count` sound rows of six cells, and then `tail`."""
    cells = b"".join(b'<c r="%c1" s="0" t="s"><v>0</v></c>' % column for column in b"ABCDEF")
    return rows(row(cells) * count + tail)


def read(data):
    return tables.read(data, "utf-8", {"a", "b"}.issubset, "a and b")


ONE = b"<c><v>1</v></c>"
LONG_STRING = b'<c t="s"><v>2</v></c>'
BAD_TAILS = {
    "formulas without results": (row(b"<c><f>1</f><v/></c>") * 95_000, "100,001 filled rows"),
    "a long string in many cells": (row(LONG_STRING) * 2_000, "bytes of text"),
    "a far column": (row(b'<c r="XFE1"><v>1</v></c>'), "16,384 columns"),
    "a wide row": (row(b"<c/>" * 20_000 + ONE), "16,384 columns"),
    "gaps": (row(b'<c r="XFD1"><v>1</v></c>') * 200, "counting the gaps"),
    "nesting": (b"<a>" * 100_000, "nested XML"),
    "element names": (numbered(b"<a%d/>", 3_000), "XML names"),
    "attribute names": (numbered(b'<a b%d=""/>', 3_000), "XML names"),
    "a huge cell": (row(b"<c><v>%b</v></c>" % (b"1" * 10**6)), "one XML element"),
    "a huge comment": (b"<!--%b-->" % (b"<a/>" * 200_000), "one XML element"),
}
CASES = {
    "a million empty cells": (lambda: rows(row(b"<c/>" * 10**6)), "750,000 cells"),
    "six million empty cells": (lambda: rows(row(b"<c/>" * 6 * 10**6)), "750,000 cells"),
    "empty rows": (lambda: rows(b"<row/>" * 2_100_000), "XML elements"),
    "filled rows": (lambda: rows(row(ONE) * 110_000), "over 100,000 rows"),
    "styles": (lambda: inserted("styles", b"</cellXfs>", b"<xf/>" * 500_000), "100,000 styles"),
    "shared strings": (
        lambda: inserted("sharedStrings", b"</sst>", b"<si><t>ab</t></si>" * 410_000),
        "shared strings",
    ),
    "merged ranges": (lambda: merged(repeat(b"C1:C2", 110_000)), "merged ranges"),
    "merged cells": (lambda: merged([b"A1:XFD1048576"]), "merged cells"),
    "sheets": (lambda: inserted("workbook.xml", b"</sheets>", b"<sheet/>" * 10**5), "250 sheets"),
    "parts": (lambda: with_parts(2_000), "2,000 parts"),
    "attributes": (lambda: rows(b"<a%b/>" % numbered(b' a%d=""', 10**5)), "one XML element"),
    "a zip bomb": (lambda: rows(b" " * 2**25), "32 MiB"),
    "a zip bomb that understates its size": (understating_its_size, "damaged"),
    "a row too many": (lambda: sound_list(100_000, b""), "100,001 filled rows"),
    "CSV with no headings": (lambda: b"ab\n" * 1_700_000, "No line has"),
    "CSV with too many rows": (lambda: b"a,b\n" + b"ab\n" * 1_700_000, "over 100,000 rows"),
} | {
    f"a long list, and then {name}": (partial(sound_list, 5_000, tail), words)
    for name, (tail, words) in BAD_TAILS.items()
}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the memory cap.")
@pytest.mark.live
def test_each_file_is_refused_within_the_caps_and_before_a_sheet_is_parsed(tmp_path):
    (tmp_path / "small").write_bytes(one_row())
    for name, (make, _) in CASES.items():
        (tmp_path / name).write_bytes(make())
    files = [tmp_path / name for name in ("small", *CASES)]
    command = [sys.executable, "-m", "tests.inbox.text.capped", *files]
    run = subprocess.run(command, cwd=settings.BASE_DIR, capture_output=True, text=True, check=True)
    print(run.stdout, run.stderr)  # pytest -s shows what each cost
    reports = {each["file"]: each for each in map(json.loads, run.stdout.splitlines())}
    assert list(reports) == list(CASES)
    for name, (_, words) in CASES.items():
        assert words in reports[name]["outcome"], name
        assert set(reports[name]["parsed"]) <= {".rels", "workbook.xml", "workbook"}, name


def with_prefixes(xml):
    return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml)


def in_utf_16(xml):
    return xml.decode().replace("UTF-8", "UTF-16").encode("utf-16")


@pytest.mark.parametrize("respell", [bytes, with_prefixes, in_utf_16])
@pytest.mark.parametrize(
    "cell",
    [
        b'<c t="inlineStr"><is><t><![CDATA[<b>1]]></t></is></c>',
        b"<c><!-- <b> --><v>1</v></c>",
        b'<c><f>IF(1, B%d="x", 1)</f><v>1</v></c>',
    ],
)
def test_sound_xml_passes_the_count_however_it_is_spelled(cell, respell):
    xml = b"".join(row(cell.replace(b"%d", b"%d" % number)) for number in range(3_000))
    assert len(read(edited(rows(xml), "sheet1", respell)).rows) == 3_001


@pytest.mark.parametrize("respell", [with_prefixes, in_utf_16])
def test_the_count_sees_through_other_spellings(respell, monkeypatch):
    data = edited(rows(row(LONG_STRING) * 2_000), "sheet1", respell)
    monkeypatch.delattr("inbox.text.xlsx.sheets.records_in")
    with pytest.raises(UnreadableFile, match="bytes of text"):
        read(data)


def test_the_parser_stops_what_misleads_the_count():
    with pytest.raises(UnreadableFile, match="nested XML"):
        read(rows(b"<a>/>" * 20_000))


def test_a_declared_size_and_a_far_row_cost_nothing():
    data = rows(b'<row r="2000000000">%b</row>' % ONE)
    data = edited(data, "sheet1", lambda xml: xml.replace(b"A1:B2", b"A1:XFD1048576"))
    assert len(read(data).rows) == 2


def test_a_long_cell_is_read():
    data = rows(row(b'<c t="str"><v>%b</v></c>' % (b"x" * 40_000)))
    assert read(data).rows[1].cells == ["x" * 40_000]


def test_a_merge_does_not_multiply_a_long_text():
    first, second = read(merged([b"A2:A3"], row(ONE * 2))).rows
    assert first.cells == ["x" * 30_000, "2"]
    assert isinstance(second.cells[0], Faulty)
    assert second.cells[1] == "1"


def test_a_number_format_does_not_multiply_a_long_text():
    [only] = read(as_xlsx([1, 2], headings=["A", "B"], formats={"A2": "0" * 200})).rows
    assert isinstance(only.cells[0], Faulty)
    assert only.cells[1] == "2"

"""However a workbook is too large, refusing it takes at most 3 s of CPU time and 100 MB."""

import io
import json
import struct
import subprocess
import sys
import zipfile
from itertools import repeat

import pytest
import xlsxwriter
from django.conf import settings

from tests.support.files import edited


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
    file = io.BytesIO(one_row())
    archive = zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("bomb", "w") as bomb:
        for chunk in repeat(bytes(10**6), 150):
            bomb.write(chunk)
    return file.getvalue().replace(struct.pack("<I", 150 * 10**6), struct.pack("<I", 100))


def numbered(pattern, count):
    return b"".join(pattern % number for number in range(count))


ONE = b"<c><v>1</v></c>"
CASES = {
    "a million empty cells": (lambda: rows(row(b"<c/>" * 10**6)), "750,000 cells"),
    "six million empty cells": (lambda: rows(row(b"<c/>" * 6 * 10**6)), "750,000 cells"),
    "a wide row": (lambda: rows(row(b"<c/>" * 700_000)), "16,384 columns"),
    "empty rows": (lambda: rows(b"<row/>" * 5 * 10**6), "XML elements"),
    "filled rows": (lambda: rows(row(ONE) * 300_000), "over 100,000 rows"),
    "a row too many": (lambda: rows(row(ONE * 6) * 100_000), "100,001 filled rows"),
    "gaps": (lambda: rows(row(ONE * 3 + b'<c r="AF1"><v>1</v></c>') * 99_000), "counting the gaps"),
    "wide gaps": (lambda: rows(row(b'<c r="XFD1"><v>1</v></c>') * 50_000), "counting the gaps"),
    "styles": (lambda: inserted("styles", b"</cellXfs>", b"<xf/>" * 500_000), "100,000 styles"),
    "shared strings": (
        lambda: inserted("sharedStrings", b"</sst>", b"<si><t>ab</t></si>" * 10**6),
        "shared strings",
    ),
    "a long string in many cells": (
        lambda: rows(row(b'<c t="s"><v>2</v></c>') * 90_000),
        "characters of text",
    ),
    "a long cell": (
        lambda: rows(row(b'<c t="str"><v>%b</v></c>' % (b"x" * 40_000))),
        "characters in one cell",
    ),
    "a huge cell": (lambda: rows(row(b"<c><v>%b</v></c>" % (b"1" * 30 * 10**6))), "one XML el"),
    "a huge merged range below many rows": (
        lambda: merged([b"A1:XFD1048576"], row(ONE * 4) * 90_000),
        "merged cells",
    ),
    "merged ranges": (lambda: merged(repeat(b"C1:C2", 500_000)), "merged ranges"),
    "sheets": (lambda: inserted("workbook.xml", b"</sheets>", b"<sheet/>" * 10**5), "250 sheets"),
    "parts": (lambda: with_parts(20_000), "2,000 parts"),
    "nesting": (lambda: rows(b"<a>" * 1_900_000), "nested XML"),
    "attributes": (lambda: rows(b"<a%b/>" % numbered(b' a%d=""', 10**6)), "one XML element"),
    "names": (lambda: rows(numbered(b"<a%d/>", 10**6)), "XML names"),
    "a zip bomb": (lambda: rows(b" " * 2**25), "32 MiB"),
    "a zip bomb that understates its size": (understating_its_size, "damaged"),
    "a huge declared size": (
        lambda: edited(one_row(), "sheet1", lambda xml: xml.replace(b"A1:B2", b"A1:XFD1048576")),
        "1 rows",
    ),
    "a far row": (lambda: rows(b'<row r="2000000000">%b</row>' % ONE), "2 rows"),
    "CSV with no headings": (lambda: b"ab\n" * 1_700_000, "No line has"),
    "CSV with too many rows": (lambda: b"a,b\n" + b"ab\n" * 1_700_000, "over 100,000 rows"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the memory cap.")
def test_each_file_gets_its_answer_within_the_caps(tmp_path):
    (tmp_path / "small").write_bytes(one_row())
    for name, (make, _) in CASES.items():
        (tmp_path / name).write_bytes(make())
    files = [tmp_path / name for name in ("small", *CASES)]
    command = [sys.executable, "-m", "tests.inbox.text.capped", *files]
    run = subprocess.run(command, cwd=settings.BASE_DIR, capture_output=True, text=True, check=True)
    print(run.stdout, run.stderr)  # pytest -s shows what each cost
    said = {each["file"]: each["outcome"] for each in map(json.loads, run.stdout.splitlines())}
    assert [name for name, (_, words) in CASES.items() if words not in said.get(name, "")] == []

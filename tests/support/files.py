"""Tables, saved as CSV or xlsx."""

import csv
import io
import re
import zipfile

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

IMPORT, RECONCILE = "/admin/import-dispatches/", "/admin/reconcile/"
HEADINGS = ["srvyDrawupNo", "patno", "formCd", "patNm", "mblNo", "msgType"]


def dispatch(number, kind="SEND", form="PAIN01"):
    return [f"S-{number}", f"{number:08}", form, "홍길동", f"010-0000-{number:04}", kind]


def as_csv(*rows, headings=HEADINGS):
    text = io.StringIO()
    padded = ([*row, *[""] * (len(headings) - len(row))] for row in rows)
    csv.writer(text).writerows([headings, *padded])
    return text.getvalue().encode()


def as_xlsx(*rows, headings=HEADINGS, formats=None, then=lambda book: None):
    """`formats` has a number format for each cell's address."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (headings, *rows):
        book.active.append(row)
    for address, number_format in (formats or {}).items():
        book.active[address].number_format = number_format
    then(book)
    book.save(file)
    return file.getvalue()


def edited(workbook, part, edit):
    """The workbook, after `edit` has rewritten the XML of the part whose name holds `part`."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if part in name else old.read(name))
    return file.getvalue()


def parts_in(preview):
    """What the preview's form posts."""
    return {"part": re.findall(r'name="part" value="([^"]+)"', preview.text)}


def upload(content, **fields):
    return {"file": SimpleUploadedFile("list.csv", content), "encoding": "utf-8", **fields}

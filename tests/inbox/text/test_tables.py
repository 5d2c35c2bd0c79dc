import io
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from inbox.text import tables
from inbox.text.cells import Faulty, UnreadableFile
from tests.support.files import as_xlsx


def read(data, most_rows=None):
    return tables.read(data, "utf-8", {"a", "b"}.issubset, "a and b", most_rows)


def workbook(*rows, **options):
    return as_xlsx(*rows, headings=["A", "B"], **options)


def with_sheet_edited(data, edit):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (12345, "General", "12345"),
        (12345.0, "#,##0.00", "12345"),
        (202701050001, "0.00E+00", "202701050001"),
        (12345, "00000000", "00012345"),
        (123456, "0000", "123456"),
        (1000001234, r"000\-0000\-0000", "010-0000-1234"),
        (7, '"S-"000_ ', "S-007"),
        (date(2027, 1, 5), "mm-dd-yy", "2027-01-05"),
        (datetime(2027, 1, 5, 9, 30), "d/m/yy h:mm", "2027-01-05 09:30:00"),  # noqa: DTZ001
    ],
)
def test_a_cell_gives_the_text_that_it_stands_for(value, number_format, text):
    [row] = read(workbook([value, "x"], formats={"A2": number_format})).rows
    assert row.cells == [text, "x"]


@pytest.mark.parametrize("value", ["=1+1", "#N/A", 1234567890123456789])
def test_a_cell_whose_value_is_lost_says_so(value):
    assert isinstance(read(workbook([value, "x"])).rows[0].cells[0], Faulty)


def test_a_formula_gives_its_saved_result():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["A", "B"])
        sheet.write_formula(1, 0, '=TEXT(12,"0000")', value="S0012")
        sheet.write_formula(1, 1, "=1+1")  # saved with the result 0
    [(_, [calculated, never_calculated], _)] = read(file.getvalue()).rows
    assert calculated == "S0012"
    assert isinstance(never_calculated, Faulty)


def test_the_sheet_with_the_headings_is_read():
    table = read(workbook([1, 2], then=lambda book: book.create_sheet("Notes", 0).append(["Hi"])))
    assert ([row.cells for row in table.rows], table.other_sheets) == ([["1", "2"]], ["Notes"])


def test_a_wrong_declared_size_hides_no_row():
    data = with_sheet_edited(workbook([1, 2], [3, 4]), lambda xml: xml.replace(b"A1:B3", b"A1:A1"))
    assert len(read(data).rows) == 2


def test_a_million_empty_rows_are_passed_over():
    assert len(read(workbook([1, 2], formats={"A1048576": "0"})).rows) == 1


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: workbook([1, 2], then=lambda book: book.copy_worksheet(book.active)), "both have"),
        (lambda: workbook([1, 2])[:-200], "damaged"),
        (lambda: with_sheet_edited(workbook(), lambda xml: xml + b" " * 2**25), "unpacks to over"),
        (lambda: workbook(formats={f"XFD{line}": "0" for line in range(2, 200)}), "spans over"),
        (lambda: tables.XLS_START + b"\0" * 99, "old xls"),
        (lambda: b"a,b\n1,2\nb,a\n4,3\n", "Line 3 has other headings than line 1"),
        (lambda: b"a,b\n" + b"1,2\n" * 6, "over 5 rows"),
    ],
)
def test_what_cannot_be_read_names_its_cause(make, named):
    with pytest.raises(UnreadableFile, match=named):
        read(make(), most_rows=5)


def test_it_tells_whether_rows_are_hidden():
    plain = workbook(["1", "2"])
    hidden = with_sheet_edited(
        plain, lambda xml: xml.replace(b'<row r="2"', b'<row hidden="1" r="2"')
    )
    assert [read(each).has_hidden_rows for each in (plain, hidden)] == [False, True]

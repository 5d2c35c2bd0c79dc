"""A list of rows as a file. It holds no personal data, and no cell that a spreadsheet would run."""

import csv
import io
import logging
from collections.abc import Iterator, Sequence

from django.db import DatabaseError
from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from xlsxwriter import Workbook

from inbox.console import wording
from inbox.console.feed import Feed
from inbox.models import Message
from inbox.models.message import MessageQuerySet
from inbox.text.cells import defused

logger = logging.getLogger(__name__)

BATCH = 1000
MOST_XLSX_ROWS = 50_000  # it is made in memory, so that no identifier is written to a disk


def as_csv(feed: Feed, rows: MessageQuerySet) -> StreamingHttpResponse:
    def chunks() -> Iterator[str]:
        yield "\ufeff" + _lines([_headings(feed)])  # without the mark, Excel misreads UTF-8
        try:
            for batch in _batches(rows):
                yield _lines([list(map(defused, _cells(row))) for row in batch])
        except DatabaseError:  # its status has gone out, and the file would look whole
            logger.exception("An export broke off")
            yield _lines([["The export broke off here. Please export again."]])

    return StreamingHttpResponse(
        chunks(),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="survey-inbox.csv"'},
    )


def as_xlsx(feed: Feed, rows: MessageQuerySet) -> FileResponse:
    """With text cells. From CSV, a spreadsheet reads 00012345 and 1E5 as numbers."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        sheet, text = workbook.add_worksheet(), workbook.add_format({"num_format": "@"})
        for line, cells in enumerate(_with_outcomes(feed, rows)):
            for column, cell in enumerate(cells):
                if isinstance(cell, int):
                    sheet.write_number(line, column, cell)
                else:
                    sheet.write_string(line, column, cell, text)
        sheet.freeze_panes(1, 0)
        sheet.autofit()
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="survey-inbox.xlsx")


def _with_outcomes(feed: Feed, rows: MessageQuerySet) -> Iterator[Sequence[str | int]]:
    yield [*_headings(feed), "outcome"]
    for batch in _batches(rows):
        aftermaths = wording.aftermaths(batch)
        for row in batch:
            yield [*_cells(row), ": ".join(filter(None, aftermaths.get(row.pk, ())))]


def _batches(rows: MessageQuerySet) -> Iterator[list[Message]]:
    rows, after = rows.defer("payload").order_by("id"), 0
    while batch := list(rows.filter(id__gt=after)[:BATCH]):
        yield batch
        after = batch[-1].pk


def _headings(feed: Feed) -> list[str]:
    identifiers = [feed.subject_noun, feed.message_id_heading]
    return ["id", "received", "status", "what", *identifiers, "attempts", "cause"]


def _cells(row: Message) -> list[str | int]:
    return [
        row.pk,
        f"{timezone.localtime(row.received_at):%Y-%m-%d %H:%M:%S}",
        wording.state(row),
        wording.describe(row),
        *wording.identifiers(row),
        row.attempts,
        row.cause,
    ]


def _lines(records: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(records)
    return text.getvalue()

"""A list of rows as CSV. It holds no personal data, and no cell that a spreadsheet would run."""

import csv
import io
from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils import timezone

from inbox.console import wording
from inbox.console.feed import Feed
from inbox.models import Message
from inbox.models.message import MessageQuerySet

FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")
BATCH = 1000


def as_csv(feed: Feed, rows: MessageQuerySet) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        _chunks(feed, rows.defer("payload").order_by("id")),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="survey-inbox.csv"'},
    )


def _chunks(feed: Feed, rows: MessageQuerySet) -> Iterator[str]:
    identifiers = [feed.subject_noun, feed.message_id_heading]
    headings = ["id", "received", "status", "what", *identifiers, "attempts", "cause"]
    yield "\ufeff" + _lines([headings])  # without the mark, Excel misreads UTF-8
    after = 0
    while batch := list(rows.filter(id__gt=after)[:BATCH]):
        yield _lines([_cells(row) for row in batch])
        after = batch[-1].pk


def _cells(row: Message) -> list[str]:
    cells = [
        str(row.pk),
        f"{timezone.localtime(row.received_at):%Y-%m-%d %H:%M:%S}",
        wording.state(row),
        wording.describe(row),
        *wording.identifiers(row),
        str(row.attempts),
        row.cause,
    ]
    return [f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell for cell in cells]


def _lines(records: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(records)
    return text.getvalue()

"""A list of rows as a file. It holds no personal data, and no cell that a spreadsheet would run."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils import timezone

from inbox.console import downloads, wording
from inbox.console.feed import Feed
from inbox.models import Message
from inbox.models.message import MessageQuerySet
from inbox.text import writing

BATCH = 1000


def as_csv(feed: Feed, rows: MessageQuerySet) -> StreamingHttpResponse:
    batches = (map(_cells, batch) for batch in _batches(rows))
    return downloads.stream_file("survey-inbox.csv", writing.as_csv(_headings(feed), batches))


def as_xlsx(feed: Feed, rows: MessageQuerySet) -> StreamingHttpResponse:
    headings, batches = [*_headings(feed), "outcome"], map(_with_outcomes, _batches(rows))
    return downloads.stream_file("survey-inbox.xlsx", writing.as_xlsx("Sheet1", headings, batches))


def _with_outcomes(batch: list[Message]) -> Iterator[writing.Row]:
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

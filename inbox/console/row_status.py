"""The state and the note that lists and timelines show for a row."""

from collections.abc import Sequence

from inbox.console import wording
from inbox.models import Message
from inbox.topics import Aftermath


def of_each(rows: Sequence[Message]) -> dict[int, Aftermath]:
    """By id. The rows come from `wording.explainable`."""
    aftermaths = wording.aftermaths(rows)
    return {
        row.pk: aftermaths.get(row.pk) or Aftermath(wording.state(row), wording.explain(row))
        for row in rows
    }

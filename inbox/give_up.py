"""Ending open messages that will not end by themselves."""

from collections.abc import Iterator

from inbox import ledger
from inbox.models.message import MessageQuerySet


def give_up(chosen: MessageQuerySet) -> Iterator[int]:
    """Give up on one subject's rows per transaction, and yield the ids of the open rows."""
    for (topic, subject), ids in chosen.open().ids_by_subject().items():
        yield from ledger.give_up(topic, subject, ids)

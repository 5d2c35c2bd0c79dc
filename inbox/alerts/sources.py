"""Where alerts come from. An app adds its source in its `ready()`."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from inbox.alerts import technical
from inbox.alerts.channels import Channel
from inbox.alerts.sender import Batch


class Source(NamedTuple):
    channels: Callable[[], list[Channel]]
    due: Callable[[], Iterable[Batch]]
    errands: Sequence[Callable[[], object]] = ()  # quick work that may call for new alerts


SOURCES = [Source(technical.all_channels, technical.due)]


def all_channels() -> list[Channel]:
    """List the channels of all sources, with each URL once."""
    return list(dict.fromkeys(channel for source in SOURCES for channel in source.channels()))

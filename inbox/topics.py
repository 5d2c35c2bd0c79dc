"""What the ledger knows of a feed. To add one, register a Topic in your app's `ready()`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from inbox.models import Box

Reference = dict[str, str]


@dataclass(frozen=True, slots=True)
class Envelope:
    """A message, as its sender hands it in and as its handler gets it back."""

    topic: str
    subject: str
    payload: bytes
    reference: Reference
    owner_key: str = ""
    sender_key: str = ""
    received_at: datetime = field(default_factory=timezone.now)


Effect = Callable[[], object]


@dataclass(frozen=True)
class Topic:
    name: str  # also the name of its Celery queue
    label: str
    box: Box
    # Makes its outside calls, with no transaction open. It may return an effect, which then runs
    # under the subject's lock, in the transaction that completes the message.
    handle: Callable[[Envelope], Effect | None]
    describe: Callable[[Reference], str]
    # Runs in the transaction that marks the message DEAD. The envelope has no payload.
    on_dead: Callable[[Envelope, str], None] | None = None
    on_requeue: Callable[[Reference], None] | None = None
    # How long a message waits out an outage before it is DEAD; by default, for ever.
    outage_limit: Callable[[], timedelta] | None = None


TOPICS: dict[str, Topic] = {}


def register(topic: Topic) -> None:
    TOPICS[topic.name] = topic


def names_in(box: Box) -> list[str]:
    return [name for name, topic in TOPICS.items() if topic.box == box]

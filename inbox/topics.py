"""What the ledger knows of a kind of work. An app registers its topics in its `ready()`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from inbox.errors import Failure
from inbox.models import Box
from inbox.phrases import coded, phrase

# What a topic notes about a message, beside its payload and for longer. Only that topic reads it.
Reference = dict[str, str]
Reading = dict[str, str | None]
Settings = Any  # a `config.environment.Environment`

NO_APP = coded("topic_unknown", "No app handles the topic {topic}")


class Identifiers(NamedTuple):
    """What a row's keyed hashes stand for, as the screens show it."""

    subject: str = ""
    message: str = ""  # the sender's own id for it


class Aftermath(NamedTuple):
    """How the work of a COMPLETED row turned out, for a topic where that can differ."""

    state: str
    note: str = ""


class Consequences(NamedTuple):
    """What an operator should know before acting on a topic's rows, a sentence each."""

    of_requeueing: str = ""
    of_running_late: str = phrase("They would run out of order.")  # a later row is settled
    of_giving_up: str = ""
    of_dismissing: str = phrase("Nobody is told.")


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
    # What the payload was read as when it came, so that a later reader need not agree.
    reading: Reading | None = None
    trace: str = ""  # the `traceparent` to store it under; by default, the current one
    id: int | None = None  # of its row, for a handler; None if it is handled in its request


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
    # If it raises, the message is DEAD all the same, and its cause says that nobody was told.
    on_dead: Callable[[Envelope, str], None] | None = None
    on_requeue: Callable[[Reference], None] | None = None
    # How long a message waits out an outage before it is DEAD; by default, for ever.
    outage_limit: Callable[[], timedelta] | None = None
    # How many worker processes its queue gets on each machine.
    slots: Callable[[Settings], int] = lambda env: 1
    identify: Callable[[Reference], Identifiers] = lambda reference: Identifiers()
    charset: Callable[[Reference], str] = lambda reference: "utf-8"  # of its payload
    # Whether a requeue leaves out a DEAD row once a later row of its subject is settled.
    can_be_superseded: bool = True
    consequences: Consequences = field(default_factory=Consequences)
    # Gives an aftermath for each reference, or None where COMPLETED says it all.
    aftermaths: Callable[[list[Reference]], list[Aftermath | None]] | None = None
    # The name of the admin's screen that corrects a DEAD row. It takes the row's id.
    correction_screen: str = ""
    # How many of its messages one machine's slots have in hand at once; by default, one each.
    # With more, `handle` gives way to another message whenever it is in `http.exchange`.
    calls: Callable[[Settings], int] = lambda env: 0


TOPICS: dict[str, Topic] = {}


def register(topic: Topic) -> None:
    TOPICS[topic.name] = topic


def named(name: str, box: Box = Box.INBOX) -> Topic:
    """Look a topic up. Rows outlive a removed app, so they get a stand-in that only shows them."""

    def refuse(envelope: Envelope) -> None:
        raise Failure(NO_APP(topic=name))

    if name in TOPICS:
        return TOPICS[name]
    label = phrase("Unknown topic {topic}", topic=name)
    return Topic(name, label, box, refuse, describe=lambda reference: name)


def names_in(box: Box) -> list[str]:
    return [name for name, topic in TOPICS.items() if topic.box == box]

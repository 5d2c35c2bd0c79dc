"""The record of who did what, and of who looked at a patient's data."""

import getpass
import os
import socket
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.http import HttpRequest

from inbox.access import client_address
from inbox.errors import storable
from inbox.models import AuditEntry, AuditLink, Message
from inbox.phrases import coded, counted, phrase, recipes_of


@dataclass(frozen=True)
class Actor:
    name: str
    origin: str


@dataclass(frozen=True)
class Page:
    """The admin's page of the object that an entry is about."""

    address: str
    name: str


NO_PAGE = Page("", "")

# What an operator does to the ledger's rows, on a screen or by a command.
REQUEUE = coded("requeue", "requeue")()
RETRY_NOW = coded("retry_now", "retry now")()
GIVE_UP = coded("give_up", "give up")()
DISMISS = coded("dismiss", "dismiss")()


def web_user(request: HttpRequest) -> Actor:
    return Actor(request.user.get_username(), client_address.from_request(request))


def shell_user() -> Actor:
    try:
        name = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container may run under an id that has no name
        name = f"uid {os.getuid()}"
    return Actor(name, phrase("command on {host}", host=socket.gethostname()))


def record(
    actor: Actor,
    action: str,
    detail: str,
    note: str = "",
    *,
    subjects: Iterable[str] = (),
    page: Page = NO_PAGE,
    submission: str = "",
) -> None:
    """Write an entry. `subjects` and `page` say what it is about, for the log to link to."""
    detail = storable(detail, limit=sys.maxsize)  # never cut: it may list every row of an action
    with transaction.atomic():
        entry = AuditEntry.objects.create(
            actor=actor.name,
            origin=actor.origin,
            action=action,
            detail=detail,
            note=note or None,
            page=page.address,
            page_name=page.name,
            phrases=recipes_of(
                actor=actor.name, origin=actor.origin, action=action, detail=detail, note=note
            ),
            submission=submission,
        )
        links = (AuditLink(entry=entry, subject=subject) for subject in dict.fromkeys(subjects))
        AuditLink.objects.bulk_create(links, batch_size=1000)


def record_each(
    actor: Actor, action: str, ids: Iterable[int], note: str = "", submission: str = ""
) -> list[int]:
    """Run an action that yields ids, and record the rows it did, even if it is interrupted."""
    done: list[int] = []
    try:
        done.extend(ids)
    finally:
        if done:
            subjects = Message.objects.filter(id__in=done).values_list("subject", flat=True)
            record(
                actor, action, describe_rows(done), note, subjects=subjects, submission=submission
            )
    return done


def describe_rows(ids: Sequence[int]) -> str:
    if not ids:
        return phrase("no rows")
    numbers = ", ".join(f"#{each}" for each in ids)
    return counted("{count} row: {ids}", "{count} rows: {ids}", len(ids), ids=numbers)


def count_rows(entry: AuditEntry) -> int:
    """How many rows an entry of `record_each` lists."""
    return int((entry.phrases or {})["detail"]["values"]["count"])

"""The dispatches in a file, and which of a survey's rows are news to us."""

import json
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from inbox.phrases import phrase
from inbox.text.cells import UnreadableFile
from legacy_adapter import profile
from legacy_adapter.intake.message import LegacyMessage, bad_field
from legacy_adapter.refusal import Refusal
from legacy_adapter.repairs.files.listing import Listing, Row, RowError
from legacy_adapter.repairs.files.stored_surveys import Holding
from legacy_adapter.vocabulary import FIELDS, REQUIRED, TERMS
from survey.lifecycle.send_time import SendTime
from survey.models import Task


class Skip(Enum):
    REGISTERED = phrase("the survey is registered already, or its SEND is waiting")
    CLOSED = phrase("the survey is closed already")
    REPEATED = phrase("the same message has come before")
    REPLACED = phrase("another row about the survey has the last word")
    CALLED_OFF = phrase(
        "a CANCEL or SUBMIT of the survey came without a SEND. Dismiss it to import this"
    )
    IGNORED = phrase("the profile ignores this kind of message")


@dataclass(frozen=True)
class Entry:
    line: int
    message: LegacyMessage
    payload: str  # the cells that were read, as JSON
    repeat_key: str = ""  # of a row about a patient: by it, the row is known in a later file

    @property
    def is_send(self) -> bool:
        return self.message.kind == "SEND"

    @cached_property
    def time(self) -> SendTime:
        return self.message.send_time


def read(data: bytes, encoding: str, notify: bool, most: int) -> tuple[Listing, list[Entry]]:
    """Raises UnreadableFile. A row that could never succeed goes into the listing's errors."""
    own = [name for route in profile.current().routes for name in route.own_fields]
    defaults = _defaults()
    needed = [field for field in REQUIRED if field not in defaults]
    listing = Listing(
        data, encoding, [*FIELDS, *TERMS, *own], needed, most, or_needed=["patno", "msgType"]
    )
    if not listing.table.rows:
        line = listing.table.header.line
        raise UnreadableFile(phrase("Line {line} has the headings, but no row follows.", line=line))
    entries = []
    for row in listing.rows:
        try:
            entries.append(_entry(listing, row, defaults, notify))
        except Refusal as refusal:
            listing.errors.append(RowError(row.line, refusal.detail))
    return listing, entries


def _defaults() -> dict[str, str]:
    """What all the hospital's own routes put in for a field that is not given."""
    first, *others = [
        {(name, rule.default) for name, rule in route.fields.items() if rule.default}
        for route in profile.current().own_routes
        if not route.is_only_about_patients
    ] or [set()]
    return {name: value for name, value in first.intersection(*others) if name != "msgType"}


def _entry(listing: Listing, row: Row, defaults: dict[str, str], notify: bool) -> Entry:
    given = {field: value for field, value in row.values.items() if value}
    message = LegacyMessage.of(defaults | given, listing.heading_of)
    lookups = profile.current().lookups
    if message.kind == "SEND" and not lookups.survey:
        for name in TERMS:
            if name not in lookups.fixed and not message.text(name):
                raise bad_field(
                    listing.heading_of(name), phrase("is required, as no lookup gives it")
                )
    if not (notify or message.is_about_patient):
        message = LegacyMessage(message.reading | {"sendYn": "N"})
    return Entry(row.line, message, json.dumps(row.written, ensure_ascii=False))


def sift(entries: list[Entry], ours: Holding) -> tuple[list[Entry], dict[int, Skip]]:
    """Of one survey's rows: at most a SEND and then what closes it, and why each other is left."""
    last = {entry.message.kind: entry for entry in entries}
    send = last.get("SEND")
    closing = last.get("SUBMIT") or (None if entries[-1].is_send else entries[-1])
    reasons: dict[int, Skip | None] = {entry.line: Skip.REPLACED for entry in entries}
    if send:
        reasons[send.line] = _why_not_send(ours, closing)
    if closing:
        follows_its_send = send and not reasons[send.line]
        reasons[closing.line] = None if follows_its_send else _why_not_close(ours, closing.message)
    going = [entry for entry in (send, closing) if entry and not reasons[entry.line]]
    return going, {line: why for line, why in reasons.items() if why}


def _why_not_send(ours: Holding, closing: Entry | None) -> Skip | None:
    if ours.is_sent:
        return Skip.REGISTERED
    standing = [each for each in ours.messages if not each.is_dismissed]
    is_called_off = standing and standing[-1].kind != "SEND"
    return Skip.CALLED_OFF if is_called_off and not closing else None


def _why_not_close(ours: Holding, message: LegacyMessage) -> Skip | None:
    waiting = [each for each in ours.messages if each.is_open]
    if task := ours.survey and ours.survey.task:
        is_cancelled = task.status == Task.Status.CANCELLED and not waiting
        if task.is_answered or (is_cancelled and message.kind == "CANCEL"):
            return Skip.CLOSED
    # So an old file does not cancel again what the hospital has reopened since.
    done = [each for each in ours.messages if not (each.is_open or each.is_dead)]
    earlier = {(each.kind, each.dispatch_id) for each in (*done, *waiting[-1:])}
    return Skip.REPEATED if (message.kind, message.dispatch_id) in earlier else None

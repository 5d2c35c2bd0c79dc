"""Storing what a plan lets in, a part at a time. Any part may be stored again without harm."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox import intake, ledger
from inbox.access import audit
from inbox.errors import DATABASE_AWAY, BusinessError, Failure
from inbox.phrases import counted, joined, phrase
from inbox.topics import Envelope
from legacy_adapter.intake import handler
from legacy_adapter.repairs.files import dispatches, patient_rows, stored_surveys
from legacy_adapter.repairs.files.dispatches import Entry
from legacy_adapter.repairs.files.plan import Plan
from legacy_adapter.repairs.files.stored_surveys import Holding
from survey.patients.accounts import Arrivals

# A SEND commits with the CANCEL that follows it, or its notice could leave between the two.
SURVEYS_PER_PART = 500
AGAIN = phrase("Import the same file again: what is stored already will be skipped.")
UNCONFIRMED = phrase("The file has doubts, and nobody has confirmed them.")


@dataclass(frozen=True)
class Part:
    groups: list[list[Entry]]  # each has the rows of one survey, or one row about a patient
    is_doubted: bool  # the file is, whichever of its parts holds the doubtful rows
    planned_at: datetime

    def envelope_for(self, entry: Entry) -> Envelope:
        """A later row's details are the newer, in whatever order the rows are stored."""
        arrivals = Arrivals.at(self.planned_at + timedelta(microseconds=entry.line))
        return handler.envelope_for(entry.message, entry.payload.encode(), arrivals=arrivals)


class BrokenOff(Exception):
    """The argument says why, and quotes no patient."""


@dataclass
class Counts:
    imported: int = 0
    skipped: int = 0  # of those that the plan let in

    def __str__(self) -> str:
        imported = counted(
            "{count:,} row was imported.", "{count:,} rows were imported.", self.imported
        )
        return joined(" ", [imported, self._on_skipped()])

    def broken_off(self, cause: str) -> str:
        imported = counted(
            "At least {count:,} row was imported.",
            "At least {count:,} rows were imported.",
            self.imported,
        )
        return joined(
            " ", [phrase("The import broke off."), cause, imported, self._on_skipped(), AGAIN]
        )

    def _on_skipped(self) -> str:
        if not self.skipped:
            return ""
        return counted(
            "{count:,} more had arrived already, and was skipped.",
            "{count:,} more had arrived already, and were skipped.",
            self.skipped,
        )


def parts_of(plan: Plan, doubts: list[str]) -> list[Part]:
    assert not plan.errors
    planned_at = timezone.now()
    groups = patient_rows.in_storing_order([*plan.surveys, *([e] for e in plan.of_patients)])
    parts: list[Part] = []
    for group in groups:
        if not parts or _is_full(parts[-1], group[0]):
            parts.append(Part([], bool(doubts), planned_at))
        parts[-1].groups.append(group)
    return parts


def _is_full(part: Part, next_row: Entry) -> bool:
    """It takes more to keep a patient's rows together, within the size of a batch."""
    is_same_patient = part.groups[-1][0].message.patient_number == next_row.message.patient_number
    return len(part.groups) >= SURVEYS_PER_PART * (2 if is_same_patient else 1)


def run(
    parts: Iterable[Part], actor: audit.Actor, counts: Counts, force: bool = False
) -> Iterator[int]:
    """Yields each part's size once it has committed and is in `counts`. Raises BrokenOff."""
    for part in parts:
        if part.is_doubted and not force:
            raise BrokenOff(UNCONFIRMED)
        size = sum(map(len, part.groups))
        try:
            imported = _store(part, actor)
        except BusinessError as error:
            raise BrokenOff(phrase("{cause}.", cause=error.reason)) from None
        except Failure as failure:
            raise BrokenOff(phrase("{cause}.", cause=failure.cause)) from None
        except DATABASE_AWAY:
            raise BrokenOff(phrase("The database is away.")) from None
        counts.imported += imported
        counts.skipped += size - imported
        yield size


def _store(part: Part, actor: audit.Actor) -> int:
    """The rows are sifted again under their locks, since the hospital may be sending them too."""
    messages = [group[0].message for group in part.groups]
    note = phrase("In spite of doubts about the file") if part.is_doubted else ""
    with transaction.atomic():
        ledger.lock(intake.BATCHES_LOCK)
        ledger.lock_all(message.subject for message in messages)
        ours = stored_surveys.of(
            each.survey_number for each in messages if not each.is_about_patient
        )
        offers: list[intake.Offer] = []
        for message, group in zip(messages, part.groups, strict=True):
            if message.is_about_patient:
                keyed = [(group[0], group[0].repeat_key)]
            else:
                holding = ours[message.survey_number]
                keyed = [(each, _key(each, holding)) for each in dispatches.sift(group, holding)[0]]
            offers += (intake.Offer(part.envelope_for(each), key, b"") for each, key in keyed)
        if len(offers) != 1 or settings.ENV.INBOX_ENABLED:
            return _accept(offers, actor, note)
    return _accept(offers, actor, note)  # it is handled at once, and its lookups must hold no lock


def _key(entry: Entry, ours: Holding) -> str:
    """It is the same however the file was saved, and new once a message of it has died."""
    message = entry.message
    meaning = [message.text(name) for name in ("srvyDrawupNo", "patno", "formCd", "msgId")]
    has_failed = [each.id for each in ours.messages if each.is_dead or not ours.is_sent]
    return json.dumps(["file", message.kind, *meaning, has_failed])


def _accept(offers: list[intake.Offer], actor: audit.Actor, note: str) -> int:
    receipts = intake.accept_all(offers) if offers else []
    new = [pair for pair in zip(offers, receipts, strict=True) if not pair[1].is_repeat]
    if new:
        ids = [receipt.id for _, receipt in new if receipt.id]
        detail = audit.rows(ids) if ids else phrase("1 message, handled at once")
        subjects = [offer.envelope.subject for offer, _ in new]
        audit.record(actor, phrase("import dispatches"), detail, note, subjects=subjects)
    return len(new)

"""Storing what a plan lets in, a part at a time. Any part may be stored again without harm."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from inbox import intake, ledger
from inbox.access import audit
from inbox.errors import DATABASE_AWAY, BusinessError, Failure
from inbox.phrases import counted, joined, phrase
from legacy_adapter import handler
from legacy_adapter.files import dispatches, holdings
from legacy_adapter.files.dispatches import Entry
from legacy_adapter.files.holdings import Holding
from legacy_adapter.files.plan import Plan
from survey import keys

# A SEND commits with the CANCEL that follows it, or its notice could leave between the two.
SURVEYS_PER_PART = 500
AGAIN = phrase("Import the same file again: what is stored already will be skipped.")
UNCONFIRMED = phrase("The file has doubts, and nobody has confirmed them.")


@dataclass(frozen=True)
class Part:
    surveys: list[list[Entry]]
    is_doubted: bool  # the file is, whichever of its parts holds the doubtful rows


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
    starts = range(0, len(plan.surveys), SURVEYS_PER_PART)
    return [Part(plan.surveys[n : n + SURVEYS_PER_PART], bool(doubts)) for n in starts]


def run(
    parts: Iterable[Part], actor: audit.Actor, counts: Counts, force: bool = False
) -> Iterator[int]:
    """Yields each part's size once it has committed and is in `counts`. Raises BrokenOff."""
    for part in parts:
        if part.is_doubted and not force:
            raise BrokenOff(UNCONFIRMED)
        size = sum(map(len, part.surveys))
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
    numbers = [survey[0].message.survey_number for survey in part.surveys]
    note = phrase("In spite of doubts about the file") if part.is_doubted else ""
    with transaction.atomic():
        ledger.lock(intake.BATCHES_LOCK)
        ledger.lock_all(map(keys.subject, numbers))
        ours = holdings.of(numbers)
        offers = [
            _offer(entry, ours[number])
            for number, survey in zip(numbers, part.surveys, strict=True)
            for entry in dispatches.sift(survey, ours[number])[0]
        ]
        if len(offers) != 1 or settings.ENV.INBOX_ENABLED:
            return _accept(offers, actor, note)
    return _accept(offers, actor, note)  # it is handled at once, and its lookups must hold no lock


def _offer(entry: Entry, ours: Holding) -> intake.Offer:
    """Its key is the same however the file was saved, and new once a message of it has died."""
    message = entry.message
    meaning = [message.text(name) for name in ("srvyDrawupNo", "patno", "formCd", "msgId")]
    has_failed = [each.id for each in ours.messages if each.is_dead or not ours.is_sent]
    key = json.dumps(["file", message.kind, *meaning, has_failed])
    return intake.Offer(handler.envelope_for(message, entry.payload.encode()), key, content=b"")


def _accept(offers: list[intake.Offer], actor: audit.Actor, note: str) -> int:
    receipts = intake.accept_all(offers) if offers else []
    new = [pair for pair in zip(offers, receipts, strict=True) if not pair[1].is_repeat]
    if new:
        ids = [receipt.id for _, receipt in new if receipt.id]
        detail = audit.rows(ids) if ids else phrase("1 message, handled at once")
        subjects = [offer.envelope.subject for offer, _ in new]
        audit.record(actor, phrase("import dispatches"), detail, note, subjects=subjects)
    return len(new)

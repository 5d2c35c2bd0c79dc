"""Erasing one patient everywhere."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from inbox import ledger, retention
from inbox.access import audit
from inbox.models import AuditLink, Box, IdempotencyKey, Message
from inbox.models.message import MessageQuerySet
from inbox.phrases import joined, phrase
from survey.models import (
    Alias,
    Assignment,
    Death,
    Draft,
    Enrolment,
    Erasure,
    FollowUp,
    GuestAccount,
    Notice,
    Response,
    Review,
)
from survey.patients import declines, identity
from survey.patients import messages as patient_messages

# Other apps add what they hold, by kind. Each function takes a patient number and `dry_run`, and
# returns the ids. It runs in the erasure's transaction, before any subject is locked.
ELSEWHERE: dict[str, Callable[[str, bool], list[int]]] = {}


class StillOpen(Exception):
    """The argument is the ids of the patient's open rows."""


class Blocked(Exception):
    """Another app holds what an operator must settle first. The argument says what."""


def erase(patient_number: str, actor: audit.Actor, dry_run: bool = False) -> dict[str, list[int]]:
    """Erase the patient, and return the ids of the rows that went or would go, by kind."""
    while True:
        with transaction.atomic():
            key = identity.key_of(patient_number)
            numbers = _stored_numbers(key) | {patient_number}
            elsewhere = {
                kind: sorted({pk for number in numbers for pk in erase_there(number, dry_run)})
                for kind, erase_there in ELSEWHERE.items()
            }
            found = _lock_and_list(key)
            if found is None or key != identity.key_of(patient_number):
                transaction.set_rollback(True)  # lets go of the locks, to take them all in order
                continue
            if still_open := list(_messages(key).open().values_list("pk", flat=True)):
                raise StillOpen(still_open)
            if not dry_run and any([*found.values(), *elsewhere.values()]):
                _note(key)
            if not dry_run:
                _remove(key, found)
            found |= {kind: ids for kind, ids in elsewhere.items() if ids}
            action = phrase("preview erasure") if dry_run else phrase("erase patient")
            counts = [phrase("{count} {kind}", count=len(found[kind]), kind=kind) for kind in found]
            audit.record(actor, action, joined(", ", counts))
            return found


@transaction.atomic
def erase_again(erasure: Erasure, numbers_elsewhere: set[str]) -> list[str]:
    """Repeat an erasure in a restored database, on which nothing runs yet. Open messages go too.

    Return why some of it could not be done. The erasure has only a key, so the caller gives the
    patient's numbers as far as other apps hold them.
    """
    key, obstacles = identity.surviving_key(erasure.patient_key), []
    for number in _stored_numbers(key) | numbers_elsewhere:
        for erase_there in ELSEWHERE.values():
            try:
                erase_there(number, False)
            except Blocked as why:
                obstacles.append(str(why))
    _remove(key, _list_ids(key))
    Erasure(patient_key=erasure.patient_key, at=erasure.at).save()
    return obstacles


def open_follow_ups(patient_key: str) -> QuerySet[FollowUp]:
    return FollowUp.objects.open().filter(assignment__in=_surveys(patient_key))


def forget_merges(patient_key: str) -> None:
    """Delete the patient's aliases, unless an account, a death or a decline still needs them."""
    aliases = Alias.objects.filter(patient_key=patient_key)
    identity.lock_against_change()
    account = GuestAccount.objects.filter(patient_key=patient_key)
    death = Death.objects.filter(patient_key=patient_key)
    if account.exists():
        aliases.update(stranger_since=None)
    elif death.exists() or declines.patients_with_refusals([patient_key]):
        aliases.update(stranger_since=None, number=None)
    else:
        aliases.delete()


def _stored_numbers(key: str) -> set[str]:
    own = GuestAccount.objects.filter(patient_key=key).values_list("patient_number", flat=True)
    prior = Alias.objects.filter(patient_key=key).values_list("number", flat=True)
    return set(filter(None, [*own, *prior]))


def _lock_and_list(key: str) -> dict[str, list[int]] | None:
    """Return the ids of the patient's rows by kind, or None if a new survey came meanwhile."""
    locked = _subjects(key)
    ledger.lock_all(locked)
    identity.lock_against_change()
    list(GuestAccount.objects.filter(patient_key=key).select_for_update().values_list("pk"))
    # Read once: a message that arrives from now on is new business, and must not be touched.
    found = _list_ids(key)
    return found if _subjects(key) <= locked else None


def _list_ids(key: str) -> dict[str, list[int]]:
    by_kind = _rows_by_kind(key)
    return {kind: list(rows.values_list("pk", flat=True)) for kind, rows in by_kind.items()}


def _note(key: str) -> None:
    now = timezone.now()
    for each in identity.all_keys(key):
        Erasure(patient_key=each, at=now).save()


def _remove(key: str, found: dict[str, list[int]]) -> None:
    subjects = _subjects(key)
    # An open follow-up is emptied but kept, so that it cannot leave the worklist unseen.
    open_follow_ups(key).update(assignment=None, response=None, notice=None, content=None)
    for kind, rows in _rows_by_kind(key).items():
        retention.remove(rows.filter(pk__in=found[kind]))
    # The audit log keeps its entries, but no longer says which surveys they were about.
    others = Assignment.objects.filter(subject__in=subjects).values_list("subject", flat=True)
    AuditLink.objects.filter(subject__in=subjects - set(others)).delete()
    forget_merges(key)


def _subjects(key: str) -> set[str]:
    keys = identity.all_keys(key)
    return {
        *map(patient_messages.subject_of, keys),
        *Message.objects.filter(owner_key__in=keys).values_list("subject", flat=True),
        *_surveys(key).values_list("subject", flat=True),
    }


def _surveys(key: str) -> QuerySet[Assignment]:
    return Assignment.objects.filter(recipient__account__patient_key=key)


def _messages(key: str) -> MessageQuerySet:
    """Find the patient's messages, also a CANCEL that names only the survey and has no owner."""
    subjects = _subjects(key)
    others = Assignment.objects.filter(subject__in=subjects).exclude(pk__in=_surveys(key))
    own_subjects = subjects - set(others.values_list("subject", flat=True))
    unowned = Message.objects.filter(subject__in=own_subjects, owner_key="")
    ids = list(unowned.exclude(subject="").values_list("id", flat=True))
    keys = identity.all_keys(key)
    merges = Message.objects.filter(subject__in=map(patient_messages.subject_of, keys))
    ids += merges.values_list("id", flat=True)  # their owner is the prior number
    return Message.objects.filter(Q(owner_key__in=keys) | Q(id__in=ids))


def _rows_by_kind(key: str) -> dict[str, QuerySet]:
    messages, surveys, keys = _messages(key), _surveys(key), identity.all_keys(key)
    enrolments = set(surveys.values_list("enrolment", flat=True))  # now, while the surveys exist
    return {
        phrase("inbox messages"): messages.filter(box=Box.INBOX),
        phrase("outbox entries"): messages.filter(box=Box.OUTBOX),
        phrase("surveys"): surveys,
        phrase("notices"): Notice.objects.filter(assignment__in=surveys),
        phrase("responses"): Response.objects.filter(assignment__in=surveys),
        phrase("drafts"): Draft.objects.filter(assignment__in=surveys),
        phrase("follow-ups"): FollowUp.objects.filter(assignment__in=surveys),
        phrase("guest accounts"): GuestAccount.objects.filter(patient_key=key),
        phrase("idempotency keys"): IdempotencyKey.objects.filter(owner_key__in=keys),
        phrase("reviews"): Review.objects.filter(assignment__in=surveys),
        phrase("enrolments"): Enrolment.objects.filter(pk__in=enrolments),
    }

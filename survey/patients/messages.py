"""Finding the ledger's unfinished messages that concern a patient.

A dispatch is about one survey. A message about the patient has a subject made of the patient's key.
A merge has the surviving key in its subject, and the prior key as its owner, so both find it.
"""

from collections.abc import Callable

from django.db.models import Exists, Func, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Collate, Concat

from inbox.models import Box, Message, Status
from inbox.models.message import MessageQuerySet
from survey.models import Alias, GuestAccount
from survey.models.subqueries import has_any
from survey.patients import identity

PREFIX = "patient-"

# Other apps add the SENDs that wait outside the ledger, as rows with an array `patient_keys`.
WAITING_ELSEWHERE: list[Callable[[], QuerySet]] = []
# By topic: whether one of its dispatches tells of the patient's death or of a new mobile number.
BRINGS_NEWS: dict[str, Callable[[Message, GuestAccount], bool]] = {}


def subject_of(patient_key: str) -> str:
    return PREFIX + patient_key


def patient_key_in(subject: str) -> str:
    """The patient's key in the subject, or a blank if it is a survey's subject."""
    return subject.removeprefix(PREFIX) if subject.startswith(PREFIX) else ""


def find_open(patient_key: str) -> MessageQuerySet:
    """The open messages about the patient, under any of the patient's numbers."""
    keys = identity.all_keys(patient_key)
    return _open().filter(
        (Q(owner_key__in=keys) & ~Q(owner_key=""))
        | (Q(subject__in=map(subject_of, keys)) & ~Q(subject=""))
    )


def is_any_open(patient_key: str) -> Q:
    """True of a row whose patient has an open message. `patient_key` is the path to the key."""
    subject = Collate(Concat(Value(PREFIX), OuterRef(patient_key)), "C")
    by_subject = _open().exclude(subject="").filter(subject=subject)
    return _owns_any(_open(), patient_key) | Q(has_any(by_subject))


def has_unfinished_dispatch(patient_key: str) -> Q:
    """True of a row whose patient has an unfinished dispatch. `patient_key` is a path."""
    return _owns_any(_unfinished_dispatches(), patient_key)


def is_news_waiting(account: GuestAccount) -> bool:
    """Whether an unfinished dispatch tells of the patient's death or of a new mobile number."""
    keys = identity.all_keys(account.patient_key)
    dispatches = _unfinished_dispatches().filter(owner_key__in=keys, topic__in=BRINGS_NEWS)
    return any(BRINGS_NEWS[each.topic](each, account) for each in dispatches)


def _owns_any(messages: MessageQuerySet, patient_key: str) -> Q:
    owned = messages.exclude(owner_key="")  # for the index
    aliases = Alias.objects.filter(patient_key=OuterRef(patient_key))
    under_own_key = has_any(owned.filter(owner_key=OuterRef(patient_key)))
    under_an_alias = has_any(aliases.filter(has_any(owned.filter(owner_key=OuterRef("key")))))
    return Q(under_own_key) | Q(under_an_alias)


def has_unfinished_send(patient_key: str) -> bool:
    """Whether a SEND may yet take effect, under any of the patient's numbers."""
    keys = identity.all_keys(patient_key)
    # The ledger is asked last, so that a SEND which moves into it meanwhile is not missed.
    for waiting in WAITING_ELSEWHERE:
        if waiting().filter(patient_keys__overlap=keys).exists():
            return True
    dispatches = _unfinished_dispatches().filter(owner_key__in=keys)
    return any(each["kind"] == "SEND" for each in dispatches.values_list("reference", flat=True))


def is_awaited() -> Q:
    """True of an account for which a dispatch may yet take effect, under any of its numbers."""
    aliases = Alias.objects.filter(patient_key=OuterRef("patient_key"))
    return _is_awaited_under("patient_key") | Q(Exists(aliases.filter(_is_awaited_under("key"))))


def _is_awaited_under(key_column: str) -> Q:
    awaited = Q(Exists(_unfinished_dispatches().filter(owner_key=OuterRef(key_column))))
    for waiting in WAITING_ELSEWHERE:
        keys = waiting().values(each_key=Func("patient_keys", function="unnest"))
        awaited |= Q(**{f"{key_column}__in": keys})
    return awaited


def _unfinished_dispatches() -> MessageQuerySet:
    """The messages about surveys that are open, or DEAD and may yet be requeued."""
    unfinished = Message.objects.exclude(status=Status.COMPLETED).filter(dismissed_at=None)
    return unfinished.exclude(box=Box.OUTBOX).exclude(owner_key="").exclude(_IS_ABOUT_A_PATIENT)


# This condition and the one in `_open` are written so that no index fits them. The plan must
# start from the patient's key, however small the table was when the plan was made.
_IS_ABOUT_A_PATIENT = Q(subject__contains=PREFIX)


def _open() -> MessageQuerySet:
    ended = [Status.COMPLETED, Status.DEAD]
    return Message.objects.filter(_IS_ABOUT_A_PATIENT).exclude(status__in=ended)

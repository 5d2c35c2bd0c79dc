"""What the purge wipes or removes of surveys and patients, step by step."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from inbox import ledger
from inbox.phrases import phrase
from inbox.retention import Step, days_ago
from survey.links import drafts
from survey.models import (
    Alias,
    Assignment,
    Enrolment,
    Erasure,
    FollowUp,
    GuestAccount,
    HelpedLink,
    Notice,
    Recipient,
    Response,
    Review,
    Task,
)
from survey.models.patient import HAS_DETAILS
from survey.models.registration import HAS_CONTACT
from survey.patients import accounts, messages
from survey.privacy import answer_period, erasure

HELPED_LINK_DAYS = 1  # after it expires, so that a late urgent answer still finds its survey


def steps() -> list[Step]:
    is_spared = answer_period.is_spared()
    responses, closed = answer_period.old_responses(), answer_period.old_follow_ups()
    reviews = answer_period.old_reviews()
    recipients = Recipient.objects.filter(HAS_CONTACT)
    notices = Notice.objects.filter(phone__isnull=False)
    echoing = Assignment.objects.filter(echoes__isnull=False)
    with_details = _accounts_with_details()
    numbered = GuestAccount.objects.filter(patient_number__isnull=False)
    return [
        Step(
            phrase("names and mobile numbers wiped"),
            _of_former_patients(recipients, "account"),
            _wipe_contacts,
            among=recipients,
        ),
        Step(
            phrase("patients' details wiped"),
            _of_former_patients(with_details, "pk").filter(~messages.is_awaited()),
            _wipe_details,
            among=with_details,
        ),
        Step(
            phrase("notices' numbers wiped"),
            _of_former_patients(notices, "assignment__recipient__account"),
            lambda rows: rows.update(phone=None, phone_key=""),
            among=notices,
        ),
        Step(
            phrase("echoed fields wiped"),
            _of_former_patients(echoing, "recipient__account"),
            _wipe_echoes,
            among=echoing,
        ),
        Step(phrase("answers wiped"), responses.filter(~is_spared), _wipe_answers, among=responses),
        Step(phrase("follow-ups wiped"), closed.filter(~is_spared), _wipe_follow_ups, among=closed),
        Step(phrase("reviews wiped"), reviews.filter(~is_spared), _wipe_reviews, among=reviews),
        # After the answers, since a patient number is kept as long as they are.
        Step(
            phrase("patient numbers wiped"),
            _of_former_patients(numbered, "pk").filter(~answer_period.has_answers()),
            _wipe_patient_numbers,
            among=numbered,
        ),
        Step(
            phrase("strangers' merges removed"),
            Alias.objects.filter(stranger_since__lt=days_ago(settings.ENV.RETENTION_MESSAGE_DAYS)),
            _forget_merges,
        ),
        Step(
            phrase("records of erasures removed"),
            Erasure.objects.filter(at__lt=days_ago(settings.ENV.RETENTION_AUDIT_DAYS)),
        ),
        Step(phrase("drafts of expired surveys removed"), drafts.expired(), drafts.discard),
        Step(
            phrase("helped links removed"),
            HelpedLink.objects.filter(expires_at__lt=days_ago(HELPED_LINK_DAYS), unsent=None),
        ),
    ]


def _accounts_with_details() -> QuerySet[GuestAccount]:
    """A send time that was set aside is a detail too, and may be the only one."""
    set_aside = Q(recipients__assignment__schedule__set_aside_time__isnull=False)
    # Listed once, since no index finds these accounts.
    ids = list(GuestAccount.objects.filter(set_aside, ~HAS_DETAILS).values_list("pk", flat=True))
    return GuestAccount.objects.filter(HAS_DETAILS | Q(pk__in=ids))


def _of_former_patients(rows: QuerySet, account: str) -> QuerySet:
    """Narrow the rows to patients with no recent survey and no open follow-up."""
    same_patient = {answer_period.ACCOUNT: OuterRef(account)}
    is_recent = Q(ended_at__gte=days_ago(settings.ENV.RETENTION_CONTACT_DAYS))
    tasks = Task.objects.alias(ended_at=Coalesce("closed_at", "expires_at"))
    recent_tasks = tasks.filter(is_recent | answer_period.WAITS_FOR_ITS_TIME, **same_patient)
    to_be_reached = FollowUp.objects.open().filter(**same_patient)
    return rows.filter(~Exists(recent_tasks), ~Exists(to_be_reached))


# Each update asks its condition again under the locks, and so spares a patient who has come back.


def _wipe_contacts(recipients: QuerySet[Recipient]) -> None:
    found = list(recipients.values_list("assignment__subject", "account"))
    ledger.lock_all(subject for subject, _ in found)
    _lock_accounts(account for _, account in found)
    recipients.update(name=None, phone=None)


def _wipe_echoes(surveys: QuerySet[Assignment]) -> None:
    ledger.lock_all(surveys.values_list("subject", flat=True))
    surveys.update(echoes=None)


def _wipe_answers(responses: QuerySet[Response]) -> None:
    _lock_accounts(responses.values_list(answer_period.ACCOUNT, flat=True))
    responses.update(content=None)


def _wipe_follow_ups(follow_ups: QuerySet[FollowUp]) -> None:
    _lock_accounts(follow_ups.values_list(answer_period.ACCOUNT, flat=True))
    follow_ups.update(content=None, closing=None)


def _wipe_reviews(reviews: QuerySet[Review]) -> None:
    _lock_accounts(reviews.values_list(answer_period.ACCOUNT, flat=True))
    reviews.update(content=None, note=None)


def _wipe_details(patients: QuerySet[GuestAccount]) -> None:
    _lock_accounts(patients.values_list("pk", flat=True))
    accounts.wipe_details(patients)


def _wipe_patient_numbers(patients: QuerySet[GuestAccount]) -> None:
    _lock_accounts(patients.values_list("pk", flat=True))
    Alias.objects.filter(patient_key__in=patients.values("patient_key")).update(number=None)
    Enrolment.objects.filter(surveys__recipient__account__in=patients).update(event=None)
    patients.update(patient_number=None)


def _forget_merges(aliases: QuerySet[Alias]) -> None:
    for patient_key in set(aliases.values_list("patient_key", flat=True)):
        erasure.forget_merges(patient_key)


def _lock_accounts(ids: Iterable[int]) -> None:
    patients = GuestAccount.objects.filter(pk__in=list(ids)).order_by("pk")
    list(patients.select_for_update().values_list("pk"))

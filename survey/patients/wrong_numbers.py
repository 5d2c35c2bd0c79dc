"""“This is not me”: whoever got a patient's notice says that it went to a wrong number."""

from django.db import transaction

from inbox.access import audit
from inbox.phrases import phrase
from survey.lifecycle import events
from survey.links import tokens
from survey.models import Assignment, Concern, GuestAccount, Notice, NumberBlock
from survey.patients import accounts, survey_updates
from survey.patients.declines import Addressee

HOLDER = audit.Actor(phrase("the holder of a link"), phrase("her page"))


@transaction.atomic
def report(token: str) -> bool:
    """Block the link's number for its patient. False if the link is no longer in use."""
    link = tokens.find_and_lock(token)
    account = accounts.find_and_lock(link.assignment.patient_key) if link else None
    if not isinstance(link, Notice) or account is None:
        return False
    survey = link.assignment
    survey.recipient.account = account
    if tokens.is_revoked(link):
        return False
    block_tells_hospital = survey.task.takes_answers and survey.schedule.wants_notice
    if not block_tells_hospital:
        events.queue_about(survey, events.Outcome.NOTICE_FAILED, reason=survey_updates.WRONG_NUMBER)
    block(account, survey)
    audit.record(HOLDER, phrase("report wrong number"), "", subjects=[survey.subject])
    return True


def block(account: GuestAccount, survey: Assignment) -> None:
    """Send nothing more to the locked account's number, and tell the survey's staff."""
    NumberBlock.objects.get_or_create(**Addressee.of(account).block(NumberBlock.WRONG_NUMBER))
    survey.concerns.get_or_create(kind=Concern.Kind.WRONG_NUMBER)
    survey_updates.update_surveys(account)


def lift(patient_key: str) -> None:
    """Unblock the patient's number, which is right after all. Call this inside a transaction."""
    account = accounts.find_and_lock(patient_key)
    if account is None:
        return
    NumberBlock.objects.filter(**Addressee.of(account).block(NumberBlock.WRONG_NUMBER)).delete()
    survey_updates.update_surveys(account)
    for survey in accounts.surveys_of(account).filter(concerns__kind=Concern.Kind.DOUBTFUL_ANSWER):
        if all(notice.destination == account.phone for notice in survey.notices.all()):
            survey.concerns.filter(kind=Concern.Kind.DOUBTFUL_ANSWER).delete()

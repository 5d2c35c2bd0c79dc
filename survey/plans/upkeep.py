"""Beat's chore that keeps plans running: it makes repeats, notes misses, and applies changes."""

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Now

from inbox import ledger
from inbox.background.chores import limit_to_one_round
from inbox.background.heartbeats import run_isolated
from survey.lifecycle import orders
from survey.models import Assignment, Death, Enrolment, Plan
from survey.models.subqueries import has_any
from survey.patients import accounts, declines
from survey.plans import enrolments

MOST_PER_ROUND = 2000


def running() -> QuerySet[Enrolment]:
    """The enrolments that no CANCEL or death has ended, and whose event is still stored."""
    patient = Subquery(_surveys_of_each().values("recipient__account__patient_key")[:1])
    uncancelled = Enrolment.objects.filter(is_cancelled=False, event__isnull=False)
    has_died = has_any(Death.objects.filter(patient_key=OuterRef("patient_key")))
    return uncancelled.annotate(patient_key=patient).filter(~Q(has_died))


def keep_up() -> None:
    # The changed plans come first, since their patients' notices are held until then.
    behind = [
        running().filter(plan=each, revision__lt=each.revision) for each in Plan.objects.all()
    ]
    due = running().filter(update_at__lte=Now()).order_by("update_at")
    subjects = [subject for rows in (*behind, due) for subject in _subjects_of(rows)]
    for subject in limit_to_one_round(dict.fromkeys(subjects)):
        run_isolated(_update, subject)


def _subjects_of(rows: QuerySet[Enrolment]) -> list[str]:
    with_subject = rows.annotate(subject=Subquery(_surveys_of_each().values("subject")[:1]))
    return list(with_subject.values_list("subject", flat=True)[:MOST_PER_ROUND])


def _surveys_of_each() -> QuerySet[Assignment]:
    return Assignment.objects.filter(enrolment=OuterRef("pk"))


@transaction.atomic
def _update(subject: str) -> None:
    ledger.lock(subject)
    any_survey = Assignment.objects.filter(subject=subject).first()
    if any_survey is None or accounts.lock_patient_of(any_survey) is None:
        return  # the patient has been erased, or the order withdrawn
    surveys = orders.find(subject)
    if enrolment := running().filter(surveys=any_survey).first():
        refusals = declines.find_survey_refusals(surveys[0])
        enrolments.update(enrolment, enrolments.order_of(surveys, refusals), surveys)

"""Telling staff of the doubts about who holds a patient's link."""

from collections.abc import Iterator

from django.db.models import Count, Min, QuerySet

from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import counted, phrase
from survey.models import Concern

TITLES = {
    Concern.Kind.WRONG_NUMBER: phrase("Notices have gone to a wrong number"),
    Concern.Kind.LOCKED: phrase("A patient's page is locked"),
    Concern.Kind.DOUBTFUL_ANSWER: phrase("An answer may not be the patient's"),
}


def wrong_number_reports(patient_key: str) -> QuerySet[Concern]:
    reports = Concern.objects.filter(kind=Concern.Kind.WRONG_NUMBER)
    return reports.filter(assignment__recipient__account__patient_key=patient_key)


def one_for_each_order(concerns: QuerySet[Concern]) -> QuerySet[Concern]:
    """A plan's time points raise the same doubt together, and staff settle it once."""
    alike = concerns.values("assignment__subject", "kind")
    return Concern.objects.filter(pk__in=alike.annotate(first=Min("pk")).values("first"))


def conditions(known: set[str]) -> Iterator[Condition]:
    doubts = one_for_each_order(Concern.objects.all())
    for kind, count in doubts.values_list("kind").annotate(Count("pk")).order_by("kind"):
        detail = counted(
            "{count} survey waits for a member of staff.",
            "{count} surveys wait for a member of staff.",
            count,
        )
        yield Condition(f"concern:{kind}", TITLES[Concern.Kind(kind)], detail, "admin:concerns")

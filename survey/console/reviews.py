"""The department's list for the next working day: answers to read, and missed time points."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.phrases import counted, phrase
from survey.console import access, follow_ups
from survey.models import Assignment, Concern, GuestAccount, Review, Task
from survey.notices import phone_numbers
from survey.patients import declines
from survey.review.answers import Content

ORDERS_ON_A_PAGE = 30
MOST_ID_DIGITS = 18


class Finding(NamedTuple):
    review: Review
    marks: list[tuple[str, object]]  # each with the words for its doubt, if it has one
    words: list[list[str]]


@dataclass(frozen=True)
class Card:
    """The open reviews under one survey number."""

    survey: Assignment
    findings: list[Finding]  # the newest first
    missed: list[Review]

    @property
    def ids(self) -> str:
        return " ".join(str(each.pk) for each in (*(x.review for x in self.findings), *self.missed))

    @property
    def account(self) -> GuestAccount:
        return self.survey.recipient.account

    @property
    def is_withdrawn(self) -> bool:
        return self.survey.task.status == Task.Status.WITHDRAWN

    @cached_property
    def is_doubted(self) -> bool:
        doubts = Concern.objects.filter(kind=Concern.Kind.DOUBTFUL_ANSWER)
        return doubts.filter(assignment__in=[x.review.assignment for x in self.findings]).exists()

    @property
    def contact(self) -> Any:
        """A survey that was the wrong patient's keeps the details with which it came."""
        return self.survey.recipient if self.is_withdrawn else self.account

    @property
    def phone_as_dialled(self) -> str | None:
        return phone_numbers.as_dialled(self.contact.phone)

    @cached_property
    def refusals(self) -> declines.Refusals:
        return declines.find_survey_refusals(self.survey)


class ClosingForm(forms.Form):
    reviews = forms.RegexField(rf"^\d{{1,{MOST_ID_DIGITS}}}( \d{{1,{MOST_ID_DIGITS}}})*$")
    note = forms.CharField(required=False, max_length=2000)
    record = forms.IntegerField(required=False, min_value=1)  # the account whose page posted


def cards_for(reviews: QuerySet[Review]) -> list[Card]:
    """Group the reviews by their order. The order that has waited longest comes first."""
    related = ("form", "group", "task", "recipient__account", "enrolment__plan")
    rows = reviews.select_related("response", *(f"assignment__{each}" for each in related))
    by_subject = defaultdict(list)
    for review in rows.defer("response__content").order_by("opened_at", "pk"):
        by_subject[review.assignment.subject].append(review)
    return [
        Card(
            own[0].assignment,
            findings=[_finding_in(each) for each in reversed(own) if not each.missed_at],
            missed=[each for each in reversed(own) if each.missed_at],
        )
        for own in by_subject.values()
    ]


def show_list(request: HttpRequest) -> HttpResponse:
    permissions.require(request, access.READ_RECORD)
    waiting = access.reviews_visible_to(request.user)
    # Answers come before misses, so that a backlog of misses hides nothing that a patient wrote.
    by_order = waiting.values_list("assignment__subject").annotate(
        answered=Min("opened_at", filter=Q(missed_at=None)), since=Min("opened_at")
    )
    pages = Paginator(
        by_order.order_by("answered", "since", "assignment__subject"), ORDERS_ON_A_PAGE
    )
    shown = pages.get_page(request.GET.get("page"))
    subjects = [subject for subject, _answered, _since in shown]
    cards = cards_for(waiting.filter(assignment__subject__in=subjects))
    if subjects:
        audit.record(audit.web_user(request), phrase("view reviews"), "", subjects=subjects)
    return page(
        request,
        "survey/reviews.html",
        _("To review"),
        cards=sorted(cards, key=lambda card: subjects.index(card.survey.subject)),
        shown=shown,
        departments=", ".join(group.full_name for group in access.departments_of(request.user)),
    )


@require_POST
def close(request: HttpRequest) -> HttpResponse:
    """Close the reviews that the page showed. One that has opened since stays on the list."""
    permissions.require(request, access.READ_RECORD)
    form = ClosingForm(request.POST)
    if not form.is_valid():
        messages.warning(request, _("Nothing was changed. A note may have 2,000 characters."))
        return redirect("admin:reviews")
    given = form.cleaned_data
    if _close(request, list(map(int, given["reviews"].split())), given["note"]):
        messages.success(request, _("Marked as reviewed."))
    else:
        words = _("Nothing was saved: a colleague came first, or the answers have changed since.")
        if given["note"]:
            words += " " + _("Your note was: {note}").format(note=given["note"])
        messages.warning(request, words)
    return (
        redirect("admin:record", given["record"]) if given["record"] else redirect("admin:reviews")
    )


@transaction.atomic
def _close(request: HttpRequest, ids: list[int], note: str) -> bool:
    still_open = Review.objects.open().filter(pk__in=ids).select_for_update(of=["self"])
    subject_of = dict(still_open.order_by("pk").values_list("pk", "assignment__subject"))
    barred = access.barred_among(request, list(subject_of.values()))
    own = [pk for pk, subject in subject_of.items() if subject not in barred]
    if not own:
        return False
    actor = audit.web_user(request)
    Review.objects.filter(pk__in=own).update(closed_at=Now(), closed_by=actor.name)
    Review.objects.filter(pk=own[-1]).update(note=note or None)
    # The audit log outlives erasure, so the note stays out of it.
    detail = counted("{count} review", "{count} reviews", len(own))
    audit.record(actor, phrase("close reviews"), detail, subjects=map(subject_of.__getitem__, own))
    return True


def _finding_in(review: Review) -> Finding:
    content = Content.load(review.content) if review.content else Content({}, [], [])
    marks = [(mark, follow_ups.DOUBTS.get(doubt)) for mark, doubt in content.marks.items()]
    return Finding(review, marks, content.words)

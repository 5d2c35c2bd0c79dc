"""Keeping users to their own departments' patients, except in an emergency."""

import time
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console.pages import Barred, RevealForm, page
from inbox.phrases import phrase
from survey.models import Assignment, Concern, FollowUp, Group, GuestAccount, Review
from survey.patients import identity, messages

MAY_LOOK_BEYOND = "survey.follow_up"
READ_RECORD = "survey.read_record"
EMERGENCY_LASTS = timedelta(hours=1)
GRANTS = "emergency access"  # in the session: when access ends, by survey or follow-up
BUTTON = "emergency"


def departments_of(user: Any) -> list[Group]:
    """A department is a hospital group. A user who is in none sees all patients."""
    return list(Group.objects.filter(members=user.pk))


def is_clinical(user: Any) -> bool:
    """Whether the user cares for patients, and not for the queues."""
    return user.has_perm(READ_RECORD) and not user.has_perm(permissions.MEND)


def surveys_visible_to(user: Any, surveys: QuerySet[Assignment]) -> QuerySet[Assignment]:
    own = departments_of(user)
    return surveys.filter(group__in=own) if own else surveys


def concerns_visible_to(user: Any) -> QuerySet[Concern]:
    own = departments_of(user)
    return Concern.objects.filter(assignment__group__in=own) if own else Concern.objects.all()


def reviews_visible_to(user: Any) -> QuerySet[Review]:
    own, still_open = departments_of(user), Review.objects.open()
    return still_open.filter(assignment__group__in=own) if own else still_open


def follow_ups_visible_to(user: Any) -> QuerySet[FollowUp]:
    """A user also sees follow-ups of no department, and open ones taken on in an emergency."""
    own = departments_of(user)
    if not own:
        return FollowUp.objects.all()
    held_by_user = Q(taken_by=user.get_username(), closed_at=None)
    return FollowUp.objects.filter(Q(group__in=own) | Q(group=None) | held_by_user)


def survey_or_404(request: HttpRequest, pk: int) -> Assignment:
    survey = get_object_or_404(Assignment, pk=pk)
    require_survey(request, survey.subject)
    return survey


def patient_or_404(request: HttpRequest, pk: int) -> GuestAccount:
    account = get_object_or_404(GuestAccount, pk=pk)
    require_patient(request, account.patient_key)
    return account


def require_patient(request: HttpRequest, patient_key: str) -> None:
    """A patient belongs to every department that has a survey for that patient."""
    if is_only_elsewhere(request, patient_key):
        require_survey(request, _surveys_of(patient_key).latest("pk").subject)


def require_survey(request: HttpRequest, subject: str) -> None:
    """An unregistered survey number has no department yet, so any user may see it."""
    if patient_key := messages.patient_key_in(subject):
        require_patient(request, patient_key)
    elif barred_among(request, [subject]):
        group = Group.objects.filter(assignment__subject=subject).distinct().get()
        raise Barred(_ask_for_a_reason(request, subject, group, subjects=[subject]))


def barred_among(request: HttpRequest, subjects: list[str]) -> set[str]:
    own = departments_of(request.user)
    if not own:
        return set()
    foreign = Assignment.objects.filter(subject__in=subjects).exclude(group__in=own)
    foreign_subjects = foreign.values_list("subject", flat=True)
    return {subject for subject in foreign_subjects if not _has_grant(request, subject)}


def is_only_elsewhere(request: HttpRequest, patient_key: str) -> bool:
    subjects = list(set(_surveys_of(patient_key).values_list("subject", flat=True)))
    return bool(subjects) and len(barred_among(request, subjects)) == len(subjects)


def require_follow_up(request: HttpRequest, follow_up: FollowUp) -> None:
    if follow_up.group and not follow_ups_visible_to(request.user).filter(pk=follow_up.pk).exists():
        subjects = [follow_up.assignment.subject] if follow_up.assignment else []
        grant = subjects[0] if subjects else f"follow-up {follow_up.pk}"
        if not _has_grant(request, grant):
            raise Barred(_ask_for_a_reason(request, grant, follow_up.group, subjects))


def _surveys_of(patient_key: str) -> QuerySet[Assignment]:
    survivor = identity.surviving_key(patient_key)
    return Assignment.objects.filter(recipient__account__patient_key=survivor)


def _has_grant(request: HttpRequest, grant: str) -> bool:
    return bool(request.session.get(GRANTS, {}).get(grant, 0) > time.time())


def _ask_for_a_reason(
    request: HttpRequest, grant: str, group: Group, subjects: list[str]
) -> HttpResponse:
    form = None
    if request.user.has_perm(MAY_LOOK_BEYOND):
        form = RevealForm(request.POST if BUTTON in request.POST else None)
    if form and form.is_valid():
        detail = phrase("a patient of {department}", department=group.code)
        actor, reason = audit.web_user(request), form.cleaned_data["reason"]
        audit.record(actor, phrase("look beyond own department"), detail, reason, subjects=subjects)
        ends_at = time.time() + EMERGENCY_LASTS.total_seconds()
        request.session[GRANTS] = request.session.get(GRANTS, {}) | {grant: ends_at}
        return redirect(request.get_full_path())
    barrier = page(request, "survey/other_department.html", _("Another department"), form=form)
    barrier.status_code = 403
    return barrier

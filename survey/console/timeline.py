"""What a survey's timeline shows, masked and revealed."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from inbox.console import wording
from inbox.console.timeline import Entry
from inbox.models import Message
from inbox.phrases import phrase, phrase_in, worded
from survey.console import masks
from survey.console.masks import mask
from survey.lifecycle import orders
from survey.lifecycle.send_time import Timing
from survey.links.helped_links import ENTERERS
from survey.models import (
    Assignment,
    Concern,
    FollowUp,
    GuestAccount,
    Notice,
    Response,
    Task,
    hashes,
)
from survey.notices import holds, progress, reminders
from survey.patients import birth_dates, declines, identity, messages
from survey.repairs import reassignment


def masked_context(subject: str, chosen: Assignment | None = None) -> dict[str, Any]:
    """Of a plan, the facts are those of the time point that is `chosen`, or else the current."""
    if patient_key := messages.patient_key_in(subject):
        accounts = GuestAccount.objects.filter(patient_key=identity.surviving_key(patient_key))
        account = accounts.first()
        return {"account": account} if account else {}
    order = orders.find(subject)
    former = reassignment.withdrawn_from(subject).select_related("task")
    withdrawn = list({each.subject: each for each in former}.values())
    if not order:
        return {"withdrawn": withdrawn} if withdrawn else {}
    survey = chosen or orders.current_of(order)
    responses = list(Response.objects.filter(assignment__in=order))
    answered = {each.assignment_id for each in responses if each.voided_at is None}
    by_id = {each.pk: each for each in order}
    all_notices = list(
        Notice.objects.filter(assignment__in=order).defer("token").order_by("queued_at")
    )
    for notice in all_notices:
        notice.assignment = by_id[notice.assignment_id]  # or each would read its survey again
    notices = [each for each in all_notices if each.assignment_id == survey.pk]
    account, refusals = survey.recipient.account, declines.find_survey_refusals(survey)
    follow_ups = FollowUp.objects.filter(assignment__in=order)
    mobile = mask(survey.recipient.phone, last=4)
    successor, patient = _successor(survey), masks.masked_details(account)
    if successor:  # a withdrawn survey shows the details with which it came
        patient |= {_("Name"): mask(survey.recipient.name, first=1), _("Mobile"): mobile}
    return {
        "survey": survey,
        "withdrawn": withdrawn,
        "successor": successor,
        "owner_keys": identity.all_keys(survey.patient_key),
        "subject_name": survey.number,
        "patient": patient,
        "account": account,
        "refusals": refusals,
        "is_locked": birth_dates.is_locked(account),
        "is_doubted": Concern.objects.filter(
            assignment__in=order, kind=Concern.Kind.DOUBTFUL_ANSWER
        ).exists(),
        "notices": [
            (each, _number_of(each, masked=True), progress.describe(each)) for each in notices
        ],
        "next_notice": _describe_next_notice(survey, mobile, has_others=bool(notices)),
        "next_reminder": _describe_next_reminder(notices),
        "follow_ups": list(follow_ups.only("closed_at").order_by("pk")),
        "can_be_voided": survey.pk in answered and not survey.timepoint,
        "time_points": [(each, each.pk in answered) for each in order if each.timepoint],
        "entries": [*_notice_entries(all_notices), *_response_entries(responses)],
    }


def revealed(subject: str) -> dict[str, Any]:
    survey = orders.find_current(subject)
    if survey is None:
        return {}
    readable = Response.objects.filter(assignment__subject=subject, content__isnull=False)
    responses = readable.select_related("questionnaire", "assignment").order_by("pk")
    notices = Notice.objects.filter(assignment__subject=subject).defer("token")
    numbers = dict.fromkeys(_number_of(each) for each in notices)
    return {
        "record": phrase("the patient's name, numbers and answers"),
        "owner_keys": identity.all_keys(survey.patient_key),
        "patient": contact_details(survey) | {_("Notices were for"): ", ".join(numbers)},
        "responses": responses_in_words(responses),
    }


def contact_details(survey: Assignment) -> dict[str, str | None]:
    """The patient's present details. An ended survey's own copy may be out of date."""
    account = survey.recipient.account
    # A survey that was the wrong patient's keeps the details with which it came.
    known = survey.recipient if survey.task.status == Task.Status.WITHDRAWN else account
    contact = {_("Name"): known.name, _("Patient number"): account.patient_number}
    if prior := masks.prior_numbers(account):
        contact[_("Prior numbers")] = ", ".join(prior)
    contact[_("Mobile")] = known.phone
    if account.birth_date:
        contact[_("Birth date")] = account.birth_date
    return contact


def responses_in_words(
    responses: Iterable[Response],
) -> list[tuple[Response, str, list[list[str]]]]:
    """Each response, with who entered it (if it was given with help) and its answers."""
    return [
        (
            response,
            worded(_enterer_of(response)),
            response.questionnaire.questions.in_words(response.content["answers"]),
        )
        for response in responses
    ]


def rows_to_reveal(subject: str) -> Q:
    """Select the survey's ledger rows. A wrong patient's rows go with the withdrawn survey."""
    survey = orders.find_current(subject)
    own_keys = identity.all_keys(survey.patient_key) if survey else []
    if survey and (successor := _successor(survey)):
        return Q(subject=successor, owner_key__in=own_keys)
    withdrawn = reassignment.withdrawn_from(subject)
    patients = withdrawn.values_list("recipient__account__patient_key", flat=True)
    former = {key for patient_key in patients for key in identity.all_keys(patient_key)}
    return Q(subject=subject) & ~Q(owner_key__in=former - {*own_keys})


def _enterer_of(response: Response) -> str:
    return ENTERERS.get((response.content or {}).get("entered_by", ""), "")


def _successor(survey: Assignment) -> str:
    """For a withdrawn survey, the subject of its number."""
    return hashes.subject(survey.number) if survey.task.status == Task.Status.WITHDRAWN else ""


def _number_of(notice: Notice, masked: bool = False) -> str:
    # After a revocation, the survey's number may be another than the notice went to.
    phone = notice.phone if notice.revoked_at else notice.destination
    if not phone:
        return _("a number that is not kept")
    return mask(phone, last=4) if masked else str(phone)


def _notice_entries(notices: list[Notice]) -> Iterator[Entry]:
    for notice in notices:
        number = _number_of(notice, masked=True)
        if notice.reminds_of:
            accepted = phrase("The provider accepted the reminder to {number}", number=number)
            ended = phrase("The reminder to {number} ended", number=number)
        else:
            accepted = phrase("The provider accepted the notice to {number}", number=number)
            ended = phrase("The notice to {number} ended", number=number)
        if notice.accepted_at:
            yield Entry(notice.accepted_at, accepted)
        if notice.ended_at:
            state = progress.describe(notice).state
            yield Entry(notice.ended_at, ended, state, phrase_in(notice, "note"))
        if notice.revoked_at and not notice.reminds_of:
            revoked = phrase("The link in the notice to {number} was revoked", number=number)
            yield Entry(notice.revoked_at, revoked)


def _response_entries(responses: list[Response]) -> Iterator[Entry]:
    for response in responses:
        enterer = _enterer_of(response)
        if enterer and "helped_by" in response.content:
            words = phrase("Answered with help: entered by {who}", who=enterer)
        elif enterer:
            words = phrase("Answered at her link by {who}", who=enterer)
        else:
            words = phrase("The patient answered")
        yield Entry(response.submitted_at, words)
        if response.voided_at:
            yield Entry(response.voided_at, phrase("An operator voided the response"))


def _describe_next_notice(survey: Assignment, masked_number: str, has_others: bool) -> str:
    schedule = survey.schedule
    if schedule.notice_id:
        in_outbox = Message.objects.open().filter(topic=holds.TOPIC, subject=survey.subject)
        return _("It waits in the outbox; see below.") if in_outbox.exists() else ""
    if schedule.awaits_time:
        return _("It waits for an operator to set its time. The hospital's could not be read.")
    if schedule.due_at is None:
        return _("None is scheduled: {why}.").format(why=_why_no_notice(survey, has_others))
    hold = holds.why_waiting(survey.pk) if schedule.due_at <= timezone.now() else ""
    if hold:
        words = _("Due {time}, to {number}. Waiting: {hold}.")
    else:
        words = _("Due {time}, to {number}.")
    due = wording.format_time(schedule.due_at)
    return words.format(time=due, number=masked_number, hold=worded(hold))


def _describe_next_reminder(notices: list[Notice]) -> str:
    for notice in notices:
        due_at = reminders.next_due_at(notice)
        if due_at and notice.remind_at:
            return _("Due {time}.").format(time=wording.format_time(max(due_at, notice.remind_at)))
    return ""


def _why_no_notice(survey: Assignment, has_others: bool) -> str:
    if not survey.task.takes_answers:
        return _("the survey is {standing}").format(standing=str(survey.task).lower())
    if survey.schedule.was_wrong_number:
        return _("her mobile number was reported as not hers")
    if survey.schedule.was_declined:
        return _("the patient had declined when the hospital asked for one")
    if survey.schedule.timing == Timing.NEVER:
        return _("its time stands for never")
    if survey.schedule.timing == Timing.UNREADABLE and survey.recipient.phone:
        return _("its time could not be read, and no notice was asked for")
    if reassignment.withdrawn_from(survey.subject).exists():  # the choice may be an operator's
        return _("none was asked for") if survey.recipient.phone else _("no mobile number is known")
    if not survey.recipient.phone:
        return _("the hospital gave no usable mobile number, as with a landline")
    if has_others:
        return _("the hospital has asked for no other")
    return _("the hospital has asked for none (sendYn N)")

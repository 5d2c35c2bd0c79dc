"""One survey as its timeline tells it."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from inbox.console import wording
from inbox.console.timeline import Entry
from survey.models import Assignment, Notice, Response
from survey.notices import holds
from survey.questions.items import Definition


def mask(text: str | None, first: int = 0, last: int = 0) -> str:
    """Enough to confirm what a caller says, and never half of it."""
    if not text:
        return "none"
    if len(text) < 2 * (first + last):
        return "•••"
    return f"{text[:first]}•••{text[len(text) - last :]}"


def masked(subject: str) -> dict[str, Any]:
    survey = _survey(subject)
    if survey is None:
        return {}
    responses = list(survey.responses.defer("content"))
    return {
        "survey": survey,
        "subject_name": survey.number,
        "patient": {
            "Name": mask(survey.recipient.name, first=1),
            "Patient number": mask(survey.recipient.account.patient_number, last=2),
            "Mobile": mask(survey.recipient.phone, last=4),
        },
        "notice_standing": _notice_standing(survey),
        "can_be_voided": any(response.voided_at is None for response in responses),
        "entries": [*_notice_entries(survey), *_response_entries(responses)],
    }


def revealed(subject: str) -> dict[str, Any]:
    survey = _survey(subject)
    if survey is None:
        return {}
    responses = survey.responses.filter(content__isnull=False).select_related("questionnaire")
    return {
        "record": str(survey),
        "patient": {
            "Name": survey.recipient.name,
            "Patient number": survey.recipient.account.patient_number,
            "Mobile": survey.recipient.phone,
        },
        "responses": [(response, _answers_in_words(response)) for response in responses],
    }


def _survey(subject: str) -> Assignment | None:
    related = ("form", "group", "task", "schedule", "recipient__account")
    return Assignment.objects.select_related(*related).filter(subject=subject).first()


def _notice_standing(survey: Assignment) -> str:
    schedule = survey.schedule
    if schedule.notice:
        return _in_words(schedule.notice)
    if schedule.due_at is None:
        last_sent = survey.notices.exclude(accepted_at=None).order_by("accepted_at").last()
        if last_sent is None:
            return "None is scheduled."
        return f"{_in_words(last_sent)} No other is scheduled."
    due = f"Due {wording.clock(schedule.due_at)}."
    hold = holds.hold_on(survey.pk) if schedule.due_at <= timezone.now() else ""
    return f"{due} Waiting: {hold}." if hold else due


def _in_words(notice: Notice) -> str:
    revoked = "Its link is revoked." if notice.revoked_at else ""
    return " ".join(filter(None, [f"{notice.get_state_display()}.", notice.note, revoked]))


def _notice_entries(survey: Assignment) -> Iterator[Entry]:
    for notice in survey.notices.defer("token"):
        if notice.accepted_at:
            yield Entry(notice.accepted_at, "The provider accepted the notice")
        if notice.ended_at:
            yield Entry(notice.ended_at, "The notice ended", notice.state, notice.note)
        if notice.revoked_at:
            yield Entry(notice.revoked_at, "A notice's link was revoked")


def _response_entries(responses: list[Response]) -> Iterator[Entry]:
    for response in responses:
        yield Entry(response.submitted_at, "The patient answered")
        if response.voided_at:
            yield Entry(response.voided_at, "An operator voided the response")


def _answers_in_words(response: Response) -> list[tuple[str, str]]:
    items = Definition.model_validate(response.questionnaire.definition).by_link_id()
    answers = response.content["answers"]
    return [
        (item.text, ", ".join(map(item.words_for, answers[link_id])))
        for link_id, item in items.items()
        if link_id in answers
    ]

"""The columns that every form's table has."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.utils import timezone

from inbox.keys import keyring
from inbox.text.writing import Cell, Row
from survey.links.helped_links import ENTERERS
from survey.notices import phone_numbers
from survey.patients import consents
from survey.reporting.export.records import Record, Time

SEPARATOR = "|"
STATUSES = {
    "OPEN": "It can still be answered.",
    "EXPIRED": "It expired unanswered.",
    "MISSED": "It is a plan's time point, and its window passed unanswered.",
    "DECLINED": "Unanswered: she declined it, or got no notice since she had declined all.",
    "CANCELLED": "The hospital cancelled it, or a change of its plan took it out.",
    "DECEASED": "It was closed unanswered, because she has died.",
    "SUBMITTED": "It was answered at the hospital, so its answers are not here.",
    "ANSWERED": "Its answers are in this row.",
    "WIPED": "It was answered, and retention has wiped the answers.",
}


@dataclass(frozen=True)
class Fact:
    name: str
    kind: str
    meaning: str
    read: Callable[[Record], Cell]
    codes: Mapping[str, str] = field(default_factory=dict)

    def codebook(self, heading: str) -> Iterator[Row]:
        for value, label in (self.codes or {"": ""}).items():
            yield heading, None, self.kind, self.meaning, value, label, None


def boolean_cell(value: bool | None) -> Cell:
    return None if value is None else str(value).lower()


def _pseudonym(letter: str, key: str) -> str:
    """The letter keeps a spreadsheet from taking the pseudonym for a number."""
    return letter + keyring.digest("pseudonym", key)[:20]


def _time(name: str, meaning: str, read: Callable[[Record], Time | None]) -> Fact:
    def cell(record: Record) -> Cell:
        moment = read(record)
        if not moment:
            return None
        local = datetime.fromisoformat(moment).astimezone(timezone.get_default_timezone())
        return local.isoformat(" ")[: len("2027-01-31 09:30:00")]

    return Fact(name, "dateTime", f"{meaning}, in {settings.TIME_ZONE}.", cell)


def _consents(
    name: str, meaning: str, is_listed: Callable[[consents.AnsweredConsent], bool]
) -> Fact:
    def cell(record: Record) -> Cell:
        asked = record.content.get("consents", [])
        return SEPARATOR.join(each["code"] for each in asked if is_listed(each))

    return Fact(name, "string", f"{meaning}, with {SEPARATOR} between them.", cell)


def _urgent_cell(record: Record) -> Cell:
    return boolean_cell(record.content.get("urgent"))


USUAL = [
    Fact(
        "pseudonym",
        "string",
        "The patient. It is the same in every export and for every form.",
        lambda record: _pseudonym("P", record.survey.patient_key),
    ),
    Fact(
        "survey",
        "string",
        "The survey. It is the same in every export.",
        lambda record: _pseudonym("S", record.survey.subject + record.survey.timepoint),
    ),
    Fact("group", "string", "The hospital group.", lambda record: record.survey.group),
    Fact("status", "choice", "How the survey stands.", lambda record: record.status, STATUSES),
    _time("registered_at", "When it was registered", lambda record: record.survey.registered_at),
    _time(
        "notified_at", "When its first notice went out", lambda record: record.survey.notified_at
    ),
    _time("answered_at", "When its answers were sent", lambda record: record.answered_at),
    Fact("version", "integer", "Of the questions that she answered.", lambda each: each.version),
    Fact(
        "entered_by",
        "choice",
        "Who entered the answers. At a notice's link it is the patient, unless a proxy said so.",
        lambda record: record.content.get("entered_by", "patient") if record.content else None,
        ENTERERS,
    ),
    _consents("consents_given", "The codes of the consents that she gave", consents.is_in_force),
    _consents(
        "consents_refused",
        "The codes of the consents that she did not give, or has withdrawn",
        lambda each: not consents.is_in_force(each),
    ),
    Fact("urgent", "boolean", "An answer was urgent.", _urgent_cell),
    Fact("score", "decimal", "The total score.", lambda record: record.content.get("score")),
    Fact(
        "plan",
        "string",
        "The plan, if the survey is one of its time points.",
        lambda record: record.survey.plan,
    ),
    Fact("timepoint", "string", "Its name in the plan.", lambda record: record.survey.timepoint),
    _time("event_at", "The event that the plan counts from", lambda record: record.survey.event_at),
    _time("due_at", "When the time point's window opens", lambda record: record.survey.due_at),
]


def _named(*names: str) -> list[Fact]:
    by_name = {fact.name: fact for fact in USUAL}
    return [by_name[name] for name in names]


OF_AN_ENROLMENT = _named("pseudonym", "group", "plan", "event_at")
OF_A_TIME_POINT = [
    *_named("status", "due_at", "answered_at"),
    Fact("form", "string", "The form's code.", lambda record: record.survey.form),
    *_named("version", "entered_by", "urgent", "score"),
]

_UNTIL_WIPED = "Blank once retention has wiped it."
IDENTIFYING = [
    Fact("survey_number", "string", "The hospital's number.", lambda record: record.survey.number),
    Fact("patient_number", "string", _UNTIL_WIPED, lambda record: record.survey.patient_number),
    Fact("patient_name", "string", _UNTIL_WIPED, lambda record: record.survey.patient_name),
    Fact(
        "mobile_number",
        "string",
        _UNTIL_WIPED,
        lambda record: phone_numbers.as_dialled(record.survey.phone),
    ),
]

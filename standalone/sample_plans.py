"""The demo's two plans, and a few patients who have been on them for up to a year."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from standalone.sample_forms import SAMPLES
from survey import registration
from survey.catalogue.forms_csv import import_forms
from survey.catalogue.versions import import_questionnaire
from survey.lifecycle import closing, orders
from survey.models import Assignment, Form, Notice, Response, Review, Task, hashes
from survey.notices import phone_numbers
from survey.plans import editing, files
from survey.plans.enrolments import EventTime
from survey.questions.answering import judging
from survey.review import answers, missed

FOLDER = SAMPLES / "plans"
URGENT = {"KNEE01": [], "CHEMO01": ["pain>=9", "fever=True"]}
FOR_REVIEW = {"KNEE01": ["score-3", "pain+2"], "CHEMO01": ["pain+2", "score+4"]}
ON_THE_LIST_FOR = timedelta(days=21)  # what is older has been reviewed


class Patient(NamedTuple):
    number: str
    plan: str
    days_since_event: int
    misses: tuple[str, ...] = ()
    worsens_at: str = ""
    then_writes: str = ""


PATIENTS = [
    Patient(
        "DEMO-KNEE", "KNEE", 368, (), "12m", "The knee has been swollen since I fell last week."
    ),
    Patient("DEMO-KNEE-2", "KNEE", 122, ("3m",)),
    Patient("DEMO-KNEE-3", "KNEE", 200),
    Patient("DEMO-KNEE-4", "KNEE", -10),
    Patient(
        "DEMO-WEEKLY",
        "CHEMO",
        358,
        ("week@17w", "week@40w"),
        "week@50w",
        "I cannot keep food down.",
    ),
    Patient("DEMO-WEEKLY-2", "CHEMO", 64, ("week@8w",)),
]
GROUPS = {"KNEE": "ORTH", "CHEMO": "ONC"}
EARLY_WORDS = {"6w": "I can sleep through the night again.", "week@4w": "Food tastes of metal."}
RECOVERY = {"before": 1.0, "6w": 1.7, "3m": 2.6, "6m": 3.4, "12m": 3.6}  # of 4, in each question


def load() -> None:
    """Call this inside a transaction."""
    import_forms((FOLDER / "forms.csv").read_bytes())
    for code, urgent in URGENT.items():
        data = (FOLDER / f"{code}.json").read_bytes()
        form = Form.objects.get(code=code)
        import_questionnaire(form, data, total_rule="sum", urgent=urgent, review=FOR_REVIEW[code])
    proposals, _remarks = files.read((FOLDER / "plans.csv").read_bytes())
    for proposal in proposals:
        editing.save(proposal, audit.shell_user())
    for place, patient in enumerate(PATIENTS):
        _enrol(patient, place)
        _play_history(patient, random.Random(place))
    old = Review.objects.filter(opened_at__lt=timezone.now() - ON_THE_LIST_FOR)
    old.update(closed_at=timezone.now(), closed_by="admin")


def _enrol(patient: Patient, place: int) -> None:
    ledger.lock(hashes.subject(patient.number))
    event_at = timezone.localtime() - timedelta(days=patient.days_since_event)
    dispatch = registration.Dispatch(
        survey_number=patient.number,
        patient_number=patient.number,
        form_code=patient.plan,
        dispatch_id="",
        name=f"Sample patient {patient.number.removeprefix('DEMO-')}",
        phone=phone_numbers.mobile_number(f"010-0002-{place + 1:04}"),
        wants_notice=True,
        notice_due_at=timezone.now(),
        event=EventTime(event_at.replace(minute=0, second=0, microsecond=0), is_named=True),
    )
    registration.send(dispatch, registration.Terms(GROUPS[patient.plan], timedelta(days=14), []))


def _play_history(patient: Patient, chance: random.Random) -> None:
    """Answer what is past. A time point that is open now is left to its real notice."""
    for survey in orders.find(hashes.subject(patient.number)):
        if not (survey.is_missed or survey.timepoint == patient.worsens_at):
            continue
        due_at = survey.window_opens_at
        Notice.objects.create(assignment=survey, expires_at=survey.task.expires_at)
        survey.notices.update(
            state=Notice.State.DELIVERED, queued_at=due_at, accepted_at=due_at, ended_at=due_at
        )
        if survey.timepoint in patient.misses:
            survey.reviews.update(opened_at=survey.task.expires_at)
        else:
            answered_at = due_at + timedelta(hours=chance.uniform(1, 30))
            _answer(survey, _typed_by(patient, survey, chance), answered_at)


def _typed_by(patient: Patient, survey: Assignment, chance: random.Random) -> dict[str, object]:
    """What the patient enters, by link id. A choice is given by its place."""
    is_worse = survey.timepoint == patient.worsens_at
    words = patient.then_writes if is_worse else EARLY_WORDS.get(survey.timepoint, "")
    if patient.plan == "KNEE":
        level = RECOVERY[survey.timepoint] - 1.3 * is_worse
        names = ("stairs", "walking", "rising", "sleep", "kneeling")
        able = {name: min(4, max(0, round(level + chance.uniform(-0.6, 0.6)))) for name in names}
        return able | {"pain": round(9.5 - 2.4 * level), "words": words}
    level = 2.3 if is_worse else (1.2, 0.7, 0.3)[int(survey.timepoint[5:-1]) % 3]
    names_of_symptoms = ("nausea", "tiredness", "appetite")
    felt = {name: round(level + chance.uniform(-0.4, 0.4)) for name in names_of_symptoms}
    return felt | {"pain": 6 if is_worse else chance.choice((2, 2, 3)), "fever": 1, "words": words}


def _answer(survey: Assignment, typed: dict[str, object], answered_at: datetime) -> None:
    """Store a response as of that time. The simulated hospital gets no result for the past."""
    version = survey.form.questionnaire
    assert version is not None
    names = judging.field_names(version.questions)
    fields = {names[link_id]: [str(value)] for link_id, value in typed.items() if value != ""}
    sheet = judging.from_fields(version.questions, fields)
    scores = {"score": sheet.score, "scores": sheet.scores}
    response = Response.objects.create(
        assignment=survey,
        questionnaire=version,
        content={"answers": sheet.answers, "consents": [], "urgent": False, **scores},
        submitted_at=answered_at,
    )
    closing.close(survey, Task.Status.ANSWERED)
    missed.withdraw_reviews(survey)
    answers.open_if_needed(survey, version, sheet, response)
    survey.reviews.update(opened_at=answered_at)

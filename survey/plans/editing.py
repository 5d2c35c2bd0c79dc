"""Saving a plan, and saying beforehand whom that affects. `upkeep` then moves the surveys."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.phrases import counted, joined, phrase
from survey.catalogue.spelling import Spellings, folded
from survey.models import Assignment, Form, Plan, TimePoint
from survey.models.catalogue import CODE_LENGTH
from survey.plans import calendar, rows, spans, upkeep
from survey.plans.steps import Comparison, Window

MOST_NAMED = 20  # survey numbers, in a report


class BadCode(Exception):
    """The argument is a phrase that follows the name of the code's field."""


@dataclass(frozen=True)
class Proposal:
    """A plan as somebody wants it. A blank title or event name keeps the stored one."""

    code: str
    title: str
    event_name: str
    points: list[TimePoint]

    def find_stored(self) -> Plan | None:
        return Plan.objects.filter(code=self.code).first()

    def changes_points_of(self, plan: Plan) -> bool:
        return _as_set(self.points) != _as_set(_points_of(plan))


@dataclass
class Effect:
    """What saving a proposal does to the patients who are on its plan."""

    patients: set[int] = field(default_factory=set)
    numbers: list[str] = field(default_factory=list)  # of their orders
    added: Counter[str] = field(default_factory=Counter)  # surveys, by the name of their row
    moved: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)

    def note(self, survey: Assignment, old: dict[str, Window], new: dict[str, Window]) -> None:
        """Add one enrolment, with the windows that it has and those that it would have."""
        if old != new:
            self.patients.add(survey.recipient.account_id)
            self.numbers.append(survey.number)
        self.added.update(map(_row_name, new.keys() - old.keys()))
        self.removed.update(map(_row_name, old.keys() - new.keys()))
        self.moved.update(_row_name(name) for name in old.keys() & new if old[name] != new[name])

    def summary(self) -> list[str]:
        if not self.patients:
            return [phrase("No patient is affected.")]
        count = len(self.patients)
        lines: list[str] = [
            counted("{count} patient is affected.", "{count} patients are affected.", count)
        ]
        if self.added:
            lines.append(phrase("Surveys added: {counts}.", counts=_list_counts(self.added)))
        if self.moved:
            lines.append(phrase("Surveys changed: {counts}.", counts=_list_counts(self.moved)))
        if self.removed:
            lines.append(phrase("Surveys called off: {counts}.", counts=_list_counts(self.removed)))
        return [*lines, phrase("What is open, answered or missed stays, and nothing is resent.")]

    def name_orders(self) -> list[str]:
        named = [*self.numbers[:MOST_NAMED], *(["…"] if self.numbers[MOST_NAMED:] else [])]
        return (
            [phrase("Their survey numbers: {numbers}", numbers=", ".join(named))] if named else []
        )


def check_code(code: str) -> None:
    """Raise BadCode unless a plan has this code, or may be given it."""
    if not code:
        raise BadCode(rows.EMPTY)
    if len(code) > CODE_LENGTH or not code.isprintable():
        raise BadCode(phrase("must be plain text of at most {most} characters", most=CODE_LENGTH))
    if folded(code) in map(folded, Form.objects.values_list("code", flat=True)):
        raise BadCode(phrase("{code} is a form's code. A plan needs one of its own", code=code))
    if twin := Spellings(Plan).twin_of(code):
        raise BadCode(phrase("{code} is registered as {twin}", code=code, twin=twin))


def find_effect(proposal: Proposal) -> Effect:
    effect, plan, now = Effect(), proposal.find_stored(), timezone.now()
    if plan is None or not proposal.changes_points_of(plan):
        return effect
    stored_points = _points_of(plan)
    surveys = Assignment.objects.filter(enrolment__in=upkeep.running().filter(plan=plan))
    surveys = surveys.select_related("task", "enrolment", "recipient").order_by("enrolment")
    unneeded = ("newest_reference", "echoes", "consents", "recipient__name", "recipient__phone")
    for enrolment, group in groupby(surveys.defer(*unneeded).iterator(), lambda x: x.enrolment):
        own = list(group)
        assert enrolment is not None
        old = _windows(own, stored_points, enrolment.revised_at(plan))
        effect.note(own[0], old, _windows(own, proposal.points, now))
    return effect


def foretell(proposal: Proposal, effect: Effect) -> list[str]:
    """Say what saving would do."""
    if proposal.find_stored() is None:
        return [phrase("Plan {plan} is new.", plan=proposal.code)]
    return [phrase("Plan {plan}:", plan=proposal.code), *effect.summary()]


@transaction.atomic
def save(proposal: Proposal, actor: audit.Actor) -> tuple[list[str], Effect]:
    """Save the plan, and return a report and the effect on its patients."""
    ledger.lock("plans")  # two saves must not mix their time points
    effect = find_effect(proposal)
    plan, is_new = Plan.objects.get_or_create(code=proposal.code, defaults={"title": proposal.code})
    names = (proposal.title or plan.title, proposal.event_name or plan.event_name)
    has_new_points = proposal.changes_points_of(plan)
    if not has_new_points and names == (plan.title, plan.event_name):
        return [phrase("Plan {plan} is unchanged.", plan=plan)], effect
    plan.title, plan.event_name = names
    if has_new_points:
        plan.revision, plan.revised_at = plan.revision + 1, timezone.now()
        plan.time_points.all().delete()
        for point in proposal.points:
            point.plan = plan
        TimePoint.objects.bulk_create(proposal.points)
    plan.save()

    listed = ", ".join(point.name for point in proposal.points)
    report: list[str]
    if is_new:
        report = [
            phrase("Plan {plan} is made, with the time points {names}.", plan=plan, names=listed)
        ]
    else:
        saved = phrase("Plan {plan} now has the time points {names}.", plan=plan, names=listed)
        report = [saved, *effect.summary()]
    audit.record(actor, phrase("save plan"), joined(" ", report))
    return report, effect


def find_cautions(proposal: Proposal) -> Iterator[str]:
    """Say what may be meant, but is often a slip."""
    for form in dict.fromkeys(point.form for point in proposal.points):
        if form.questionnaire_id is None:
            yield phrase("Form {form} has no questions, so its notices will wait.", form=form)
        if not form.groups.exists():
            yield phrase(
                "Form {form} is distributed to no group, so the plan cannot start.", form=form
            )
    for point in proposal.points:
        lead = -spans.read(point.after).rough_days
        if lead > 0 and (point.valid_days is None or point.valid_days > lead) and not point.every:
            yield phrase(
                "{name} may be answered after the event, unless its window is {days} days at most.",
                name=point.name,
                days=int(lead),
            )


def _windows(
    surveys: Sequence[Assignment], points: list[TimePoint], revised_at: datetime | None
) -> dict[str, Window]:
    enrolment = surveys[0].enrolment
    assert enrolment is not None
    assert enrolment.event_at is not None
    slots = calendar.slots_of(points, enrolment.event_at, surveys[0].valid_for)
    return Comparison(surveys, slots, revised_at, enrolment.excused_until).windows_afterwards()


def _points_of(plan: Plan) -> list[TimePoint]:
    return list(plan.time_points.select_related("form"))


def _as_set(points: list[TimePoint]) -> set[tuple[str, ...]]:
    return {tuple(rows.cells_of(point).values()) for point in points}


def _row_name(timepoint: str) -> str:
    return timepoint.partition(calendar.REPEAT_SIGN)[0]


def _list_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items()))

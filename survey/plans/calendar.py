"""The days on which a plan's time points fall for one patient. Nothing here is stored."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from survey.models import Form, Plan, TimePoint
from survey.plans import spans
from survey.plans.spans import Span

REPEAT_SIGN = "@"  # between a repeating time point's name and the span, as in `chemo@3w`
MADE_AHEAD = timedelta(days=7)


@dataclass(frozen=True)
class Slot:
    """A time point, or one of its repeats, with its window."""

    name: str
    form: Form
    due_at: datetime
    ends_at: datetime
    make_at: datetime | None = None  # a repeat's survey is not registered before this


def slots_of(points: Iterable[TimePoint], event_at: datetime, valid_for: timedelta) -> list[Slot]:
    """List the slots in the order of their times. `valid_for` is the dispatch's own window."""
    slots = [slot for point in points for slot in _slots_of_point(point, event_at, valid_for)]
    return sorted(slots, key=lambda slot: slot.due_at)


def rank_by_name(plan: Plan) -> Callable[[str], int]:
    """Give a key that sorts names by the plan's calendar. Those that it no longer has come last."""
    slots = slots_of(plan.time_points.select_related("form"), timezone.now(), timedelta())
    places = {slot.name: place for place, slot in enumerate(slots)}
    return lambda name: places.get(name, len(places))


def _slots_of_point(point: TimePoint, event_at: datetime, valid_for: timedelta) -> Iterator[Slot]:
    window = valid_for if point.valid_days is None else timedelta(days=point.valid_days)
    offset = spans.read(point.after)
    due_at = offset.after(event_at)
    if not point.every:
        yield Slot(point.name, point.form, due_at, _end_of(due_at, window))
        return

    step, last_at = spans.read(point.every), spans.read(point.until).after(event_at)
    last_at, make_at = max(last_at, due_at), None  # 90 days may end after 3 months
    while due_at <= last_at:
        next_at = (offset + step).after(event_at)  # from the event, so that the 31st stays so
        ends_at = _end_of(due_at, window)
        if point.valid_days is None:
            ends_at = min(ends_at, next_at)
        name = f"{point.name}{REPEAT_SIGN}{_spell(offset, step)}"
        yield Slot(name, point.form, due_at, ends_at, make_at)
        # Counted from this repeat, so that a running plan always has a survey that is to come.
        make_at = due_at - MADE_AHEAD
        offset, due_at = offset + step, next_at


def _end_of(due_at: datetime, window: timedelta) -> datetime:
    return (timezone.localtime(due_at) + window).astimezone(UTC)


def _spell(offset: Span, step: Span) -> str:
    """A repeat is named by its span and not by a count, so a new `every` renames no repeat."""
    is_weekly = offset.days % 7 == 0 and step.days % 7 == 0
    days = f"{offset.days // 7}w" if is_weekly else f"{offset.days}d"
    if offset.months or step.months:
        return f"{offset.months}m{days if offset.days else ''}"
    return days

"""What must happen to a patient's surveys, for them to agree with the plan's calendar.

States are compared, and no events are replayed. So the steps may be worked out at any time, and
again after a crash. The screen that says whom a change affects asks the same question.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from survey.models import Assignment, Task
from survey.plans.calendar import Slot


class Add(NamedTuple):
    slot: Slot


class Move(NamedTuple):
    survey: Assignment
    slot: Slot


class Remove(NamedTuple):
    survey: Assignment


Step = Add | Move | Remove
Window = tuple[int, datetime, datetime]  # the form's id, and when the window opens and ends


@dataclass(frozen=True)
class Comparison:
    """One enrolment's surveys beside its calendar."""

    surveys: Sequence[Assignment]
    slots: Sequence[Slot]
    revised_at: datetime | None  # when the plan last changed, if that was after the enrolment
    excused_until: datetime | None  # what ended before this was never asked
    has_event_moved: bool = False

    def steps(self) -> Iterator[Step]:
        by_name = {survey.timepoint: survey for survey in self.surveys}
        named = {slot.name for slot in self.slots}
        former = [survey for survey in self.surveys if survey.timepoint not in named]
        for slot in self.slots:
            survey = by_name.get(slot.name)
            if survey is None:
                if self._is_owed(slot, former):
                    yield Add(slot)
            elif survey.task.status == Task.Status.CANCELLED:
                if self._is_owed(slot, former):
                    yield Move(survey, slot)
            elif not self._may_change(survey):
                continue
            elif self.has_event_moved:
                yield Move(survey, slot)  # even to the same window: the phone may be a new one
            elif _window_of(survey) != _window_in(slot):
                yield Move(survey, slot) if self._is_owed(slot, former=[]) else Remove(survey)
        for survey in former:
            if survey.task.takes_answers and self._may_change(survey):
                yield Remove(survey)

    def windows_afterwards(self) -> dict[str, Window]:
        """The patient's whole calendar, by time point, once all the steps are taken."""
        in_plan = (each for each in self.surveys if each.task.status != Task.Status.CANCELLED)
        windows = {survey.timepoint: _window_of(survey) for survey in in_plan}
        for step in self.steps():
            if isinstance(step, Remove):
                del windows[step.survey.timepoint]
            else:
                windows[step.slot.name] = _window_in(step.slot)
        return windows

    def _may_change(self, survey: Assignment) -> bool:
        """A moved event moves all that is unanswered. A changed plan spares what has begun."""
        if survey.task.is_answered:
            return False
        if self.has_event_moved:
            return True
        return self.revised_at is not None and survey.window_opens_at > self.revised_at

    def _is_owed(self, slot: Slot, former: list[Assignment]) -> bool:
        """A changed plan adds nothing to the past, and asks nothing again under a new name."""
        if self.excused_until and slot.ends_at <= self.excused_until:
            return False
        if self.revised_at is None:
            return True
        if slot.ends_at <= self.revised_at:
            return False
        for survey in former:
            stays = survey.task.status != Task.Status.CANCELLED and not self._may_change(survey)
            if stays and _was_renamed(survey, slot, self.revised_at):
                return False
        return True


def _was_renamed(survey: Assignment, slot: Slot, revised_at: datetime) -> bool:
    """Whether the slot asks what the survey has asked: the same form, at the same time."""
    overlaps = survey.window_opens_at < slot.ends_at and slot.due_at < survey.task.expires_at
    comes_later = slot.due_at > max(revised_at, survey.window_opens_at)
    return survey.form_id == slot.form.pk and overlaps and not comes_later


def _window_of(survey: Assignment) -> Window:
    return survey.form_id, survey.window_opens_at, survey.task.expires_at


def _window_in(slot: Slot) -> Window:
    return slot.form.pk, slot.due_at, slot.ends_at

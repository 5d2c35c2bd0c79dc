"""Which marks a patient's answers meet. In doubt, an answer is urgent."""

from enum import StrEnum, auto

from survey.questions.answering.sheet import Sheet
from survey.questions.answers import Answers, Number
from survey.questions.marks.urgency import Markable


class Doubt(StrEnum):
    """Why a mark counts although her answers do not plainly meet it. Follow-ups store these."""

    DROPPED = auto()  # she gave the answer, under a question that her other answers rule out
    UNREADABLE = auto()  # what she typed for a marked number cannot be read
    FAILED = auto()  # the score's expression failed on her answers
    BLANKS = auto()  # the score is absent, and might pass with her blanks filled


Findings = dict[str, Doubt | None]  # by the mark in words


def of(markable: Markable, sheet: Sheet, marks: list[str], is_final: bool) -> Findings:
    """`is_final`: she has pressed Send. Until then, a blank or a slip is only work in progress."""
    found: Findings = {}
    for mark in filter(markable.has, dict.fromkeys(marks)):
        reading = _Reading(markable, mark, sheet)
        if reading.is_certain():
            found[markable.words_for(mark)] = None
        elif doubt := reading.doubt(is_final):
            found.setdefault(markable.words_for(mark), doubt)
    return found


class _Reading:
    """One mark against one sheet."""

    def __init__(self, markable: Markable, mark: str, sheet: Sheet) -> None:
        self._markable, self._mark, self._sheet = markable, mark, sheet
        self._threshold = markable.threshold(mark)
        self._items = markable.items_under(mark)
        # A score that is withheld as doubtful still counts: a needless call beats a missed one.
        self._sheets = [sheet, *sheet.doubtful]

    def is_certain(self) -> bool:
        """An absent score counts if it would pass whatever her blanks had been."""
        is_score = self._markable.is_on_a_score(self._mark)
        return any(
            self._holds_in(each)
            or (is_score and bool(each.completions) and all(map(self._holds_in, each.completions)))
            for each in self._sheets
        )

    def doubt(self, is_final: bool) -> Doubt | None:
        if self._holds_among(self._sheet.dropped):
            return Doubt.DROPPED
        if not is_final or self._has_a_value():
            return None
        if not self._markable.is_on_a_score(self._mark):
            return Doubt.UNREADABLE if self._is_unreadable() else None
        if not any(key in self._sheet.answers for key in self._markable.asked):
            return None  # a page without one answer says nothing of her
        if self._has_failed_in(self._sheet):
            return Doubt.FAILED
        completions = [each for sheet in self._sheets for each in sheet.completions]
        might_pass = any(self._holds_in(each) or self._has_failed_in(each) for each in completions)
        return Doubt.BLANKS if might_pass else None

    def _holds_in(self, sheet: Sheet) -> bool:
        """A cry for help counts though she left blank the question that leads to it."""
        if self._holds_among(sheet.answers | sheet.set_aside):
            return True
        threshold = self._threshold
        return threshold is not None and any(map(threshold.is_passed_by, self._scores_in(sheet)))

    def _holds_among(self, answers: Answers) -> bool:
        if self._markable.is_on_the_total(self._mark):
            return False
        return any(
            self._markable.fires_on(self._mark, item, answer)
            for item in self._items
            for answer in answers.get(item.link_id, [])
        )

    def _scores_in(self, sheet: Sheet) -> list[Number]:
        if self._markable.is_on_the_total(self._mark):
            return [] if sheet.score is None else [sheet.score]
        return [sheet.scores[each.link_id] for each in self._items if each.link_id in sheet.scores]

    def _has_a_value(self) -> bool:
        if self._markable.is_on_the_total(self._mark):
            return self._sheet.score is not None
        valued = self._sheet.answers.keys() | self._sheet.scores.keys()
        applying = {item.link_id for item in self._items} - self._sheet.spare
        return applying <= valued

    def _is_unreadable(self) -> bool:
        typed = {item.link_id for item in self._items} - {*self._sheet.unanswered}
        faulted = typed & self._sheet.faults.keys() - self._sheet.answers.keys()
        return bool(self._threshold and faulted)

    def _has_failed_in(self, sheet: Sheet) -> bool:
        return any(item.link_id in sheet.failures for item in self._items)

"""Which marks a patient's answers meet. In doubt, an answer is urgent."""

from enum import StrEnum, auto

from survey.questions.answering.sheet import Sheet
from survey.questions.answers import Answers, Number
from survey.questions.marks.urgency import Markable


class Doubt(StrEnum):
    """Why a mark counts although the answers do not plainly meet it. Follow-ups store these."""

    DROPPED = auto()  # the answer was given to a question that other answers rule out
    UNREADABLE = auto()  # what was typed for a marked number cannot be read
    FAILED = auto()  # the score's expression failed on these answers
    BLANKS = auto()  # the score is absent, and might pass with the blanks filled


Findings = dict[str, Doubt | None]  # by the mark in words


def find_urgent(markable: Markable, sheet: Sheet, marks: list[str], is_final: bool) -> Findings:
    """Find the marks that the sheet meets. Blanks and slips count once Send made it final."""
    found: Findings = {}
    for mark in filter(markable.can_fire, dict.fromkeys(marks)):
        check = _MarkCheck(markable, mark, sheet)
        if check.is_certain():
            found[markable.words_for(mark)] = None
        elif doubt := check.doubt(is_final):
            found.setdefault(markable.words_for(mark), doubt)
    return found


def marks_behind(found: Findings, markable: Markable, marks: list[str]) -> list[str]:
    """The marks, as they are typed, whose words are among the findings."""
    return [mark for mark in marks if markable.has(mark) and markable.words_for(mark) in found]


class _MarkCheck:
    """One mark against one sheet."""

    def __init__(self, markable: Markable, mark: str, sheet: Sheet) -> None:
        self._markable, self._mark, self._sheet = markable, mark, sheet
        self._threshold = markable.threshold(mark)
        self._items = markable.items_under(mark)
        self._link_ids = {item.link_id for item in self._items}
        self._is_on_a_score = markable.is_on_a_score(mark)
        self._is_on_the_total = markable.is_on_the_total(mark)
        # A score that is withheld as doubtful still counts: a needless call beats a missed one.
        self._sheets = [sheet, *sheet.doubtful]

    def is_certain(self) -> bool:
        return any(self._holds_in(each) or self._holds_if_filled(each) for each in self._sheets)

    def _holds_if_filled(self, sheet: Sheet) -> bool:
        """Whether an absent score would pass however the blanks were filled."""
        if not self._is_on_a_score or not sheet.completions:
            return False
        return all(map(self._holds_in, sheet.completions))

    def doubt(self, is_final: bool) -> Doubt | None:
        if self._holds_among(self._sheet.dropped):
            return Doubt.DROPPED
        if not is_final or self._has_a_value():
            return None
        if not self._is_on_a_score:
            return Doubt.UNREADABLE if self._is_unreadable() else None
        questions = (item for item in self._markable.items if item.is_asked)
        if not any(item.link_id in self._sheet.answers for item in questions):
            return None  # a page without one answer says nothing about the patient
        if self._has_failed_in(self._sheet):
            return Doubt.FAILED
        completions = [each for sheet in self._sheets for each in sheet.completions]
        might_pass = any(self._holds_in(each) or self._has_failed_in(each) for each in completions)
        return Doubt.BLANKS if might_pass else None

    def _holds_in(self, sheet: Sheet) -> bool:
        # An urgent answer counts even if the question that leads to it was left blank.
        if self._holds_among(sheet.answers | sheet.set_aside):
            return True
        threshold = self._threshold
        return threshold is not None and any(map(threshold.is_passed_by, self._scores_in(sheet)))

    def _holds_among(self, answers: Answers) -> bool:
        if self._is_on_the_total:
            return False
        return any(
            self._markable.fires_on(self._mark, item, answer)
            for item in self._items
            for answer in answers.get(item.link_id, [])
        )

    def _scores_in(self, sheet: Sheet) -> list[Number]:
        if self._is_on_the_total:
            return [] if sheet.score is None else [sheet.score]
        return [sheet.scores[link_id] for link_id in self._link_ids & sheet.scores.keys()]

    def _has_a_value(self) -> bool:
        if self._is_on_the_total:
            return self._sheet.score is not None
        valued = self._sheet.answers.keys() | self._sheet.scores.keys()
        return self._link_ids - self._sheet.spare <= valued

    def _is_unreadable(self) -> bool:
        typed = self._link_ids.difference(self._sheet.unanswered)
        unreadable = (typed & self._sheet.faults.keys()) - self._sheet.answers.keys()
        return bool(self._threshold and unreadable)

    def _has_failed_in(self, sheet: Sheet) -> bool:
        return bool(self._link_ids & sheet.failures.keys())

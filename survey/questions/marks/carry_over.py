"""What becomes of one version's urgent marks in another."""

from collections import Counter
from collections.abc import Sequence

from inbox.phrases import counted, phrase
from survey.questions.items import Definition, Item
from survey.questions.marks import self_harm
from survey.questions.marks.urgency import TOTAL, Markable


class Succession:
    def __init__(
        self, former: Definition, marks: list[str], later: Definition, named: Sequence[str] = ()
    ) -> None:
        """Whoever has `named` a question's marks in the later version has settled the doubts."""
        self._old, self._new = Markable(former), Markable(later)
        self._later = later.by_link_id().values()
        self.unchanged: list[str] = []
        self.doubts: dict[str, str | None] = {}  # each with its likeliest successor
        self.gone: list[str] = []
        self.replaced: list[str] = []
        settled = set(map(self._new.question_of, named))
        for mark in marks:
            if not self._old.has(mark):
                continue
            if self._old.meaning_of(mark) == self._new.meaning_of(mark):
                self.unchanged.append(mark)
            elif not (questions := self._successors_of_question(mark)):
                self.gone.append(mark)
            elif not questions & settled:
                self.doubts[mark] = self._successor(mark)
            elif self._has_the_same_option(mark):
                self.unchanged.append(mark)
            elif mark not in named:
                self.replaced.append(mark)
        # By question. Where one has none, we cannot tell which of its answers are urgent.
        self.self_harm_marks: dict[str, list[str]] = {}
        for item in self._later:
            if item.is_about_self_harm and item.id_in_file not in settled:
                self._mark_self_harm(item, former)
        known = {item.id_in_file for item in former.by_link_id().values()}
        self._of_new_questions = [
            mark for mark in named if self._new.question_of(mark) not in {*known, TOTAL}
        ]

    @property
    def marks(self) -> list[str]:
        by_default = [mark for marks in self.self_harm_marks.values() for mark in marks]
        return [*self._carried_over, *by_default]

    @property
    def _carried_over(self) -> list[str]:
        return [*self.unchanged, *filter(None, self.doubts.values())]

    @property
    def needs_a_person(self) -> bool:
        """Whether a mark could be lost. Marking a new question like it makes up for one gone."""
        lost = _shapes(self._old, self.gone) - _shapes(self._new, self._of_new_questions)
        is_unmarked = not all(self.self_harm_marks.values())
        return bool(self.doubts or lost) or is_unmarked

    def lines(self) -> list[str]:
        lines = [self._doubt_about(mark) for mark in self.doubts]
        for mark in self.replaced:
            was = self._old.words_for(mark)
            lines.append(
                phrase(
                    "The urgent answer {mark} (“{was}”) gives way to those that you named.",
                    mark=mark,
                    was=was,
                )
            )
        if self.gone:
            lines.append(
                counted(
                    "{count} answer marked as urgent is gone ({marks}). Mark its successor.",
                    "{count} answers marked as urgent are gone ({marks}). Mark their successors.",
                    len(self.gone),
                    marks=", ".join(self.gone),
                )
            )
        for question, marks in self.self_harm_marks.items():
            lines.append(_about_self_harm(question, marks))
        return lines

    def _mark_self_harm(self, item: Item, former: Definition) -> None:
        """What somebody has marked or unmarked in the former version stays as it is."""
        name, by_default = item.id_in_file, self_harm.marks_of(item)
        if name not in map(self._new.question_of, self._carried_over):
            if not self._was_unmarked(item, former):
                self.self_harm_marks[name] = by_default
        elif new_options := [mark for mark in by_default if not self._old.has(mark)]:
            self.self_harm_marks[name] = new_options

    def _was_unmarked(self, item: Item, former: Definition) -> bool:
        marked = set(map(self._old.question_of, [*self.doubts, *self.gone]))
        return item.id_in_file not in marked and any(
            each.is_about_self_harm
            and (each.id_in_file, each.label) == (item.id_in_file, item.label)
            for each in former.by_link_id().values()
        )

    def _doubt_about(self, mark: str) -> str:
        was = self._old.words_for(mark)
        if mark in self._new.options:
            return phrase(
                "The urgent answer {mark} was “{was}”, and now reads “{now}”.",
                mark=mark,
                was=was,
                now=self._new.words_for(mark),
            )
        if self._new.has(mark):
            return phrase(
                "The urgent answer {mark} was “{was}”, and has changed.", mark=mark, was=was
            )
        return phrase(
            "The urgent answer {mark} was “{was}”, and is not offered.", mark=mark, was=was
        )

    def _successors_of_question(self, mark: str) -> set[str]:
        name = self._old.question_of(mark)
        item = self._old.options[mark][0] if mark in self._old.options else self._old.numbers[name]
        if item is None:  # the total, which a changed scoring must not drop unseen
            return {name}
        alike = (
            each for each in self._later if each.id_in_file == name or each.label == item.label
        )
        return {each.id_in_file for each in alike}

    def _has_the_same_option(self, mark: str) -> bool:
        old, new = self._old.options.get(mark), self._new.options.get(mark)
        return bool(old and new and old[1].label == new[1].label)

    def _successor(self, mark: str) -> str | None:
        """The option with the same words, before the one with the same code."""
        meaning = self._old.meaning_of(mark)
        same_words = (key for key in self._new.options if self._new.meaning_of(key) == meaning)
        return next(same_words, mark if self._new.has(mark) else None)


def _shapes(markable: Markable, marks: list[str]) -> Counter[int]:
    """The marks' questions, counted by how many options they have. A number has none."""
    questions = {markable.question_of(mark): markable.items_under(mark)[0] for mark in marks}
    return Counter(len(item.options) for item in questions.values())


def _about_self_harm(question: str, marks: list[str]) -> str:
    if marks:
        return phrase(
            "Question {item} is about self-harm, so these are marked as urgent: {marks}.",
            item=question,
            marks=", ".join(marks),
        )
    return phrase(
        "Question {item} is about self-harm. Choose which of its answers are urgent.", item=question
    )

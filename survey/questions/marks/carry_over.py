"""What becomes of one version's urgent marks in another."""

from collections import Counter
from collections.abc import Sequence

from inbox.phrases import counted, phrase
from survey.questions.items import Definition, Item
from survey.questions.marks import self_harm
from survey.questions.marks.urgency import TOTAL, Markable


class CarryOver:
    def __init__(
        self, former: Definition, marks: list[str], later: Definition, named: Sequence[str] = ()
    ) -> None:
        """`named` are marks given with the import. They end the doubts about their questions."""
        self._old, self._new = Markable(former), Markable(later)
        self._named = named
        self._named_questions = {self._new.question_of(mark) for mark in named}
        self.unchanged: list[str] = []
        self.doubts: dict[str, str | None] = {}  # each with its likeliest successor
        self.gone: list[str] = []
        self.replaced: list[str] = []
        for mark in filter(self._old.has, marks):
            self._sort(mark)
        # By question. An empty list means that we cannot tell which answers are urgent.
        self.self_harm_marks: dict[str, list[str]] = {}
        for item in self._new.items:
            if item.is_about_self_harm and item.id_in_file not in self._named_questions:
                self._mark_self_harm(item)

    def _sort(self, mark: str) -> None:
        if self._old.meaning_of(mark) == self._new.meaning_of(mark):
            self.unchanged.append(mark)
            return
        questions = self._successors_of_question(mark)
        if not questions:
            self.gone.append(mark)
        elif not questions & self._named_questions:
            self.doubts[mark] = self._successor(mark)
        elif self._has_the_same_option(mark):
            self.unchanged.append(mark)
        elif mark not in self._named:
            self.replaced.append(mark)

    @property
    def marks(self) -> list[str]:
        by_default = [mark for marks in self.self_harm_marks.values() for mark in marks]
        return [*self.carried_over, *by_default]

    @property
    def carried_over(self) -> list[str]:
        return [*self.unchanged, *filter(None, self.doubts.values())]

    @property
    def needs_confirming(self) -> bool:
        """Whether a mark could be lost. A mark on a similar new question makes up for one gone."""
        known = {TOTAL, *(item.id_in_file for item in self._old.items)}
        on_new = [mark for mark in self._named if self._new.question_of(mark) not in known]
        lost = _shapes(self._old, self.gone) - _shapes(self._new, on_new)
        is_unmarked = not all(self.self_harm_marks.values())
        return bool(self.doubts or lost) or is_unmarked

    def lines(self) -> list[str]:
        lines = [self._doubt_about(mark) for mark in self.doubts]
        for mark in self.replaced:
            line = phrase(
                "The urgent answer {mark} (“{was}”) gives way to those that you named.",
                mark=mark,
                was=self._old.words_for(mark),
            )
            lines.append(line)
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

    def _mark_self_harm(self, item: Item) -> None:
        """Add the default marks, but keep what staff marked or unmarked in the former version."""
        name, by_default = item.id_in_file, self_harm.default_marks(item)
        if name in map(self._new.question_of, self.carried_over):
            if new_options := [mark for mark in by_default if not self._old.has(mark)]:
                self.self_harm_marks[name] = new_options
        elif not self._was_unmarked(item):
            self.self_harm_marks[name] = by_default

    def _was_unmarked(self, item: Item) -> bool:
        marked = set(map(self._old.question_of, [*self.doubts, *self.gone]))
        former = [(old.id_in_file, old.label) for old in self._old.items if old.is_about_self_harm]
        return item.id_in_file not in marked and (item.id_in_file, item.label) in former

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
        if self._old.is_on_the_total(mark):  # a changed scoring must not drop the mark unseen
            return {name}
        label = self._old.items_under(mark)[0].label
        alike = (new for new in self._new.items if new.id_in_file == name or new.label == label)
        return {item.id_in_file for item in alike}

    def _has_the_same_option(self, mark: str) -> bool:
        old, new = self._old.options.get(mark), self._new.options.get(mark)
        return bool(old and new and old[1].label == new[1].label)

    def _successor(self, mark: str) -> str | None:
        """Find the option with the same words, or else the one with the same code."""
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

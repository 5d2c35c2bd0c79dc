"""What becomes of one version's urgent marks in another."""

from collections.abc import Sequence

from inbox.phrases import counted, phrase
from survey.questions.items import Definition
from survey.questions.urgency import Markable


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

    @property
    def marks(self) -> list[str]:
        return [*self.unchanged, *filter(None, self.doubts.values())]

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
        return lines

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

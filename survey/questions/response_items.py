"""Answers as the `item` of a QuestionnaireResponse: for the hospital, and for expressions."""

from collections.abc import Callable

from survey.questions.answers import Answer, Answers, Json
from survey.questions.items import Definition, Item


class ResponseItems:
    def __init__(
        self,
        definition: Definition,
        answers: Answers,
        write: Callable[[Item, Answer], Json] = lambda item, answer: dict(answer),
    ) -> None:
        self._answers = answers
        self._write = write
        self.by_link_id: dict[str, Json] = {}
        self.top = self._entries(definition.items)

    def _entries(self, items: list[Item]) -> list[Json]:
        return [entry for item in items if (entry := self._entry(item))]

    def _entry(self, item: Item) -> Json | None:
        if given := self._answers.get(item.link_id):
            content = {"answer": [self._answer(item, given, n) for n in range(len(given))]}
        elif children := self._entries(item.items):
            is_group = item.kind == "group"
            content = {"item": children} if is_group else {"answer": [{"item": children}]}
        else:
            return None
        self.by_link_id[item.link_id] = _head(item) | content
        return self.by_link_id[item.link_id]

    def _answer(self, item: Item, given: list[Answer], position: int) -> Json:
        written = self._write(item, given[position])
        follow_ups = [each for each in item.items if _answer_above(each, item, given) == position]
        if children := self._entries(follow_ups):
            written["item"] = children
        return written


def _head(item: Item) -> Json:
    """The link id and text as the file has them, since validators compare the two."""
    text = item.text if item.text_in_file is None else item.text_in_file
    return {"linkId": item.id_in_file, **({"text": text} if text else {})}


def _answer_above(child: Item, question: Item, given: list[Answer]) -> int:
    """The position of the answer that a follow-up is about."""
    about_it = [each for each in child.conditions if each.question == question.link_id]
    for position, answer in enumerate(given):
        if answer == child.under or any(each.holds(question, [answer]) for each in about_it):
            return position
    return 0

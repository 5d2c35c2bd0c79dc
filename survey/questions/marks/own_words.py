"""What a patient has written, as opposed to what was chosen or measured."""

from collections.abc import Container

from survey.questions.answers import Answers, comparable_value
from survey.questions.items import Definition, Item


def text_questions(definition: Definition) -> dict[str, Item]:
    """The questions that take free text, by their ids in the file."""
    return {
        item.id_in_file: item
        for item in reversed(definition.asked())  # so that an item wins over its copies
        if item.takes_text
    }


def find(
    definition: Definition, answers: Answers, leave_out: Container[str] = ()
) -> list[list[str]]:
    """Each question with a text that the patient wrote, except the questions in `leave_out`."""
    return [
        [item.label or item.link_id, str(comparable_value(answer))]
        for item in definition.asked()
        if item.takes_text and item.id_in_file not in leave_out
        for answer in answers.get(item.link_id, [])
        if not item.chosen(answer)
    ]

"""What an import finds. Each is a phrase, so that the console can word it."""

from inbox.phrases import Phrase, joined, phrase


class UnusableQuestionnaire(Exception):
    """Its arguments are the faults, each naming an item and a cause."""

    def __str__(self) -> str:
        return joined("\n", self.args)


class CannotHonour(Exception):
    """One item asks for something that matters, and that we cannot do."""


class Remarks:
    """What the operator should look at. The same words about several items make one line."""

    def __init__(self) -> None:
        self._link_ids: dict[str, dict[str, None]] = {}

    def add(self, link_id: str, finding: Phrase) -> None:
        self._link_ids.setdefault(finding, {})[link_id] = None

    def lines(self) -> list[str]:
        return [about([*link_ids], finding) for finding, link_ids in self._link_ids.items()]


def about(link_ids: list[str], finding: str) -> str:
    """A line of a report or a refusal. A blank link id is the file as a whole."""
    if link_ids == [""]:
        return phrase("The file: {finding}.", finding=finding)
    if len(link_ids) == 1:
        return phrase("Item {item}: {finding}.", item=link_ids[0], finding=finding)
    names = joined(", ", (link_id or phrase("(the file)") for link_id in link_ids))
    return phrase("Items {items}: {finding}.", items=names, finding=finding)

"""What an import finds. Each is a phrase, so that the console can word it."""

from inbox.phrases import joined, phrase


class UnusableQuestionnaire(Exception):
    """The arguments are the faults, each naming an item and a cause."""

    def __str__(self) -> str:
        return joined("\n", self.args)


class CannotHonour(Exception):
    """One item asks for something that matters, and that we cannot do."""


def about(link_ids: list[str], finding: str) -> str:
    """Make a line of a report or a refusal. A blank link id stands for the file."""
    if link_ids == [""]:
        return phrase("The file: {finding}.", finding=finding)
    if len(link_ids) == 1:
        return phrase("Item {item}: {finding}.", item=link_ids[0], finding=finding)
    names = joined(", ", (link_id or phrase("(the file)") for link_id in link_ids))
    return phrase("Items {items}: {finding}.", items=names, finding=finding)

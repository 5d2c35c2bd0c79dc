class UnusableQuestionnaire(Exception):
    """Its arguments are the faults, each naming an item and a cause."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class CannotHonour(Exception):
    """One item asks for something that matters, and that we cannot do."""


class Remarks:
    """What the operator should look at. The same words about several items make one line."""

    def __init__(self) -> None:
        self._link_ids: dict[str, dict[str, None]] = {}

    def add(self, link_id: str, words: str) -> None:
        """A blank link id is the file as a whole."""
        self._link_ids.setdefault(words, {})[link_id] = None

    def lines(self) -> list[str]:
        return [f"{_named([*link_ids])}: {words}." for words, link_ids in self._link_ids.items()]


def _named(link_ids: list[str]) -> str:
    if link_ids == [""]:
        return "The file"
    names = ", ".join(link_id or "(the file)" for link_id in link_ids)
    return f"Item {names}" if len(link_ids) == 1 else f"Items {names}"

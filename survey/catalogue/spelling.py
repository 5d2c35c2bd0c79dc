"""Codes are matched exactly, so `onc` beside `ONC` would quietly be a second group."""

from unicodedata import normalize

from inbox.models import Message, Status
from survey.catalogue import missing
from survey.models import Form, Group, Plan


def folded(code: str) -> str:
    return normalize("NFKC", code).casefold()


class Spellings:
    """The codes of one kind that the catalogue has."""

    def __init__(self, model: type[Form | Group | Plan]) -> None:
        self._codes = set(model.objects.values_list("code", flat=True))
        self._by_folded = {folded(code): code for code in sorted(self._codes)}
        self._remedy = missing.group if model is Group else missing.form

    def twin_of(self, code: str) -> str | None:
        """Find the known code that a new code misspells, unless the hospital uses both."""
        twin = self._by_folded.get(folded(code))
        if twin is None or code in self._codes:
            return None
        failed = Message.objects.filter(status__in=[Status.FAILED, Status.DEAD])
        return None if failed.filter(remedy=self._remedy(code)).exists() else twin

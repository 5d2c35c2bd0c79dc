"""Which surveys an export may hold, by the consents of their patients."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from survey.models import Assignment
from survey.patients import consents

BATCH = 500


class Wishes:
    """What the patients of some surveys have said, in any survey of theirs."""

    def __init__(self, surveys: QuerySet[Assignment]) -> None:
        self.titles: dict[str, str] = {}  # of every consent that they were asked for, by its code
        self._given: dict[str, set[int]] = defaultdict(set)  # patients whose last word is yes
        self._withheld: dict[str, set[int]] = defaultdict(set)  # surveys in which it is a no
        self._surveys = surveys
        theirs = Assignment.objects.filter(
            recipient__account__in=surveys.values("recipient__account")
        )
        columns = ("assignment", "assignment__recipient__account", "content")
        responses = consents.responses_with_consents(theirs).values_list(*columns)
        for survey, patient, content in responses.iterator(BATCH):
            for each in content["consents"]:
                code = each["code"]
                self.titles[code] = each["title"]
                if consents.stands(each):
                    self._given[code].add(patient)
                else:
                    self._given[code].discard(patient)
                    self._withheld[code].add(survey)

    @property
    def withheld(self) -> list[str]:
        """The codes of the consents that any of them has refused or withdrawn."""
        return sorted(self._withheld)

    def surveys_resting_on(self, codes: Sequence[str]) -> set[int]:
        """Her last word on each consent is yes, and she did not withhold it in that very survey."""
        return {
            survey
            for survey, patient in self._surveys.values_list("pk", "recipient__account").iterator()
            if all(
                patient in self._given.get(code, ()) and survey not in self._withheld.get(code, ())
                for code in codes
            )
        }

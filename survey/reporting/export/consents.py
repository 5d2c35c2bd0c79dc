"""Which surveys an export may hold, by the consents of their patients."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from survey.models import Assignment, Group
from survey.patients import consents

BATCH = 500


class Wishes:
    """How the patients of some surveys have answered consents, in any survey of theirs.

    Every department's surveys count. But if `groups` are given, only the consents that were asked
    in those groups' surveys are ever named.
    """

    def __init__(self, surveys: QuerySet[Assignment], groups: Sequence[Group]) -> None:
        self.titles: dict[str, str] = {}  # of the consents that may be named, by code
        self.withheld: set[str] = set()  # every code that was refused or withdrawn, named or not
        self._agreeing_patients: dict[str, set[int]] = defaultdict(set)  # their last answer is yes
        self._refusing_surveys: dict[str, set[int]] = defaultdict(set)
        self._surveys = surveys
        visible_groups = {group.pk for group in groups}
        patients = surveys.values("recipient__account")
        responses = consents.responses_with_consents(
            Assignment.objects.filter(recipient__account__in=patients)
        )
        columns = ("assignment", "assignment__group", "assignment__recipient__account", "content")
        for survey, group, patient, content in responses.values_list(*columns).iterator(BATCH):
            for consent in content["consents"]:
                code = consent["code"]
                if not groups or group in visible_groups:
                    self.titles[code] = consent["title"]
                if consents.is_in_force(consent):
                    self._agreeing_patients[code].add(patient)
                else:
                    self.withheld.add(code)
                    self._agreeing_patients[code].discard(patient)
                    self._refusing_surveys[code].add(survey)

    def surveys_resting_on(self, codes: Sequence[str]) -> set[int]:
        """Find the surveys that every one of these consents allows."""
        return {
            survey
            for survey, patient in self._surveys.values_list("pk", "recipient__account").iterator()
            if all(self._allows(code, survey, patient) for code in codes)
        }

    def _allows(self, code: str, survey: int, patient: int) -> bool:
        """A later yes does not bring back a survey in which the patient withheld the consent."""
        is_refused_here = survey in self._refusing_surveys[code]
        return patient in self._agreeing_patients[code] and not is_refused_here

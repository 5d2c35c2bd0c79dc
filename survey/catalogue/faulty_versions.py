"""Live versions that cannot work as their file means them to. An operator is told of each."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import joined, phrase
from survey.models import Form, Questionnaire
from survey.questions.answering import sums
from survey.questions.importing import trials

ADVICE = phrase("Its page says why. Import its questions again.")


def faulty_forms() -> list[tuple[int, str]]:
    """List each such form's id, with a phrase that says what is wrong."""
    live = Form.objects.filter(questionnaire__isnull=False)
    rows = live.values_list("pk", "code", "questionnaire", "questionnaire__imported_at")
    return [
        (pk, phrase("Form {form}: {fault}", form=code, fault=fault))
        for pk, code, version, imported_at in rows
        if (fault := _fault_of(version, imported_at))
    ]


def conditions(known: set[str]) -> Iterator[Condition]:
    for pk, title in faulty_forms():
        yield Condition(f"faulty-version:{pk}", title, ADVICE, "admin:survey_form_changelist")


def refusals_of(version: Questionnaire) -> list[str]:
    """Say on the form's page why an import would now refuse the version's expressions."""
    if refusals := trials.faults_in(version.questions):
        consequence = phrase(
            "Such a score is absent, so an urgent mark on it makes every response urgent. "
            "Mend the file, and import it again."
        )
        return [joined(" ", [*refusals, consequence])]
    return []


@lru_cache(maxsize=4096)
def _fault_of(version: int, imported_at: datetime) -> str:
    """Cached, since questions never change. The time is in the key: a restore reuses ids."""
    definition = Questionnaire.objects.get(pk=version).questions
    if trials.faults_in(definition):
        return phrase("an expression cannot work, so a score or a question may be missing.")
    if sums.is_in_doubt(definition):
        return phrase("its total is withheld until you say which questions it sums.")
    return ""

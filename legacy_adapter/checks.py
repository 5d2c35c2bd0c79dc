from typing import Any

from django.conf import settings
from django.core import checks
from django.utils.module_loading import import_string

from inbox.checks import TAG, Faults, setting_check, unimportable
from legacy_adapter import profile, result_wording
from legacy_adapter.formats.document import fold
from legacy_adapter.mllp import checks as mllp_checks  # noqa: F401
from legacy_adapter.profile.calls import Call, variables_of_any_call
from legacy_adapter.profile.tables import WrongKey
from legacy_adapter.profile.templates import AWKWARD_TEXT
from legacy_adapter.vocabulary import FIELDS
from survey.events import Event, Outcome


@setting_check
def hospital_settings() -> Faults:
    env = settings.ENV
    if unknown := set(env.INTAKE_FIELD_NAMES) - set(FIELDS):
        yield "INTAKE_FIELD_NAMES", f"{min(unknown)} is not one of {', '.join(FIELDS)}"
    if len({fold(env.INTAKE_FIELD_NAMES.get(field, field)) for field in FIELDS}) < len(FIELDS):
        yield "INTAKE_FIELD_NAMES", "two fields would have the same name"
    codes = result_wording.CODES
    if unknown := set(map(str.upper, env.RESULT_CODES)) - codes:
        yield "RESULT_CODES", f"{min(unknown)} is not one of {', '.join(sorted(codes))}"
    if faults := list(unimportable("HOSPITAL_CLIENT")):
        yield from faults
    elif hasattr(import_string(env.HOSPITAL_CLIENT), "_exchange"):  # or it would be passed over
        yield "HOSPITAL_CLIENT", "its _exchange is not called. Override survey, consents and report"


@checks.register(TAG)
def hospital_profile(**_: Any) -> list[checks.CheckMessage]:
    """Raises rather than reports: without a profile, the URLs cannot be checked."""
    if call := profile.current().results:
        try:
            _try_every_result(call)
        except WrongKey as wrong:
            raise profile.WrongProfile(f"results.{wrong.key}: {wrong}") from None
    return []


def _try_every_result(call: Call) -> None:
    fields = {name for route in profile.current().routes for name in route.fields}
    for outcome in Outcome:
        for text, answer in (("", {}), (AWKWARD_TEXT, {"urgent": True, "score": 1.5})):
            texts = dict.fromkeys(["dispatch_id", "patient_number", "form_code", "reason"], text)
            event = Event.model_validate(
                {"outcome": outcome, "survey_number": AWKWARD_TEXT, **texts, **answer}
                | {"echoes": dict.fromkeys(fields, text)}
            )
            variables = result_wording.variables(result_wording.as_result(event))
            call.try_with(variables_of_any_call() | variables)

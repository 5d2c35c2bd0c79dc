"""The two lookups that a first SEND needs."""

from functools import partial

from inbox.errors import BusinessError
from inbox.outbound.service import Service
from legacy_adapter import hospital, lookup_cache
from survey.registration import Consent, Terms

SERVICE = Service("lookups", "The hospital's lookups")


def terms_of(survey_code: str) -> Terms:
    configured = lookup_cache.remembered(
        "survey", survey_code, hospital.SURVEY, partial(_ask_survey, survey_code)
    )
    consents = lookup_cache.remembered(
        "consents", survey_code, hospital.CONSENTS, partial(_ask_consents, survey_code)
    )
    return Terms(
        configured.group_code,
        configured.valid_for,
        [Consent(each.code, each.title, each.text, each.required == "Y") for each in consents],
    )


def forget(survey_code: str) -> None:
    lookup_cache.forget("survey", survey_code)
    lookup_cache.forget("consents", survey_code)


def _ask_survey(code: str) -> hospital.SurveyAnswer:
    answer = SERVICE.call("survey", code, lambda: hospital.client().survey(code))
    if answer is None:
        forget(code)  # or an outage would bring the withdrawn answer back
        raise BusinessError(f"Survey {code} is not configured at the hospital")
    return answer


def _ask_consents(code: str) -> list[hospital.ConsentAnswer]:
    return SERVICE.call("consents", code, lambda: hospital.client().consents(code))

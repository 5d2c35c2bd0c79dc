"""The terms that a first SEND needs: from the dispatch, the two lookups, or the profile."""

from datetime import timedelta
from functools import partial

from inbox.errors import BusinessError
from inbox.outbound.service import Service
from inbox.phrases import coded, phrase
from inbox.topics import Reading
from legacy_adapter import profile
from legacy_adapter.outbound import hospital_client, lookup_cache
from legacy_adapter.profile.calls import FixedConsent
from legacy_adapter.vocabulary import TERMS
from survey.registration import Consent, Terms

SERVICE = Service("lookups", phrase("The hospital's lookups"))

TERM_MISSING = coded("term_missing", "The dispatch has no {field}")
NOT_CONFIGURED = coded("survey_not_configured", "Survey {survey} is not configured at the hospital")


def look_up_terms(code: str, dispatch: Reading | None = None, route: str = "") -> Terms:
    """A dispatch's own value comes first, then the survey lookup's, then the profile's."""
    lookups = profile.current().lookups
    terms = lookups.fixed
    if lookups.survey:
        ask = partial(_ask_survey, code)
        answer = lookup_cache.get_or_ask("survey", code, hospital_client.SURVEY, ask)
        terms = answer.model_dump(by_alias=True)
    for name in TERMS:
        if dispatch and dispatch.get(name):
            terms[name] = dispatch[name]
        if name not in terms:
            raise BusinessError(TERM_MISSING(field=profile.their_name(name, route)))
    return Terms(terms["grpCd"], timedelta(days=float(terms["validDays"])), look_up_consents(code))


def look_up_consents(code: str) -> list[Consent]:
    lookups = profile.current().lookups
    consents: list[FixedConsent | hospital_client.ConsentAnswer] = [*lookups.fixed_consents]
    if lookups.consents:
        ask = partial(_ask_consents, code)
        consents += lookup_cache.get_or_ask("consents", code, hospital_client.CONSENTS, ask)
    return [Consent(each.code, each.title, each.text, each.required == "Y") for each in consents]


def forget(survey_code: str) -> None:
    lookup_cache.forget("survey", survey_code)
    lookup_cache.forget("consents", survey_code)


def _ask_survey(code: str) -> hospital_client.SurveyAnswer:
    answer = SERVICE.call("survey", code, lambda: hospital_client.make_client().survey(code))
    if answer is None:
        forget(code)  # or an outage would bring the withdrawn answer back
        raise BusinessError(NOT_CONFIGURED(survey=code))
    return answer


def _ask_consents(code: str) -> list[hospital_client.ConsentAnswer]:
    return SERVICE.call("consents", code, lambda: hospital_client.make_client().consents(code))

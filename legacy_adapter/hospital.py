"""The three calls to the hospital. HOSPITAL_CLIENT may name a subclass for another wire format."""

from datetime import timedelta
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from django.conf import settings
from django.utils.module_loading import import_string
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from inbox.errors import Failure
from inbox.outbound import http
from inbox.outbound.service import Unavailable

Text = Annotated[str, BeforeValidator(lambda text: text or ""), Field(pattern=r"^[^\x00]*$")]
Code = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
YesOrNo = Annotated[Literal["Y", "N"], BeforeValidator(lambda text: str(text).strip().upper())]


class _Answer(BaseModel):
    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, validate_by_name=True
    )


class SurveyAnswer(_Answer):
    group_code: Code = Field(alias="grpCd")
    valid_days: float = Field(alias="validDays", ge=0, le=36500)

    @property
    def valid_for(self) -> timedelta:
        return timedelta(days=self.valid_days)


class ConsentAnswer(_Answer):
    code: Code = Field(alias="consentCd")
    title: Text = ""
    text: Text = ""
    required: YesOrNo = Field(alias="requiredYn")


SURVEY = TypeAdapter(SurveyAnswer)
CONSENTS = TypeAdapter(list[ConsentAnswer])


class HospitalClient:
    """Each method is one try. It raises Unavailable for an outage, and Failure for a refusal."""

    def survey(self, survey_code: str) -> SurveyAnswer | None:
        """None if the hospital has not configured the survey code."""
        reply = self._exchange("GET", f"/surveys/{_segment(survey_code)}")
        if reply.status == 404:
            return None
        _require_success(reply, "The hospital refused the survey lookup")
        return reply.read(SURVEY, settings.ENV.INTAKE_CHARSET)

    def consents(self, survey_code: str) -> list[ConsentAnswer]:
        reply = self._exchange("GET", f"/surveys/{_segment(survey_code)}/consents")
        _require_success(reply, "The hospital refused the consent lookup")
        return reply.read(CONSENTS, settings.ENV.INTAKE_CHARSET)

    def report(self, result: dict[str, Any]) -> None:
        reply = self._exchange("POST", "/survey-results", result)
        _require_success(reply, "The hospital refused the result")

    def _exchange(self, method: str, path: str, result: dict[str, Any] | None = None) -> http.Reply:
        env = settings.ENV
        if not env.HOSPITAL_URL:
            raise Unavailable("HOSPITAL_URL is not set.")
        headers = {"Accept": "application/json"}
        if env.HOSPITAL_TOKEN:
            headers["Authorization"] = f"Bearer {env.HOSPITAL_TOKEN}"
        if result:
            headers["Idempotency-Key"] = result["resultId"]
        return http.exchange(method, env.HOSPITAL_URL + path, headers, json=result)


def client() -> HospitalClient:
    chosen: type[HospitalClient] = import_string(settings.ENV.HOSPITAL_CLIENT)
    return chosen()


def _segment(code: str) -> str:
    """Quoted, so that no code can name another path. Dots alone would climb out of it."""
    return quote(code, safe="") if code.strip(".") else code.replace(".", "%2E")


def _require_success(reply: http.Reply, cause: str) -> None:
    env = settings.ENV
    outcome = reply.headers.get(env.RESULT_CODE_HEADER, "").strip().upper()
    if outcome == "ERROR" and 200 <= reply.status < 300:
        message = unquote(reply.headers.get(env.RESULT_MESSAGE_HEADER, ""))
        detail = f"It answered {env.RESULT_CODE_HEADER}: ERROR."
        raise Failure(cause, detail, quoted=message or reply.text)
    if outcome != "SUCCESS" or reply.status >= 300:  # a JSP may wrap its yes in HTML
        reply.require_success(cause)

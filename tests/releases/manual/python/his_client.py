# his_client.py, with HOSPITAL_CLIENT=his_client.HisClient
from django.conf import settings
from pydantic import BaseModel, TypeAdapter

from inbox.outbound import http
from legacy_adapter.hospital import HospitalClient, SurveyAnswer


class SurveyRow(BaseModel):
    DEPT: str
    DAYS: int


class HisClient(HospitalClient):
    def survey(self, survey_code):
        url = f"{settings.ENV.HOSPITAL_URL}/his/survey.do"
        reply = http.exchange("GET", url, {}, params={"no": survey_code})
        reply.require_success("The hospital refused the survey lookup")
        rows = reply.read(TypeAdapter(list[SurveyRow]))
        if not rows:
            return None  # the hospital has not configured this survey code
        return SurveyAnswer(group_code=rows[0].DEPT, valid_days=rows[0].DAYS)

    def consents(self, survey_code):
        return []  # or a ConsentAnswer for each

    def report(self, result):
        url = f"{settings.ENV.HOSPITAL_URL}/his/result.do"
        body = {"ID": result["resultId"], "NO": result["srvyDrawupNo"], "CD": result["resultCd"]}
        reply = http.exchange("POST", url, {}, json=body)
        reply.require_success("The hospital refused the result")

"""A hospital client and a notice provider, which raise each error of "What to raise"."""

import json
import os
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from pydantic import TypeAdapter

from inbox.errors import BusinessError, Failure, Final
from inbox.outbound import http
from inbox.outbound.service import Unavailable
from legacy_adapter.hospital import ConsentAnswer, HospitalClient, SurveyAnswer
from survey.notices.nhn import NhnAlimtalk
from survey.notices.provider import BadNumber, Delivery, LimitReached, Provider, Rejected, Repeated

ANY_OBJECT = TypeAdapter(dict)


class WardClient(HospitalClient):
    def survey(self, survey_code):
        if survey_code == "REFUSED":
            raise Failure("The ward refused the lookup", "It is closed.", quoted="Ward 7")
        if survey_code == "MISSING":
            raise BusinessError("The ward has no such survey yet")
        if survey_code == "RETIRED":
            raise Final("The ward has retired that survey")
        url = f"{settings.ENV.HOSPITAL_URL}/surveys/{survey_code}"
        reply = http.exchange("GET", url, {"X-Ward": "7"})
        if reply.status == 404:
            return None
        reply.require_success("The ward refused the lookup")
        return SurveyAnswer(group_code=reply.read(ANY_OBJECT)["grpCd"], valid_days=3)

    def consents(self, survey_code):
        return [ConsentAnswer(consentCd="WARD", title="The ward's consent", requiredYn="N")]

    def report(self, result):
        super().report(result | {"ward": 7})


class SpoolProvider(Provider):
    """Leaves each notice as a file in the folder SPOOL. A number's last digits choose its fate."""

    is_local = True

    def faults(self):
        if "SPOOL" not in os.environ:
            yield "SPOOL", "it must name a folder"

    def send(self, notice):
        if notice.phone.endswith("9999"):
            raise BadNumber("The printer does not know the number")
        if notice.phone.endswith("6666"):
            raise Rejected("The printer has no paper")
        if notice.phone.endswith("4444"):
            raise LimitReached("The printer has done its pages for today")
        with self._file(notice.id).open("a") as file:
            fields = ("idempotency_key", "phone", "name", "title", "url", "is_reminder", "wave")
            file.write(json.dumps({field: getattr(notice, field) for field in fields}))
        if notice.phone.endswith("5555"):
            raise Unavailable("The printer took it, and did not answer.")
        if notice.phone.endswith("3333"):
            raise Repeated("The printer has seen this notice")
        return notice.id

    def find(self, notice_id, since):
        return notice_id if self._file(notice_id).exists() else None

    def delivery(self, receipt):
        if json.loads(self._file(receipt).read_text())["phone"].endswith("2222"):
            return Delivery(False, "The printer cannot tell.", is_certain=False)
        return Delivery(arrived=True, note="Printed on the ward.")

    def _file(self, notice_id):
        return Path(os.environ["SPOOL"], f"{notice_id}.notice")


class ListingProvider(SpoolProvider):
    def deliveries(self, wave, since, page):
        files = Path(os.environ["SPOOL"]).iterdir() if page == 1 else []
        of_the_wave = [file for file in files if json.loads(file.read_text())["wave"] == wave]
        return {file.stem: Delivery(arrived=True, note="Listed.") for file in of_the_wave}


class SignedAlimtalk(NhnAlimtalk):
    def send(self, notice):
        return super().send(replace(notice, title=f"{notice.title} (ward 7)"))

import httpx
import pytest

from inbox.errors import Outage
from inbox.models import Message
from inbox.outbound.http import Reply
from legacy_adapter.checks import hospital_settings
from legacy_adapter.outbound.hospital_client import CONSENTS, HospitalClient
from tests.support.driving import send, status_of, work, work_to_the_end


@pytest.mark.parametrize("code", ["a/b?c#d", "..", "통증 1"])
def test_a_survey_code_stays_one_segment_of_the_path(hospital, code):
    send(srvyNo=code)
    work()
    assert set(hospital.lookups) == {f"survey {code}", f"consents {code}"}


def test_without_a_hospital_url_messages_wait(simulator, configure):
    configure(HOSPITAL_URL="", HTTP_TRIES=1)
    message = Message.objects.get(id=send())
    work_to_the_end()
    assert status_of(message.id)["attempts"] == 0
    assert message.history.get().detail == "HOSPITAL_URL is not set."


def test_a_legacy_answer_is_read_as_leniently_as_a_message():
    body = '[{"consentCd": 1, "text": "가\n나", "requiredYn": "y"}]'.encode("cp949")
    reply = Reply(200, httpx.Headers(), body)
    [consent] = reply.read(CONSENTS, "euc-kr")
    assert (consent.code, consent.title, consent.text, consent.required) == ("1", "", "가\n나", "Y")
    with pytest.raises(Outage, match="cannot be read as utf-8"):
        reply.read(CONSENTS)


def test_a_results_own_values_cannot_stand_for_the_token(simulator, configure):
    configure(HOSPITAL_TOKEN="ours")
    HospitalClient().report({"resultId": "1", "token": "another"})
    assert simulator.last_headers["results"]["Authorization"] == "Bearer ours"


def test_a_client_that_cannot_be_imported_stops_start_up(configure):
    configure(HOSPITAL_CLIENT=f"{__name__}.Missing")
    assert [name for name, _ in hospital_settings()] == ["HOSPITAL_CLIENT"]

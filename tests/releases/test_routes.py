"""A hospital's system and a monitor that follow the manual of 1.7.0."""

import json
import re

import pytest
from django.test import Client

from inbox.sweep import sweep
from inbox.telemetry import meters
from testbed.stack import KEY, READ_KEY
from tests.support.correcting import link_of
from tests.support.driving import notify, work, work_to_the_end
from tests.support.patient import ANSWERS, Page

pytestmark = pytest.mark.usefixtures("simulator")

MESSAGE = {
    "srvyDrawupNo": "S-1",
    "patno": "00012345",
    "formCd": "PAIN01",
    "srvyNo": "SV1",
    "msgType": "SEND",
    "sendYn": "Y",
    "sendDtm": "20200105093000",
    "patNm": "홍길동",
    "mblNo": "010-0000-1234",
    "msgId": "M-1",
}
RESULT = {"resultId", "srvyDrawupNo", "msgId", "resultYn", "resultCd", "reason", "occurredAt"}
METRICS = """
rows oldest_due_seconds oldest_open_seconds paused breaker_open service_condition chore_in_trouble
sweep_timestamp_seconds enabled database_up redis_up intake_requests_total intake_seconds_bucket
end_to_end_seconds_bucket call_seconds_bucket lookup_cache_total
"""


def post(key=KEY, headers=(), **changes):
    headers = {"Authorization": f"Bearer {key}", **dict(headers)}
    body = json.dumps(MESSAGE | changes)
    return Client().post("/api/legacy/survey-send-info", body, "application/json", headers=headers)


def get(path, key=KEY):
    return Client().get(path, headers={"Authorization": f"Bearer {key}"})


def test_a_message_is_accepted_once_under_its_key_and_can_be_asked_about():
    first, again = (post(headers={"Idempotency-Key": "k1"}) for _ in range(2))
    message = first.json()["id"]
    assert (first.status_code, first["X-Result-Code"]) == (200, "SUCCESS")
    assert first.json() == again.json() == {"id": message, "status": "RECEIVED"}
    assert post(headers={"Idempotency-Key": "k1"}, patNm="Another").status_code == 409
    work()
    status = get(f"/api/legacy/messages/{message}").json()
    assert (status["id"], status["status"], status["attempts"]) == (message, "COMPLETED", 0)
    assert not status["reason"]


@pytest.mark.parametrize(("changes", "status"), [({"key": "wrong"}, 401), ({"patno": ""}, 400)])
def test_a_refusal_says_why_in_its_body_and_its_headers(changes, status):
    answer = post(**changes)
    assert (answer.status_code, answer["X-Result-Code"]) == (status, "ERROR")
    assert all([answer.json()["error"], answer.json()["detail"], answer["X-Result-Message"]])


@pytest.mark.parametrize(
    "spelling",
    [
        *("20900105093000", "209001050930", "2090-01-05 09:30", "2090/01/05 09:30:00"),
        *("2090.01.05 09:30", "2090-01-05T00:30:00Z"),
    ],
)
def test_each_spelling_of_a_time_means_what_it_did(spelling):
    post(sendDtm=spelling)
    work()
    assert get("/api/legacy/surveys/S-1").json()["nextNoticeAt"].startswith("2090-01-05T09:30:00")


def test_each_kind_of_message_gets_its_result(hospital):
    kinds = [{}, {}, {"sendYn": "N"}, {"msgType": "CANCEL"}, {"msgType": "SUBMIT"}, {}]
    for changes in [*kinds, {"formCd": "QOL02", "msgType": "CANCEL"}]:
        post(**changes)
    work_to_the_end()
    assert all(result.keys() >= RESULT for result in hospital.results)
    assert [(result["resultCd"], result["resultYn"]) for result in hospital.results] == [
        ("REGISTERED", "Y"),
        ("RESENT", "Y"),
        ("NOTICE_SKIPPED", "N"),
        ("CANCELLED", "Y"),
        ("SUBMITTED", "Y"),
        ("ALREADY_SUBMITTED", "N"),
        ("FAILED", "N"),
    ]


def test_an_answer_is_reported_shown_in_the_status_and_read_with_the_key_for_reading(simulator):
    post()
    notify()
    Page(link_of(simulator.alimtalk.messages[0])).send(**ANSWERS)
    work()
    answered = {"resultCd": "ANSWERED", "msgId": "M-1", "urgent": False, "score": 3, "scores": {}}
    assert simulator.hospital.results[-1].items() >= answered.items()

    status = get("/api/legacy/surveys/S-1").json()
    expected = {"state": "ANSWERED", "formCd": "PAIN01", "declined": None, "nextNoticeAt": None}
    assert status.items() >= (expected | {"waitingMessages": 0, "deadMessages": 0}).items()
    assert (status["lastResult"]["delivery"], bool(status["expiresAt"])) == ("DELIVERED", True)
    [notice] = status["notices"]
    assert notice.keys() >= {"state", "queuedAt", "acceptedAt", "endedAt", "isReminder"}

    # The changelog's upgrade step: the intake key reads no answers.
    assert get("/api/legacy/surveys/S-1/response").status_code == 401
    response = get("/api/legacy/surveys/S-1/response", READ_KEY).json()
    assert response["resourceType"] == "QuestionnaireResponse"
    assert ("00012345" in str(response["subject"]), "Dizzy" in str(response)) == (True, True)


def test_what_is_unknown_gets_404():
    assert get("/api/legacy/surveys/S-404").status_code == 404
    assert get("/api/legacy/other").json()["error"] == "unknown_path"


def test_the_schema_describes_intake():
    assert b"/api/legacy/survey-send-info" in get("/api/schema").content


def test_a_monitor_finds_the_probes_and_each_metric(configure):
    configure(METRICS_TOKEN="scraper")
    post()
    work()
    sweep()
    meters.batcher.flush()
    assert [Client().get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert Client().get("/health").json()["sweep"] == "ok"
    found = re.findall(r"^survey_inbox_(\w+)", get("/metrics", "scraper").text, re.MULTILINE)
    assert set(METRICS.split()) - set(found) == set()

import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from inbox import retention
from inbox.models import Message
from survey.models import Task
from tests.support.driving import (
    AUTHORIZED,
    PATIENT,
    age,
    notify,
    send,
    work,
    work_to_the_end,
)
from tests.support.plans import KNEE, answer, ask_about_pain, enrol, make_plan

pytestmark = pytest.mark.usefixtures("simulator")


def get(number="S-1", headers=AUTHORIZED):
    return Client().get(f"/api/legacy/surveys/{number}", headers=headers)


def test_it_needs_the_key():
    send()
    assert get(headers={}).status_code == 401


def test_an_unknown_survey_is_404():
    assert (get().status_code, get().json()["error"]) == (404, "not_found")


def test_it_gives_the_state_the_notices_and_the_result_that_the_hospital_got(hospital):
    send(srvyDrawupNo="2027/01/7")
    notify()
    status = get("2027/01/7").json()
    [result] = hospital.results
    del result["srvyDrawupNo"]
    assert (status["state"], [each["state"] for each in status["notices"]]) == ("OPEN", ["SENT"])
    assert status["lastResult"] == result | {"urgent": None, "delivery": "DELIVERED"}


def test_it_has_the_fields_that_the_openapi_document_says(simulator):
    ask_about_pain()
    make_plan(*KNEE)
    enrol()
    answer(simulator, 7)
    status = get().json()
    schemas = SchemaGenerator().get_schema(public=True)["components"]["schemas"]
    assert set(status) == set(schemas["SurveyStatus"]["properties"])
    assert set(status["notices"][0]) == set(schemas["Notice"]["properties"])
    assert set(status["timepoints"][0]) == set(schemas["TimePoint"]["properties"])
    assert set(status["lastResult"]) == set(schemas["LastResult"]["properties"])


def test_a_survey_that_is_not_registered_is_known_by_its_messages():
    send(formCd="PAIN99")
    assert (get().json()["state"], get().json()["waitingMessages"]) == ("WAITING", 1)
    work_to_the_end()
    status = get().json()
    assert (status["state"], status["deadMessages"]) == ("DEAD", 1)
    assert status["lastResult"]["reason"] == "Form PAIN99 is not registered"


def test_an_open_survey_past_its_time_is_expired():
    send()
    work()
    age(Task.objects.all(), "expires_at", days=400)
    assert get().json()["state"] == "EXPIRED"


def test_a_result_that_was_left_out_is_never_called_delivered(configure):
    configure(RESULT_CODES=["FAILED"])
    send()
    work()
    configure(RESULT_CODES=[])
    assert get().json()["lastResult"]["delivery"] == "NOT_SENT"


def test_a_waiting_result_does_not_show_the_patient_that_it_will_echo(use_profile):
    body = '{"pt": "{{ patno }}", "urgent": {{ urgent }}}'
    use_profile(f"[results]\nbody = '{body}'\nanswer.trust_any_reply = true")
    send()
    work("registration")
    assert get().json()["lastResult"]["delivery"] == "WAITING"
    assert PATIENT not in get().text


def test_it_still_answers_once_retention_has_wiped_the_result():
    send()
    work()
    age(Message.objects.all(), "finished_at", days=30)
    retention.purge()
    result = get().json()["lastResult"]
    assert (result["resultCd"], result["delivery"]) == ("REGISTERED", "DELIVERED")
    assert result["resultId"] is None

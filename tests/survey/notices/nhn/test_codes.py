"""What each of NHN's result codes leads to."""

import json

import pytest

from inbox.models import Message
from simulator import alimtalk
from simulator.faults import Fault
from simulator.sender_profile import SHORT_TEMPLATE_CODE, SenderProfile
from survey.models import Form, Notice
from tests.support.driving import codes, notify, send, work_to_the_end
from tests.survey.notices.polling import follow


def send_to_the_end(**fields):
    send(**fields)
    notify()
    work_to_the_end()


@pytest.mark.parametrize("code", alimtalk.MISMATCHES)
def test_a_mismatch_that_falls_back_is_followed_and_sent_once(simulator, caplog, code):
    simulator.faults["alimtalk"] = Fault("code", code=code, only="POST")
    simulator.alimtalk.delivery_seconds = 1000
    send_to_the_end()
    assert len(simulator.alimtalk.on_phones()) == 1
    states = [follow(simulator, steps).state for steps in (0, 1, 1)]
    assert states == ["ACCEPTED", "ACCEPTED", "DELIVERED"]
    assert codes(simulator.hospital) == ["REGISTERED"]
    assert str(code) in caplog.text


def test_a_mismatch_without_a_fallback_is_an_operators_to_mend(simulator, configure):
    configure(ALIMTALK_LMS_FALLBACK=False)
    simulator.faults["alimtalk"] = Fault("code", code=-3010, only="POST")
    send_to_the_end()
    assert "does not match the approved template" in Message.objects.dead().get().cause


@pytest.mark.parametrize("key_seconds", [600, 0])
def test_a_mismatch_whose_answer_was_lost_is_not_sent_again(simulator, key_seconds):
    simulator.alimtalk.key_seconds, simulator.alimtalk.delivery_seconds = key_seconds, 1000
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send()
    notify()
    [sent] = simulator.alimtalk.messages
    sent["refused"] = -3010
    if key_seconds:
        work_to_the_end()  # before its LMS has set out
    sent["at"] -= 1000
    work_to_the_end()
    assert (simulator.alimtalk.messages, Notice.objects.get().state) == ([sent], "ACCEPTED")


def test_a_failed_request_in_the_list_is_not_taken_for_a_sent_one(simulator):
    simulator.alimtalk.key_seconds = 0
    simulator.alimtalk.profile.restricted = True
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send()
    notify()
    simulator.alimtalk.profile.restricted = False
    work_to_the_end()
    [sent] = simulator.alimtalk.messages
    assert Notice.objects.get().receipt == sent["requestId"]


def test_a_sent_notice_is_found_behind_a_page_of_failed_requests(simulator):
    simulator.alimtalk.key_seconds = 0
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send()
    notify()
    [sent] = simulator.alimtalk.messages
    simulator.alimtalk.failed += [sent | {"requestId": "0", "refused": -1, "fallback": False}] * 20
    work_to_the_end()
    assert (simulator.alimtalk.messages, Notice.objects.get().receipt) == (
        [sent],
        sent["requestId"],
    )


def test_code_5000_is_a_bad_number(simulator):
    simulator.faults["alimtalk"] = Fault("code", code=-5000)
    send_to_the_end()
    assert simulator.requests["alimtalk"] == 1
    assert Notice.objects.get().note == "The provider found the number invalid."


def test_code_7000_only_delays(simulator):
    simulator.alimtalk.key_seconds = 0
    simulator.faults["alimtalk"] = Fault("code", code=-7000, only="POST", times=6)
    send_to_the_end()
    assert Message.objects.open().get().attempts == 0
    work_to_the_end()
    assert (len(simulator.alimtalk.messages), codes(simulator.hospital)) == (1, ["REGISTERED"])


def test_a_notice_that_dies_in_doubt_says_so(simulator):
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send()
    notify()
    simulator.faults["alimtalk"] = Fault("code", code=-1001)
    work_to_the_end()
    assert "may have reached the patient" in simulator.hospital.results[-1]["reason"]


def test_a_new_profiles_refusal_names_the_way_out(simulator):
    simulator.alimtalk.profile.restricted = True
    send_to_the_end()
    assert "ALIMTALK_SHORT_VARIABLES" in Message.objects.dead().get().cause


def test_short_variables_carry_the_link_for_a_new_profile(simulator, configure, settings, client):
    simulator.alimtalk.profile = SenderProfile(restricted=True, public_url=settings.PUBLIC_URL)
    configure(ALIMTALK_SHORT_VARIABLES=True, ALIMTALK_TEMPLATE_CODE=SHORT_TEMPLATE_CODE)
    Form.objects.update(message_title="Pain during the last seven days")
    send_to_the_end(patNm="Maria Magdalena Fernandez Lopez")
    [received] = simulator.alimtalk.on_phones()
    assert (received["name"], received["title"]) == ("M** M** F** L…", "Pain during t…")
    assert "Have you had any pain?" in client.get(received["url"]).text


def test_the_daily_limit_only_delays(simulator):
    simulator.alimtalk.profile.daily_limit = 1
    send(srvyDrawupNo="S-1")
    send_to_the_end(srvyDrawupNo="S-2")
    waiting = Message.objects.open().get()
    assert (waiting.attempts, "daily limit" in waiting.cause) == (0, True)
    simulator.alimtalk.messages[0]["requestDate"] = "2020-01-01 23:59"
    work_to_the_end()
    assert (len(simulator.alimtalk.messages), codes(simulator.hospital)) == (2, ["REGISTERED"] * 2)


@pytest.mark.parametrize(("limit", "status"), [(1, "RECEIVED"), (2, "DEAD"), (0, "DEAD")])
def test_an_unknown_code_is_the_daily_limit_if_the_profile_has_reached_it(simulator, limit, status):
    simulator.alimtalk.profile.daily_limit = limit
    send_to_the_end(srvyDrawupNo="S-1")
    simulator.faults["alimtalk"] = Fault("code", code=-1031, only="POST")
    send_to_the_end(srvyDrawupNo="S-2")
    assert Message.objects.filter(topic="notices").latest("id").status == status


def test_a_refusal_stands_when_the_profile_cannot_be_read(simulator, monkeypatch):
    refusal = {"header": {"resultCode": -8008, "isSuccessful": False}}
    monkeypatch.setattr(simulator.alimtalk, "sender", lambda *_: "no profile")
    simulator.faults["alimtalk"] = Fault("fail", 200, body=json.dumps(refusal), only="POST")
    send_to_the_end()
    assert "-8008" in Message.objects.dead().get().cause


@pytest.mark.parametrize("code", [4122, 4161])
def test_a_result_that_is_not_yet_known_is_no_failure(simulator, configure, code):
    configure(ALIMTALK_LMS_FALLBACK=False)
    simulator.faults["alimtalk"] = Fault("code", code=code, only="POST")
    send_to_the_end()
    notice = follow(simulator)
    assert (notice.state, codes(simulator.hospital)) == ("ACCEPTED", ["REGISTERED"])
    assert (f"unconfirmed ({code})" in notice.note, notice.follow_at is not None) == (True, True)


@pytest.mark.parametrize("page", [{}, {"messageSearchResultResponse": None}])
def test_a_list_without_a_body_has_found_nothing(simulator, page):
    simulator.faults["alimtalk"] = Fault("refuse", only="POST", times=1)
    send()
    notify()
    nothing = {"header": {"resultCode": 0, "isSuccessful": True}} | page
    simulator.faults["alimtalk"] = Fault("fail", 200, body=json.dumps(nothing), only="GET")
    work_to_the_end()
    assert (len(simulator.alimtalk.messages), Notice.objects.get().state) == (1, "ACCEPTED")

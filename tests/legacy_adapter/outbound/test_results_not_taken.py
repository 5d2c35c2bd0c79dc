"""What the hospital does not take, an operator sees."""

import pytest

from inbox.models import Message
from legacy_adapter.intake import survey_status
from survey.lifecycle import events
from survey.lifecycle.events import Outcome
from survey.models import Assignment, Form
from survey.notices import scheduling
from tests.support.driving import codes, command, notify, send, work, work_to_the_end
from tests.survey.notices.polling import follow


def dead():
    """The causes, without the words that they all end in."""
    return [row.cause.partition(", and the hospital")[0] for row in Message.objects.dead()]


def happen(outcome, **details):
    send()
    work()
    events.queue_about(Assignment.objects.get(), outcome, **details)
    work()


def test_a_notice_that_fails_is_dead_if_its_result_is_left_out(hospital, configure):
    configure(RESULT_CODES=["REGISTERED", "FAILED"], QUIET_HOURS=None)
    send(mblNo="010-0000-9999")
    notify()
    assert (codes(hospital), dead()) == (["REGISTERED"], ["A notice did not reach its patient"])


@pytest.mark.parametrize(
    ("outcome", "details", "also_taken", "seen"),
    [
        (Outcome.NO_NUMBER, {}, "", "A patient has no usable mobile number"),
        (Outcome.DECLINED_ALL, {}, "", "A patient has declined notices"),
        (Outcome.DECLINED_SURVEY, {}, "", "A patient has declined notices"),
        (Outcome.ANSWERED, {"urgent": True}, "", "An answer is URGENT"),
        (Outcome.ANSWERED, {"urgent": True}, "ANSWERED", ""),
        (Outcome.ANSWERED, {"urgent": False}, "", ""),
        (Outcome.ANSWER_VOIDED, {}, "ANSWERED", "A reported answer was voided"),
        (Outcome.ANSWER_VOIDED, {}, "", ""),
        (Outcome.NOTICE_DELIVERED, {}, "", ""),
        (Outcome.NOTICE_NOT_WANTED, {}, "", ""),
        (Outcome.CANCELLED, {}, "", ""),
    ],
)
def test_an_operator_sees_what_matters(hospital, configure, outcome, details, also_taken, seen):
    configure(RESULT_CODES=["REGISTERED", also_taken or "FAILED"])
    happen(outcome, **details)
    assert dead() == ([seen] if seen else [])


def test_a_reported_failure_that_is_mended_is_told_to_an_operator(hospital, configure):
    configure(RESULT_CODES=["FAILED"])
    send(formCd="LATE", msgId="M1")
    work_to_the_end()
    Form.objects.filter(code="PAIN01").update(code="LATE")
    command("inbox_requeue", "--all-dead")
    send(formCd="LATE", msgId="M2")
    work()
    assert (codes(hospital), dead()) == (["FAILED"], ["A message reported as failed has succeeded"])


@pytest.mark.parametrize(
    ("chosen", "is_sent"),
    [
        ({}, True),
        ({"RESULT_CODES": ["REGISTERED", "NOTICE_FAILED", "NOTICE_DELIVERED"]}, True),
        ({"RESULT_CODES": ["REGISTERED", "NOTICE_FAILED"]}, False),
        ({"REPORT_LATE_NOTICES": False}, False),
    ],
)
def test_a_failed_notice_that_arrives_is_told_to_somebody(simulator, configure, chosen, is_sent):
    configure(QUIET_HOURS=None, **chosen)
    send()
    work()
    scheduling.queue_due_notices()
    command("inbox_give_up", Message.objects.open().get().id, "--reason", "A test")
    command("inbox_requeue", "--all-dead")
    work()
    follow(simulator)
    assert codes(simulator.hospital)[1:] == ["NOTICE_FAILED", *["NOTICE_DELIVERED"] * is_sent]
    assert dead() == ([] if is_sent else ["A notice reported as failed has arrived"])


@pytest.mark.parametrize("urgent", [True, False])
def test_an_answer_that_is_sent_without_its_urgency_comes_to_an_operator_too(
    scripted, use_profile, urgent
):
    use_profile(
        '[lookups]\ngrpCd = "ONC"\nvalidDays = 7\n[results]\npath = "/r?code={{ resultCd }}"\n'
        'answer.statuses = { 200 = "success" }\nwithout_urgent = true'
    )
    scripted.answers["/r"] = ""
    happen(Outcome.ANSWERED, urgent=urgent)
    assert scripted.calls[-1].path == "/r?code=ANSWERED"
    assert dead() == ["An answer is URGENT"] * urgent
    assert survey_status.describe_survey("S-1")["lastResult"]["delivery"] == "DELIVERED"

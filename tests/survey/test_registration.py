from datetime import datetime, timedelta

import pytest
from django.db import connection

from inbox import ledger, worker
from inbox.models import Message
from survey.lifecycle import events
from survey.models import Assignment, Group, GuestAccount, Recipient, Schedule, Task
from tests.support.driving import NAME, PATIENT, age, codes, send, status_of, work, work_to_the_end
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

PARTS = [GuestAccount, Recipient, Assignment, Schedule, Task]


def test_a_first_send_registers_every_part_and_reports_it(simulator, hospital, configure):
    configure(HOSPITAL_TOKEN="t0ken")
    send(srvyNo="SV1", sendDtm="20990105093000", msgId="M1")
    work()
    survey = Assignment.objects.get()
    due = datetime.fromisoformat("2099-01-05T09:30+09:00")
    assert (survey.recipient.name, survey.recipient.phone) == (NAME, "+821000001234")
    assert survey.recipient.account.patient_number == PATIENT
    assert (survey.schedule.due_at, survey.task.expires_at) == (due, due + timedelta(days=14))
    assert [(each["code"], each["required"]) for each in survey.consents] == [("CARE", True)]
    [result] = hospital.results
    headers = simulator.last_headers["results"]
    assert datetime.fromisoformat(result.pop("occurredAt")).utcoffset() == timedelta(hours=9)
    assert headers["Authorization"] == "Bearer t0ken"
    assert result == {
        "resultId": headers["Idempotency-Key"],
        "srvyDrawupNo": "S-1",
        "msgId": "M1",
        "resultYn": "Y",
        "resultCd": "REGISTERED",
        "reason": "",
    }


@pytest.mark.parametrize(
    ("kinds", "expected", "notice_waits"),
    [
        ("SEND SEND", "REGISTERED RESENT", True),
        ("SEND CANCEL", "REGISTERED CANCELLED", False),
        ("SEND CANCEL SEND", "REGISTERED CANCELLED RESENT", True),
        ("SEND CANCEL SUBMIT", "REGISTERED CANCELLED SUBMITTED", False),
        (
            "SEND SUBMIT SEND CANCEL",
            "REGISTERED SUBMITTED ALREADY_SUBMITTED ALREADY_SUBMITTED",
            False,
        ),
    ],
)
def test_later_messages_create_nothing_again(hospital, kinds, expected, notice_waits):
    for position, kind in enumerate(kinds.split()):
        send(msgType=kind, msgId=position)
    work()
    assert codes(hospital) == expected.split()
    assert [int(each["msgId"]) for each in hospital.results] == list(range(len(kinds.split())))
    assert [part.objects.count() for part in PARTS] == [1] * 5
    assert bool(Schedule.objects.get().due_at) == notice_waits
    assert hospital.lookups.total() == 2


def test_a_resend_takes_over_what_is_newer_and_reopens_an_expired_survey(hospital):
    send(msgId="M1")
    work()
    age(Task.objects.all(), "expires_at", days=15)
    send(patNm="", mblNo="+82 10 0000 5678")
    work()
    survey = Assignment.objects.get()
    assert (survey.recipient.name, survey.recipient.phone) == (NAME, "+821000005678")
    assert (survey.newest_dispatch_id, str(survey.task)) == ("M1", "Open")


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"sendYn": "n"}, "NOTICE_SKIPPED", "sendYn"),
        ({"mblNo": ""}, "NOTICE_SKIPPED", "mblNo"),
        ({"mblNo": "02-123-4567"}, "NOTICE_SKIPPED", "mblNo"),
        ({"mblNo": "010-1234-XXXX"}, "NOTICE_SKIPPED", "mblNo"),
        ({"mblNo": "010-*234-5678"}, "NOTICE_SKIPPED", "mblNo"),
        ({"mblNo": ["a list"]}, "NOTICE_SKIPPED", "mblNo"),
        ({"patNm": "a\0b"}, "REGISTERED", "patNm"),
        ({"sendDtm": "tomorrow"}, "NOTICE_SKIPPED", "sendDtm"),
    ],
)
def test_the_result_names_a_value_that_was_of_no_use(hospital, fields, code, named):
    send(**fields)
    work()
    assert codes(hospital) == [code]
    assert named in hospital.results[0]["reason"]
    assert bool(Schedule.objects.get().due_at) == (code == "REGISTERED")


def test_a_past_send_time_means_the_time_of_receipt(hospital):
    message = send(sendDtm="20200101")
    work()
    assert Schedule.objects.get().due_at == Message.objects.get(id=message).received_at


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"srvyNo": "UNCONFIGURED"}, "Survey UNCONFIGURED is not configured at the hospital"),
        ({"formCd": "NOPE"}, "Form NOPE is not registered"),
        ({"srvyNo": "FOR-EYE"}, "Group EYE is not registered"),
        ({"srvyNo": "FOR-ENT"}, "Form PAIN01 is not distributed to group ENT"),
        ({"msgType": "SUBMIT"}, "SUBMIT of an unknown survey: srvyDrawupNo S-1"),
        ({"msgType": "CANCEL"}, "CANCEL of an unknown survey: srvyDrawupNo S-1"),
        (
            {"srvyDrawupNo": "S-0", "patno": "9"},
            "srvyDrawupNo S-0 is registered with another patno",
        ),
        (
            {"srvyDrawupNo": "S-0", "formCd": "QOL02"},
            "srvyDrawupNo S-0 is registered with formCd PAIN01, not QOL02",
        ),
    ],
)
def test_a_business_error_reaches_the_hospital_once_with_its_reason(hospital, fields, reason):
    Group.objects.create(code="ENT")
    hospital.surveys |= {f"FOR-{code}": {"grpCd": code, "validDays": 7} for code in ("EYE", "ENT")}
    send(srvyDrawupNo="S-0")
    message = send(msgId="M1", **fields)
    work_to_the_end()
    assert status_of(message) == {"id": message, "status": "DEAD", "attempts": 5, "reason": reason}
    [result] = [each for each in hospital.results if each["msgId"] == "M1"]
    assert (result["resultCd"], result["resultYn"], result["reason"]) == ("FAILED", "N", reason)


@pytest.mark.parametrize("step", [*PARTS, "result"])
def test_a_failure_at_any_step_leaves_no_row_behind(hospital, monkeypatch, step):
    def fail(*args, **kwargs):
        raise RuntimeError

    message = send()
    if step == "result":
        monkeypatch.setattr(events, "queue", fail)
    else:
        connection.cursor().execute(f"ALTER TABLE {step._meta.db_table} ADD CHECK (false)")
    work()
    assert [part.objects.count() for part in PARTS] == [0] * 5
    assert list(Message.objects.values_list("id", "status")) == [(message, "FAILED")]


@pytest.mark.django_db(transaction=True)
def test_two_subjects_of_one_new_patient_at_once_make_one_account(hospital):
    send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2")
    first, second = ledger.claim("registration"), ledger.claim("registration")
    with uncommitted(lambda: worker.attempt(first)):
        racing = on_another_connection(lambda: worker.attempt(second))
        wait_until_blocked()
    racing.result()
    work()
    assert codes(hospital) == ["REGISTERED"] * 2
    assert GuestAccount.objects.get().recipients.count() == 2

"""A patient's newest name, number and birth date reach each survey that is open."""

import json
from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from inbox import ledger, retention
from inbox.access.audit import Actor
from inbox.models import AuditEntry, Message
from legacy_adapter.models import RefusedRequest
from legacy_adapter.repairs.refused import decisions
from survey.models import Form, GuestAccount, Notice, Schedule, hashes
from survey.notices import scheduling
from survey.patients import messages, survey_updates
from tests.support.correcting import correct, put_right
from tests.support.driving import (
    MESSAGE,
    PATIENT,
    notify,
    post_body,
    send,
    work,
    work_to_the_end,
)
from tests.support.lives import (
    BORN,
    NEW,
    OLD,
    OTHER_NUMBER,
    THIRD,
    act,
    heard,
    only_account,
    sent,
    survey,
    tell,
)
from tests.support.patient import ANSWERS, Page
from tests.support.racing import uncommitted

CHANGED = "The patient's mobile number has changed."


def test_another_send_brings_her_new_number_to_a_survey_that_is_due_later(simulator):
    send(sendDtm="2090-01-01")
    work()
    send(srvyDrawupNo="S-2", mblNo=NEW, patNm="김영희")
    assert sent(simulator) == [("S-2", NEW)]
    assert heard(simulator.hospital) == [("REGISTERED", "")]
    Schedule.objects.update(due_at=Now(), opens_at=None)
    assert sent(simulator) == [("S-1", NEW), ("S-2", NEW)]
    assert {each["name"] for each in simulator.alimtalk.messages} == {"김*희"}


def test_a_new_number_revokes_the_old_link_and_is_notified(link, simulator):
    Page(link).save(**ANSWERS)
    expires_at = survey().task.expires_at
    tell("UPDATE", mblNo=NEW)
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW)]
    assert "no longer in use" in Page(link).words
    assert heard(simulator.hospital) == [("REGISTERED", ""), ("RESENT", CHANGED)]
    assert (survey().task.expires_at, survey().drafts.count()) == (expires_at, 0)


def test_the_same_number_in_another_spelling_and_a_new_name_send_nothing(link, simulator):
    tell("UPDATE", mblNo="+82 10 0000 1234", patNm="김영희")
    assert sent(simulator) == [("S-1", OLD)]
    assert "For 김*희" in Page(link).words
    assert len(simulator.hospital.results) == 1


@pytest.mark.parametrize("first", [{"sendYn": "N"}, {"sendDtm": "9999-12-31"}])
def test_a_survey_that_wants_no_notice_gets_none_at_her_new_number(simulator, first):
    send(**first)
    work()
    tell("UPDATE", mblNo=NEW)
    assert (sent(simulator), survey().recipient.phone) == ([], "+821000005678")


def test_a_survey_that_had_no_number_is_notified_once_she_has_one(simulator):
    send(mblNo="")
    work()
    tell("UPDATE", mblNo=NEW)
    assert sent(simulator) == [("S-1", NEW)]
    assert [code for code, _ in heard(simulator.hospital)] == ["NOTICE_SKIPPED", "REGISTERED"]


def test_a_send_without_a_number_uses_hers(link, simulator):
    send(srvyDrawupNo="S-2", mblNo="", patNm="")
    assert sent(simulator) == [("S-1", OLD), ("S-2", OLD)]


def test_an_unusable_number_ends_her_links_and_the_hospital_hears_it(link, hospital):
    tell("UPDATE", mblNo="02-000-0000")
    assert heard(hospital)[-1] == (
        "NOTICE_FAILED",
        "The patient no longer has a usable mobile number.",
    )
    assert "no longer in use" in Page(link).words


def test_a_survey_that_has_ended_keeps_its_copy_until_it_is_reopened(link, simulator):
    send(msgType="CANCEL")
    tell("UPDATE", mblNo=NEW)
    assert (sent(simulator), survey().recipient.phone) == ([("S-1", OLD)], "+821000001234")
    send(mblNo="")
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW)]


def test_a_message_that_is_requeued_or_corrected_brings_back_no_older_number(simulator, operator):
    late = [send(srvyDrawupNo=number, formCd="PAIN07") for number in ("S-1", "S-2")]
    work_to_the_end()
    tell("UPDATE", mblNo=NEW)
    work()
    correct(operator, late[1], formCd="PAIN01")
    pain = Form.objects.get(code="PAIN01")
    Form.objects.create(code="PAIN07", questionnaire=pain.questionnaire).groups.set(
        pain.groups.all()
    )
    ledger.revive("registration", hashes.subject("S-1"), late[:1])
    assert sent(simulator) == [("S-1", NEW), ("S-2", NEW)]


def test_a_refused_request_that_is_taken_in_brings_back_no_older_number(link, simulator):
    body = json.dumps(MESSAGE | {"srvyDrawupNo": "S-2"}).encode()
    assert post_body(body, Authorization="Bearer wrong").status_code == 401
    tell("UPDATE", mblNo=NEW)
    decisions.take_in(RefusedRequest.objects.get().pk, Actor("staff", "desk"))
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW), ("S-2", NEW)]


def test_a_notice_waits_while_a_message_about_her_is_open(simulator):
    send()
    work()
    scheduling.queue_due_notices()
    tell("UPDATE", mblNo=NEW)
    work("notices")
    assert Message.objects.get(topic="notices").phrases["cause"]["code"] == "patient_message_open"
    work("registration")
    Message.objects.current().update(due_at=Now())
    assert sent(simulator) == [("S-1", NEW)]


def phones_reached_while_registration_waits(simulator):
    scheduling.queue_due_notices()
    work("notices")
    return [each["recipientNo"][-4:] for each in simulator.alimtalk.messages]


@pytest.mark.parametrize("patno", [PATIENT, OTHER_NUMBER])
def test_a_notice_waits_while_another_surveys_send_brings_a_new_number(simulator, patno):
    send()
    tell("MERGE", PATIENT, priorPatno=OTHER_NUMBER)
    work()
    send(srvyDrawupNo="S-2", patno=patno, mblNo=NEW)
    assert phones_reached_while_registration_waits(simulator) == []
    work("registration")
    Message.objects.current().update(due_at=Now())
    assert sent(simulator) == [("S-1", NEW), ("S-2", NEW)]


@pytest.mark.parametrize(
    "fields", [{}, {"mblNo": ""}, {"mblNo": NEW, "msgType": "CANCEL"}, {"patno": "7", "mblNo": NEW}]
)
def test_a_dispatch_that_leaves_the_number_alone_holds_no_other_survey(simulator, fields):
    send()
    work()
    send(srvyDrawupNo="S-2", **fields)
    assert phones_reached_while_registration_waits(simulator) == [OLD[-4:]]


def test_a_dead_send_with_a_new_number_holds_the_notice_until_it_is_dismissed(simulator):
    send()
    work()
    dead = send(srvyDrawupNo="S-2", formCd="UNKNOWN", mblNo=NEW)
    work_to_the_end()
    assert sent(simulator) == []
    assert ledger.dismiss(hashes.subject("S-2"), dead, "A mistake", timezone.now())
    Message.objects.current().update(due_at=Now())
    assert sent(simulator) == [("S-1", OLD)]


def test_a_waiting_send_whose_number_is_out_of_date_holds_no_other_survey(simulator):
    waiting = send(srvyDrawupNo="S-2", mblNo=THIRD)
    Message.objects.filter(id=waiting).update(due_at=Now() + timedelta(hours=1))
    send()
    work()
    assert phones_reached_while_registration_waits(simulator) == [OLD[-4:]]


def test_a_new_number_that_takes_effect_during_the_last_check_is_seen(simulator, monkeypatch):
    def register_first(account):
        work("registration")
        return is_news_waiting(account)

    is_news_waiting = messages.is_news_waiting
    monkeypatch.setattr(messages, "is_news_waiting", register_first)
    send()
    work()
    send(srvyDrawupNo="S-2", mblNo=NEW)
    assert phones_reached_while_registration_waits(simulator) == []
    assert sent(simulator) == [("S-1", NEW), ("S-2", NEW)]


@pytest.mark.django_db(transaction=True)
def test_a_survey_that_is_busy_follows_later_and_nothing_goes_to_the_old_number(link, simulator):
    send(srvyDrawupNo="S-2")
    work()
    with uncommitted(lambda: ledger.lock_all(map(hashes.subject, ["S-1", "S-2"]))):
        tell("UPDATE", mblNo=NEW)
        work("registration")
    assert (sent(simulator), only_account().has_lagging_surveys) == ([("S-1", OLD)], True)
    assert "no longer in use" in Page(link).words
    survey_updates.catch_up()
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW), ("S-2", NEW)]


def test_an_operator_changes_her_details_on_the_record(link, simulator, operator, clinician):
    assert act(clinician, "details/", mblNo=NEW).status_code == 403
    assert "not a usable mobile number" in act(operator, "details/", mblNo="02-1").text
    assert "at least one" in act(operator, "details/").text
    act(operator, "details/", mblNo=NEW, birthDt="1948. 5. 23.")
    assert (sent(simulator)[-1], only_account().birth_date) == (("S-1", NEW), "1948-05-23")
    entry = AuditEntry.objects.get(action="change details")
    assert (entry.actor, entry.detail, entry.note) == ("operator", "mblNo, birthDt", "She phoned")


def test_a_wrong_patient_does_not_keep_the_right_ones_details(simulator, operator):
    send(mblNo=THIRD, birthDt=BORN)
    notify()
    put_right(operator, mblNo=THIRD)
    wrong = GuestAccount.objects.get(patient_key=hashes.patient(PATIENT))
    assert (wrong.name, wrong.phone, wrong.birth_date) == (None, None, None)


def test_a_wrong_patients_other_surveys_do_not_go_to_the_right_ones_number(simulator, operator):
    send(srvyDrawupNo="S-2")
    send(mblNo=THIRD)
    notify()
    put_right(operator, mblNo=THIRD)
    assert not Notice.objects.filter(assignment=survey("S-2"), revoked_at=None).exists()
    assert survey("S-2").concerns.get().kind == "wrong number"


def test_a_wrong_patient_loses_the_right_ones_name_and_birth_date(simulator, operator):
    send(srvyDrawupNo="S-2")
    send(patNm="Ann Roe", mblNo=THIRD, birthDt=BORN)
    notify()
    put_right(operator, patNm="Ann Roe", mblNo=THIRD)
    wrong, right = (survey(each).recipient.account for each in ("S-2", "S-1"))
    assert (wrong.name, wrong.birth_date, survey("S-2").recipient.name) == (None, None, None)
    assert (right.name, right.birth_date) == ("Ann Roe", "1948-05-23")


def test_only_the_detail_that_an_operator_retypes_counts_as_new(link, operator):
    failed = send(srvyDrawupNo="S-2", formCd="UNKNOWN")
    work_to_the_end()
    tell("UPDATE", patNm="Ann Roe", mblNo=NEW)
    correct(operator, failed, formCd="PAIN01", patNm="Ann Doe")
    work()
    assert (only_account().name, only_account().phone) == ("Ann Doe", "+821000005678")


def test_retention_spares_her_while_a_dispatch_under_her_prior_number_waits(simulator):
    send(formCd="UNKNOWN")
    work_to_the_end()
    tell("MERGE", OTHER_NUMBER, priorPatno=PATIENT, mblNo=NEW)
    work()
    retention.purge()
    assert only_account().phone == "+821000005678"

import json
from functools import partial

import pytest
from django.contrib.auth.models import Group, Permission
from django.test import Client

from inbox import ledger, requeue
from inbox.models import AuditEntry, Message
from legacy_adapter import correction as correcting
from survey.models import Assignment, Task
from testbed.stack import KEY
from tests.support.correcting import RIGHT, another_window, correct, correction, link_to, said
from tests.support.driving import (
    NAME,
    PATIENT,
    age,
    codes,
    command,
    notify,
    row,
    send,
    status_of,
    timeline,
    work,
    work_to_the_end,
)
from tests.support.profiles import example
from tests.support.racing import race


def died(**fields):
    message = send(**fields)
    work_to_the_end()
    return message


@pytest.fixture
def dead(simulator):
    return died(formCd="PAIN1", msgId="M-1")


def corrections():
    return list(Message.objects.exclude(corrects=None).order_by("id"))


def test_the_survey_is_registered_and_the_hospital_hears_under_its_own_id(operator, hospital, dead):
    correct(operator, dead, formCd="PAIN01")
    work()
    assert [(each["resultCd"], each["msgId"]) for each in hospital.results] == [
        ("FAILED", "M-1"),
        ("REGISTERED", "M-1"),
    ]


def test_the_original_stays_as_it_came_and_is_settled(operator, dead):
    def facts():
        original = row(dead)
        return original.payload, original.reading, [*original.history.values()], status_of(dead)

    before = facts()
    correct(operator, dead, formCd="PAIN01")
    assert facts() == before
    assert "Nothing has failed" in operator.get("/admin/failures/").text
    assert list(requeue.requeue(Message.objects.filter(id=dead), include_superseded=True)) == []


def test_the_timeline_links_the_two(operator, dead):
    page = correct(operator, dead, formCd="PAIN01")
    [new] = corrections()
    assert said(page) == f"#{dead} is resubmitted as {new}."
    assert "CORRECTED" in page.text
    assert f"{new}</a>." in page.text.partition("Corrected by")[2]
    assert f"#{dead}</a>, by operator." in page.text


def test_opening_it_is_a_reveal_and_the_log_names_fields_but_no_values(operator, dead):
    correct(operator, dead, formCd="PAIN01", mblNo="010-0000-5678")
    assert [
        (each.action, each.detail, each.note) for each in AuditEntry.objects.order_by("id")
    ] == [
        ("reveal", f"1 row(s): #{dead}", "To correct it"),
        (
            "correct and resubmit",
            f"#{dead} as {corrections()[0]}; changed: formCd, mblNo",
            "The ward called",
        ),
    ]


@pytest.mark.parametrize("screen", [timeline, lambda: "/admin/failures/"])
def test_it_is_offered(operator, dead, screen):
    assert NAME in operator.get(link_to("Correct and resubmit", operator.get(screen()))).text


@pytest.mark.parametrize("right", ["mend_ledger", "reveal_personal_data"])
def test_it_takes_both_rights(operator, dead, right):
    Group.objects.get(name="Operator").permissions.remove(Permission.objects.get(codename=right))
    assert operator.get(f"/admin/correct/{dead}/").status_code == 403
    assert (
        "Correct and" not in operator.get(timeline()).text + operator.get("/admin/failures/").text
    )


def test_only_the_hospitals_messages_are_corrected(operator, dead):
    assert (
        operator.get(f"/admin/correct/{Message.objects.get(box='outbox').pk}/").status_code == 404
    )


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({}, "use Requeue"),
        ({"formCd": " PAIN1 "}, "use Requeue"),
        ({"patno": ""}, "required"),
        ({"mblNo": "02-123-4567"}, "not a usable mobile number"),
        ({"sendDtm": "11/12/2027"}, "year first"),
        ({"formCd": "PAIN\u200b01"}, "printable"),
        ({"msgType": "DELETE"}, "valid choice"),
    ],
)
def test_a_form_that_could_not_help_is_refused(operator, dead, fields, fault):
    assert fault in correct(operator, dead, **fields).text
    assert corrections() == []


def test_a_row_that_has_only_its_bytes_is_corrected_too(operator, dead):
    Message.objects.update(reading=None)
    correct(operator, dead, formCd="PAIN01")
    work()
    assert Assignment.objects.get().recipient.name == NAME


def test_a_row_that_can_no_longer_be_read_says_why(operator, dead, configure):
    Message.objects.update(reading=None)
    configure(INTAKE_FIELD_NAMES={"patno": "PT_NO"})
    assert "INTAKE_FIELD_NAMES" in said(operator.get(f"/admin/correct/{dead}/", follow=True))


def test_an_unusable_number_does_not_become_leave_to_use_the_old_one(operator, simulator):
    died(sendYn="N")
    correct(operator, died(formCd="PAIN1", mblNo=["two", "numbers"]), formCd="PAIN01")
    notify()
    assert (codes(simulator.hospital)[-1], simulator.alimtalk.messages) == ("NOTICE_SKIPPED", [])


def test_the_form_has_the_hospitals_names_padding_and_own_fields(operator, scripted, use_profile):
    use_profile(example("envelope"))
    dispatch = {"DRAW_NO": "S-1", "PT_NO": "1", "FORM_ID": "F", "PROC_GB": "02", "ORD_SEQ": "7"}
    body = {"header": {"TRX_ID": "T"}, "body": {"list": [dispatch]}}
    Client().post("/his/survey/send.do", body, "application/json", headers={"X-API-KEY": KEY})
    original = Message.objects.get()
    ledger.give_up(original.topic, original.subject, [original.pk])
    assert ">PT_NO:<" in operator.get(f"/admin/correct/{original.pk}/").text
    correct(operator, original.pk, patno="67890", ORD_SEQ="8")
    assert corrections()[0].reading == original.reading | {"patno": "00067890", "ORD_SEQ": "8"}


def test_the_reveal_page_shows_what_a_row_was_read_as(operator, simulator):
    send(msgType="cancel", mblNo=[])
    page = operator.post(f"{timeline()}reveal/", {"reason": "Why"}).text
    assert "<dt>msgType</dt><dd>CANCEL</dd>" in page
    assert "<dt>mblNo</dt><dd>(given, but unusable)</dd>" in page


# Another patient number


def test_details_go_to_another_patient_number_only_if_they_are_confirmed(operator, dead):
    page = correct(operator, dead, patno=RIGHT["patno"], mblNo="")
    assert ("number too: patNm<" in page.text, corrections()) == (True, [])
    correct(operator, dead, ["are_hers"], patno=RIGHT["patno"], mblNo="")
    assert corrections()[0].reading["patNm"] == NAME


def test_no_new_row_holds_anything_of_the_wrong_patient(operator, simulator):
    first = died(formCd="PAIN1", ward="Her ward")
    died(msgType="CANCEL", formCd="PAIN1", mblNo="010-0000-4321")
    correct(operator, first, **RIGHT)
    about = {"srvyDrawupNo": "S-1", "formCd": "PAIN1", **RIGHT}
    expected = [about, about | {"msgType": "CANCEL"}]
    assert [json.loads(each.payload) for each in corrections()] == expected
    assert [each.reading for each in corrections()] == expected


@pytest.mark.parametrize(("erased", "left"), [(PATIENT, RIGHT["patno"]), (RIGHT["patno"], PATIENT)])
def test_each_patients_erasure_takes_her_own_row(operator, dead, erased, left):
    correct(operator, dead, formCd="PAIN01", **RIGHT)
    work()
    command("erase_patient", erased)
    assert Message.objects.get(box="inbox").reading["patno"] == left
    assert operator.get(timeline()).status_code == 200


def test_retention_reaches_the_original(operator, dead):
    correct(operator, dead, formCd="PAIN01")
    age(Message.objects.filter(id=dead), "finished_at", days=1000)
    command("inbox_purge")
    assert Message.objects.get(box="inbox").corrects == dead


# Order


def test_a_cancel_that_died_with_its_send_follows_it(operator, simulator, dead):
    cancel = died(msgType="CANCEL", formCd="PAIN1", msgId="M-2")
    assert (
        "1 later DEAD message will be resubmitted" in operator.get(f"/admin/correct/{dead}/").text
    )
    correct(operator, dead, formCd="PAIN01")
    notify()
    assert [each.corrects for each in corrections()] == [dead, cancel]
    assert codes(simulator.hospital)[2:] == ["REGISTERED", "CANCELLED"]
    assert (simulator.hospital.results[-1]["msgId"], simulator.alimtalk.messages) == ("M-2", [])


def test_a_cancel_under_the_right_number_follows_once_the_operator_has_seen_it(operator, dead):
    died(srvyDrawupNo="S-2", msgType="CANCEL")
    page = correct(operator, dead, srvyDrawupNo="S-2", formCd="PAIN01")
    assert ("not those that you were shown" in page.text, corrections()) == (True, [])
    operator.post(f"/admin/correct/{dead}/", correction(page))
    work()
    assert (Assignment.objects.get().number, Task.objects.get().status) == ("S-2", "CANCELLED")


def test_a_second_correction_still_finds_what_came_after_the_first_message(operator, dead):
    cancel = died(srvyDrawupNo="S-2", msgType="CANCEL")
    correct(operator, dead, formCd="PAIN2")
    work_to_the_end()
    page = correct(operator, corrections()[0].pk, srvyDrawupNo="S-2", formCd="PAIN01")
    assert [each.pk for each, *_ in page.context["following"]["rows"]] == [cancel]


def test_a_reused_number_takes_only_that_patients_messages_to_the_new_one(operator, simulator):
    died()
    reused = died(**RIGHT)
    died(msgType="CANCEL", **RIGHT)
    others = died(formCd="QOL02")
    page = correct(operator, reused, srvyDrawupNo="S-2")
    operator.post(f"/admin/correct/{reused}/", correction(page))
    work()
    standing = {each.number: each.task.status for each in Assignment.objects.all()}
    assert standing == {"S-1": "OPEN", "S-2": "CANCELLED"}
    assert Message.objects.dead().get().pk == others


def test_a_correction_does_not_supersede_an_earlier_message_before_it_has_run(operator, dead):
    correct(operator, died(msgType="CANCEL", formCd="PAIN2"), formCd="PAIN1")
    work_to_the_end()
    assert list(requeue.requeue(Message.objects.filter(id=dead))) == [dead, corrections()[0].pk]


@pytest.mark.parametrize("number", ["S-1", "S-2"])
@pytest.mark.parametrize("cancel_is_kept", [True, False])
def test_an_old_send_reopens_a_cancelled_survey_only_if_that_is_chosen(
    operator, dead, number, cancel_is_kept
):
    later = [died(srvyDrawupNo=number), died(srvyDrawupNo=number, msgType="CANCEL")]
    if not cancel_is_kept:
        Message.objects.filter(id__in=later).delete()
    page = correct(operator, dead, srvyDrawupNo=number, formCd="PAIN01")
    assert ("would reopen a cancelled survey" in page.text, corrections()) == (True, [])
    operator.post(f"/admin/correct/{dead}/", correction(page, ["even_if_late"]))
    work()
    assert Task.objects.get().status == "OPEN"


def test_it_waits_for_a_later_message_that_would_run_before_it(operator, dead):
    cancel = send(msgType="CANCEL")
    assert f"#{cancel}, is still open" in correct(operator, dead, formCd="PAIN01").text
    assert corrections() == []


def test_too_many_later_messages_are_refused(operator, dead, monkeypatch):
    monkeypatch.setattr(correcting, "MOST_FOLLOWING", 1)
    died(msgType="CANCEL")
    died(msgType="CANCEL")
    assert "Over 1 later DEAD messages" in correct(operator, dead, formCd="PAIN01").text
    assert corrections() == []


# Two at once


@pytest.mark.parametrize(
    ("then", "words"), [(lambda: None, "is RECEIVED"), (work_to_the_end, "has failed again")]
)
def test_a_requeue_in_between_leaves_the_form_without_effect(operator, dead, then, words):
    data = correction(operator.get(f"/admin/correct/{dead}/"), formCd="PAIN01")
    command("inbox_requeue", dead)
    then()
    assert words in said(operator.post(f"/admin/correct/{dead}/", data, follow=True))
    assert corrections() == []


def click(operator, message, **fields):
    address = f"/admin/correct/{message}/"
    data = correction(operator.get(address), formCd="PAIN01", **fields)
    return partial(another_window(operator).post, address, data, follow=True)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("number", ["S-1", "S-2"])
def test_two_clicks_at_once_add_one_message(operator, dead, number):
    second = race(click(operator, dead), click(operator, dead, srvyDrawupNo=number))
    [new] = corrections()
    assert said(second).startswith(f"#{dead} was resubmitted as {new} by operator at ")


@pytest.mark.django_db(transaction=True)
def test_a_requeue_that_waited_for_a_correction_does_nothing(operator, dead):
    chosen = Message.objects.filter(id=dead)
    assert race(click(operator, dead), lambda: list(requeue.requeue(chosen))) == []


@pytest.mark.django_db(transaction=True)
def test_a_cancel_that_arrives_under_the_new_number_meanwhile_stops_it(operator, dead):
    cancel = partial(send, srvyDrawupNo="S-2", msgType="CANCEL")
    assert "is still open" in race(cancel, click(operator, dead, srvyDrawupNo="S-2")).text
    assert corrections() == []

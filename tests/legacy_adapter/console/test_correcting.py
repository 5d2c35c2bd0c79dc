import json

import pytest
from django.contrib.auth.models import Group, Permission
from django.test import Client

from inbox import ledger, requeue
from inbox.models import AuditEntry, Message
from legacy_adapter.console.correction_forms import DispatchForm
from legacy_adapter.intake.message import LegacyMessage
from testbed.stack import KEY
from tests.support.correcting import (
    RIGHT,
    as_shown,
    correct,
    corrections,
    died,
    link_to,
    said,
)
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
)
from tests.support.profiles import example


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
        ("reveal", f"1 row: #{dead}", "To correct it"),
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
        ({"formCd": " PAIN1 "}, "use Requeue"),
        ({"mblNo": "02-123-4567"}, "not a usable mobile number"),
        ({"sendDtm": "11/12/2027"}, "its day or its month first"),
        ({"formCd": "PAIN\u200b01"}, "printable"),
        ({"msgType": "DELETE"}, "valid choice"),
    ],
)
def test_a_form_that_could_not_help_is_invalid(fields, fault):
    original = LegacyMessage({"srvyDrawupNo": "S-1", "patno": PATIENT, "formCd": "PAIN1"})
    typed = {f"dispatch-{name}": value for name, value in fields.items()}
    form = DispatchForm(as_shown(DispatchForm(None, original)) | typed, original)
    assert fault in form.errors.as_text()


def test_an_invalid_form_says_why_and_corrects_nothing(operator, dead):
    assert "use Requeue" in correct(operator, dead).text
    assert "is required" in correct(operator, dead, patno="").text
    assert corrections() == []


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

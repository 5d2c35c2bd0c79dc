"""Correcting a request that was refused for the value of a field."""

import pytest

from inbox.models import AuditEntry, Message
from legacy_adapter.models import State
from tests.legacy_adapter.intake.refused.samples import (
    BATCHES,
    LIST,
    batch,
    dispatch,
    kept,
    post_to,
)
from tests.support.driving import MESSAGE, PATIENT, codes, notify, post, post_body, send

pytestmark = pytest.mark.django_db


def address():
    return f"/admin/refused/{kept().pk}/correct/"


def correct(user, place=1, **typed):
    fields = {f"dispatch{place}-{name}": value for name, value in typed.items()}
    return user.post(address(), {"reason": "From the chart", **fields}, follow=True).text


@pytest.mark.parametrize("name", ["srvyDrawupNo", "patno", "formCd"])
def test_a_missing_field_is_filled_in_and_the_survey_registered(operator, simulator, name):
    post(**{name: ""})
    assert address() in operator.get(f"{LIST}{kept().pk}/change/").text
    assert "Nothing is done yet" in correct(operator)
    assert "Took in 1 request" in correct(operator, **{name: MESSAGE[name]})
    notify()
    assert (codes(simulator.hospital), len(simulator.alimtalk.messages)) == (["REGISTERED"], 1)
    assert "was refused" not in operator.get("/admin/").text
    entry = AuditEntry.objects.get(action="take in refused request")
    assert (entry.detail.endswith(f"changed: {name}"), entry.note) == (True, "From the chart")


def test_each_look_is_audited_and_needs_the_permission(operator, viewer):
    post(formCd="")
    assert viewer.get(address()).status_code == 403
    assert PATIENT in operator.get(address()).text
    assert PATIENT in correct(operator)
    assert AuditEntry.objects.filter(action="reveal").count() == 2


def test_what_the_hospital_gave_properly_cannot_be_changed(operator):
    post(formCd="")
    correct(operator, formCd="PAIN01", patno="another", mblNo="010-0000-5678")
    assert Message.objects.get().reading == MESSAGE


def test_a_time_that_cannot_be_read_is_not_cleared_by_the_way(operator):
    post(formCd="", sendDtm="03/01/2090")
    correct(operator, formCd="PAIN01")
    assert Message.objects.get().reading["sendDtm"] == "03/01/2090"


def test_a_typed_number_that_has_lost_its_zeros_must_be_confirmed(operator, simulator):
    send(srvyDrawupNo="S-0")
    notify()
    post(patno="")
    assert "wrong leading zeros" in correct(operator, patno=PATIENT.lstrip("0"))
    assert "Took in 1" in correct(operator, patno=PATIENT.lstrip("0"), number_is_right="on")


def test_a_kind_that_cannot_be_read_must_be_chosen(operator, batches):
    post_to(BATCHES, batch(dispatch("1"), dispatch("2", PROC_GB="04")))
    assert "Nothing is done yet" in correct(operator, place=2)
    assert "with 2 new messages" in correct(operator, place=2, msgType="CANCEL")
    assert [row.reference["kind"] for row in Message.objects.order_by("id")] == ["SEND", "CANCEL"]


def test_a_survey_that_has_come_meanwhile_is_not_sent_again(operator):
    post(srvyDrawupNo="")
    send()
    assert "Skipped" in correct(operator, srvyDrawupNo="S-1")
    assert (Message.objects.count(), kept().state) == (1, State.SUPERSEDED)


def test_a_second_click_adds_nothing(operator):
    post(formCd="")
    pages = [correct(operator, formCd="PAIN01") for _ in range(2)]
    assert ("Already taken in" in pages[1], Message.objects.count()) == (True, 1)


def test_a_body_that_cannot_be_parsed_has_no_field_to_correct(operator):
    post_body(b"{")
    assert address() not in operator.get(f"{LIST}{kept().pk}/change/").text
    assert "no field that could be corrected" in correct(operator)

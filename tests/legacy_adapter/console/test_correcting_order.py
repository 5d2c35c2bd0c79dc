"""A correction's place among its survey's other messages."""

import pytest

from inbox import requeue
from inbox.models import Message
from legacy_adapter.repairs import correction as correcting
from survey.models import Assignment, Task
from tests.support.correcting import RIGHT, correct, correction, corrections, died
from tests.support.driving import (
    codes,
    notify,
    send,
    work,
    work_to_the_end,
)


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

"""Correcting a message while something else happens to it."""

from functools import partial

import pytest

from inbox import requeue
from inbox.models import Message
from tests.support.correcting import (
    another_window,
    correction,
    corrections,
    said,
)
from tests.support.driving import (
    command,
    send,
    work_to_the_end,
)
from tests.support.racing import race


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

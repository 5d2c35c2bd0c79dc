"""Putting a patient right while something else happens to the survey."""

from functools import partial

import pytest
from django.test import Client

from inbox import ledger, worker
from inbox.models import Message
from survey.models import Assignment, Notice, Response
from survey.notices import scheduling
from tests.support.correcting import (
    RIGHT,
    another_window,
    answer,
    current,
    link_of,
    patient_of,
    said,
    wrong_patient_form,
)
from tests.support.driving import (
    PATIENT,
    command,
    send,
    work,
)
from tests.support.racing import race, uncommitted

send = partial(send, formCd="QOL02")
racing = pytest.mark.django_db(transaction=True)


def click(operator):
    return partial(another_window(operator).post, *wrong_patient_form(operator), follow=True)


@racing
def test_two_clicks_at_once_withdraw_one_survey(operator, notified):
    assert "Nothing more was done" in said(race(click(operator), click(operator)))
    assert Assignment.objects.count() == 2


@racing
def test_an_answer_that_comes_first_stops_it(operator, notified, phone):
    assert "has changed since" in said(race(partial(answer, phone[0]), click(operator)))
    assert patient_of(Assignment.objects.get()) == PATIENT


@racing
def test_an_answer_that_comes_second_is_not_stored_and_she_is_not_thanked(
    operator, notified, phone
):
    race(click(operator), partial(answer, phone[0]))
    assert (Response.objects.count(), Client().get(link_of(phone[0])).status_code) == (0, 410)


@racing
def test_a_resend_that_comes_first_stops_it(operator, notified):
    send(mblNo="010-0000-4321")
    resend = partial(worker.attempt, ledger.claim("registration"))
    assert "has changed since" in said(race(resend, click(operator)))


@racing
def test_a_resend_that_comes_second_does_not_reach_the_right_patient(operator, notified):
    send(mblNo="010-0000-4321")
    race(click(operator), partial(worker.attempt, ledger.claim("registration")))
    assert current().recipient.phone == "+821000005678"
    assert "another patient" in Message.objects.open().get(box="inbox").cause


@pytest.fixture
def queued(simulator):
    send()
    work()
    scheduling.queue_due_notices()


@racing
def test_it_is_refused_while_a_worker_has_the_notice(operator, queued):
    page = race(partial(ledger.claim, "notices"), click(operator))
    assert "being sent at this moment" in page.text
    assert patient_of(Assignment.objects.get()) == PATIENT


@racing
def test_no_worker_takes_the_notice_while_it_is_being_done(operator, queued, phone):
    with uncommitted(click(operator)):
        assert ledger.claim("notices") is None
    work()
    assert (phone, Notice.objects.get().note) == ([], "The survey is withdrawn.")


@racing
def test_an_erasure_that_waited_takes_the_withdrawn_survey(operator, notified):
    race(click(operator), partial(command, "erase_patient", PATIENT))
    assert patient_of(Assignment.objects.get()) == RIGHT["patno"]

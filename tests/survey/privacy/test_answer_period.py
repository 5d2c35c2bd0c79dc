"""Answers are kept, with their patient, until an administrator chooses otherwise."""

import pytest
from django.db.models.functions import Now

from inbox.models import Message
from survey.console import retention_banners
from survey.models import FollowUp, GuestAccount, Recipient, Response, Task, hashes
from tests.support.driving import PATIENT, READER, age, command, send, work
from tests.support.patient import URGENT, Page

RESPONSE = "/api/legacy/surveys/S-1/response"


def pass_days(days):
    age(Response.objects.all(), "submitted_at", days=days)
    age(Task.objects.all(), "closed_at", "expires_at", days=days)
    age(FollowUp.objects.all(), "closed_at", days=days)
    age(Message.objects.all(), "finished_at", days=days)


def send_another(**fields):
    send(srvyDrawupNo="S-2", **fields)
    work()


def has_answers():
    command("inbox_purge")
    return Response.objects.get().content is not None


def test_by_default_answers_and_their_patient_number_outlast_every_other_period(answered, client):
    pass_days(36500)
    assert has_answers()
    assert not Message.objects.exists()
    assert Recipient.objects.values_list("name", "phone").get() == (None, None)
    assert client.get(RESPONSE, headers=READER).json()["subject"]["identifier"]["value"] == PATIENT


def test_with_a_period_the_number_goes_with_the_answers_and_the_api_says_gone(
    answered, client, configure
):
    configure(RETENTION_ANSWER_DAYS=365)
    pass_days(364)
    assert has_answers()
    assert GuestAccount.objects.get().patient_number == PATIENT
    pass_days(2)
    assert not has_answers()
    assert GuestAccount.objects.get().patient_number is None
    gone = client.get(RESPONSE, headers=READER)
    assert (gone.status_code, gone.json()["error"]) == (410, "gone")
    assert client.get("/api/legacy/surveys/S-9/response", headers=READER).status_code == 404


def test_a_patient_is_spared_until_her_open_survey_ends(answered, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    pass_days(366)
    send_another()
    assert has_answers()
    age(Task.objects.filter(assignment__subject=hashes.subject("S-2")), "expires_at", days=400)
    assert not has_answers()


def test_a_survey_that_waits_for_its_time_keeps_her_answers_and_her_phone(answered, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    send_another(sendDtm="03/01/2030")
    pass_days(400)
    assert has_answers()
    assert not Recipient.objects.filter(phone=None).exists()


def test_another_patients_open_survey_spares_nobody(answered, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    pass_days(366)
    send_another(patno="00099999")
    assert not has_answers()


def test_a_follow_up_that_holds_the_only_copy_is_kept_as_a_response_is(marked, configure):
    page = Page(marked)
    pass_days(400)
    page.send(**URGENT)  # too late to be stored as a response
    FollowUp.objects.update(closed_at=Now(), closing={"outcome": "Reached", "note": ""})
    pass_days(400)
    command("inbox_purge")
    assert FollowUp.objects.get().content
    assert GuestAccount.objects.get().patient_number == PATIENT

    configure(RETENTION_ANSWER_DAYS=365)
    send_another()
    command("inbox_purge")
    assert FollowUp.objects.get().content
    pass_days(400)
    command("inbox_purge")
    assert FollowUp.objects.values_list("content", "closing").get() == (None, None)


GOING = f"Answers will be wiped within {retention_banners.WARNING_DAYS} days"


@pytest.mark.parametrize(
    ("period", "days", "is_said"), [(None, 400, False), (365, 334, False), (365, 336, True)]
)
def test_the_dashboard_says_what_goes_within_30_days(
    answered, viewer, configure, period, days, is_said
):
    configure(RETENTION_ANSWER_DAYS=period)
    pass_days(days)
    page = viewer.get("/admin/").text
    assert (GOING in page, "Responses: 1. Closed follow-ups: 0." in page) == (is_said, is_said)


def test_the_dashboard_tells_apart_what_an_open_survey_keeps(answered, viewer, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    pass_days(366)
    send_another()
    page = viewer.get("/admin/").text
    assert GOING not in page
    assert "an open survey or follow-up. Responses: 1." in page

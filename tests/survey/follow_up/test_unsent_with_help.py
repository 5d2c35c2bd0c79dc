"""An urgent answer on a shared device is followed up, though she never sends it."""

import pytest
from django.db import connection

from survey import responses
from survey.follow_up import unsent
from survey.models import Assignment, FollowUp, HelpedLink, Response
from tests.support.driving import PATIENT, age, alerts_after, command, send, work
from tests.support.follow_ups import CLOSE, page_of
from tests.support.patient import ANSWERS, URGENT, Page, helped_link


@pytest.fixture
def begun(marked, clinician):
    """Her page, with an urgent answer on it."""
    return Page(helped_link(clinician, "proxy")).save(**URGENT)


def idle(minutes):
    age(HelpedLink.objects.all(), "idle_since", minutes=minutes)
    unsent.follow_up_idle_answers()
    return FollowUp.objects.count()


def kept():
    return [link.unsent for link in HelpedLink.objects.all() if link.unsent]


def test_it_is_followed_up_once_after_ten_minutes(begun, pager, clinician):
    assert "saved for staff: one may be urgent" in begun.words
    assert (idle(9), idle(1), kept()) == (0, 1, [])
    alerts_after(seconds=2)
    follow_up = FollowUp.objects.get()
    page = clinician.post(page_of(follow_up), {"take": 1}, follow=True).text
    assert all(words in page for words in ("I could not walk", "has not sent it", "Dizzy"))
    clinician.post(page_of(follow_up), CLOSE)
    assert (idle(60), len(pager), follow_up.content["entered_by"]) == (1, 1, "proxy")


def test_stopping_without_sending_follows_it_up_at_once(begun, client):
    client.post(begun.link, {"end": 1})
    assert (FollowUp.objects.count(), kept()) == (1, [])


def test_the_next_person_sees_nothing_of_it(begun):
    page = Page(begun.link)
    assert (page.answers, page.is_urgent) == ({}, False)
    assert "are not saved" in page.words


@pytest.mark.parametrize("act", [Page.save, Page.send])
def test_another_page_cannot_take_it_back(begun, act):
    act(Page(begun.link), **ANSWERS)
    assert "I could not walk" in str(FollowUp.objects.get().content["urgent"])


@pytest.mark.parametrize("act", [Page.save, Page.send])
def test_her_own_page_can(begun, act):
    act(begun, **ANSWERS)
    assert (kept(), idle(10)) == ([], 0)


def test_nothing_is_kept_once_she_takes_her_consent_back(begun):
    assert "are not saved" in begun.save(consent0=[]).words
    assert (kept(), idle(10)) == ([], 0)


@pytest.mark.parametrize("minutes", [0, 10])
def test_her_send_leaves_one_follow_up(begun, minutes):
    idle(minutes)
    begun.send()
    idle(10)
    assert FollowUp.objects.get().response == Response.objects.get()


def test_so_does_a_send_that_is_held_back_and_dealt_with(begun, clinician):
    begun.send(q5="")
    for act in ({"take": 1}, CLOSE):
        clinician.post(page_of(FollowUp.objects.get()), act)
    assert idle(10) == 1


def test_so_does_a_send_after_the_link_has_expired(begun):
    age(HelpedLink.objects.all(), "expires_at", minutes=61)
    begun.send()
    assert idle(10) == 1


def test_it_outlasts_a_cancel_and_retention(begun):
    send(msgType="CANCEL")
    work()
    age(HelpedLink.objects.all(), "expires_at", days=2)
    command("inbox_purge")
    assert idle(10) == 1
    command("inbox_purge")
    assert not HelpedLink.objects.exists()


def test_it_is_followed_up_before_its_link_is_revoked(begun, marked):
    Page(marked).send(**ANSWERS)
    responses.void(Assignment.objects.get())
    assert (FollowUp.objects.count(), kept()) == (1, [])


def test_it_is_sealed_and_erased(begun):
    with connection.cursor() as cursor:
        cursor.execute("SELECT unsent FROM survey_helpedlink")
        assert b"Dizzy" not in bytes(cursor.fetchone()[0])
    assert "Dizzy" in str(kept())
    command("erase_patient", PATIENT)
    assert (kept(), idle(10)) == ([], 0)

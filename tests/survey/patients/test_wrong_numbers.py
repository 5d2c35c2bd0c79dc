"""A notice has reached a stranger."""

import pytest
from django.test import Client

from inbox.models import AuditEntry
from inbox.monitoring import alert_conditions
from survey.models import Concern, Decline, Response
from tests.support.driving import PATIENT, command, notify, send, timeline, work
from tests.support.lives import (
    BORN,
    NEW,
    OLD,
    act,
    heard,
    newest_link,
    only_account,
    sent,
    survey,
    tell,
)
from tests.support.patient import ANSWERS, Page, decline, helped_link

NOT_HERS = ("NOTICE_FAILED", "Whoever has the mobile number says that it is not the patient's.")


def disown(link):
    return Page(link).follow("This is not me").press("This is not me")


def told():
    return [each.title for each in alert_conditions.find_present(set())]


@pytest.mark.parametrize("birth_date", ["", BORN])
def test_it_blocks_the_number_for_her_and_tells_staff_and_the_hospital(
    link, simulator, clinician, birth_date
):
    send(srvyDrawupNo="S-2", sendDtm="2090-01-01", birthDt=birth_date)
    work()
    Page(link).follow("This is not me")
    assert not Concern.objects.exists()

    assert "Thank you for telling us" in disown(link).words
    assert "no longer in use" in Page(link).words
    assert heard(simulator.hospital)[1:] == heard(simulator.hospital, "S-2")[1:] == [NOT_HERS]
    assert told() == ["Notices have gone to a wrong number"]
    assert "/admin/patients/" in clinician.get("/admin/").text
    assert "This is not me" in clinician.get("/admin/patients/").text

    send(srvyDrawupNo="S-3")
    send(srvyDrawupNo="his own", patno="the stranger")
    assert sent(simulator) == [("S-1", OLD), ("his own", OLD)]
    assert "says that it is not the patient's" in heard(simulator.hospital, "S-3")[0][1]


def test_her_right_number_then_gets_her_surveys(link, simulator):
    decline(link, "decline_all")
    disown(link)
    send(srvyDrawupNo="S-2", mblNo=NEW)
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW), ("S-2", NEW)]
    assert (Concern.objects.count(), Decline.objects.count()) == (0, 0)


def test_the_block_outlasts_her_erasure(link, simulator):
    disown(link)
    work()
    command("erase_patient", PATIENT)
    send(srvyDrawupNo="S-2")
    assert heard(simulator.hospital, "S-2")[0][0] == "NOTICE_SKIPPED"


def test_staff_can_say_that_the_number_is_hers_after_all(link, simulator, clinician):
    disown(link)
    act(clinician, "do/right-number/")
    assert sent(simulator) == [("S-1", OLD)] * 2
    assert "Have you had any pain?" in Page(newest_link(simulator)).words
    assert (told(), AuditEntry.objects.filter(action="confirm mobile number").count()) == ([], 1)


def test_staff_can_say_that_they_know_no_other_number(link, simulator, clinician):
    disown(link)
    act(clinician, "do/no-number/")
    send()
    assert (sent(simulator), told()) == ([("S-1", OLD)], [])


@pytest.mark.parametrize("choice", ["decline_all", "decline_survey"])
def test_a_decline_from_a_link_stays_with_its_number(link, simulator, choice):
    decline(link, choice)
    send(mblNo=NEW)
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW)]
    send(mblNo=OLD)
    assert "has declined" in heard(simulator.hospital)[-1][1]


@pytest.mark.parametrize("scope", ["all", "survey"])
def test_a_link_cannot_lift_a_decline_that_staff_recorded(link, hospital, clinician, scope):
    clinician.post(f"/admin/declines/{survey().pk}/", {"choice": f"decline_{scope}", "reason": "x"})
    page = Page(link, Client().get(f"{link}?decline&lang=en"))
    assert ("please tell the hospital" in page.words, "changed my mind" in page.words) == (
        True,
        False,
    )
    decline(link, f"lift_{scope}")
    send(mblNo=NEW)
    assert "has declined" in heard(hospital)[-1][1]


@pytest.fixture
def doubted(link, hospital):
    """A stranger has answered, and the hospital resends to the patient's right number."""
    Page(link).send(**ANSWERS)
    send(mblNo=NEW)
    assert heard(hospital)[-1][0] == "ALREADY_SUBMITTED"
    return link


def test_a_person_is_asked_about_an_answer_from_the_old_number(doubted, operator):
    assert told() == ["An answer may not be the patient's"]
    assert "no longer in use" in Page(doubted).words
    assert "not hers now" in operator.get(timeline()).text
    assert "Keep the answer" in operator.get(f"/admin/patients/{only_account().pk}/").text


def test_voiding_it_sends_the_survey_to_her(doubted, simulator, operator):
    fields = {"response": Response.objects.get().pk, "reason": "A stranger's"}
    operator.post(f"/admin/survey/assignment/{survey().pk}/void/", fields)
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW)]
    assert [code for code, _ in heard(simulator.hospital)[-2:]] == ["ANSWER_VOIDED", "RESENT"]
    assert "have been received" in Page(newest_link(simulator)).send(**ANSWERS).words
    assert told() == []


def test_keeping_it_settles_it_for_good(doubted, operator, clinician):
    address = f"/admin/keep-answer/{survey().pk}/"
    assert clinician.post(address, {"reason": "Her old phone"}).status_code == 403
    operator.post(address, {"reason": "Her old phone"})
    tell("UPDATE", mblNo="010-0000-4321")
    notify()
    assert (told(), Response.objects.get().voided_at) == ([], None)


def test_a_stranger_may_notice_only_after_answering(link, hospital):
    Page(link).send(**ANSWERS).follow("This is not me").press("This is not me")
    assert heard(hospital)[-1] == NOT_HERS
    assert {each.kind for each in Concern.objects.all()} == {"wrong number", "doubtful answer"}


def test_an_answer_given_with_help_is_in_no_doubt(link, clinician):
    Page(helped_link(clinician)).send(**ANSWERS)
    tell("UPDATE", mblNo=NEW)
    work()
    assert not Concern.objects.exists()


def test_someone_can_say_that_they_answer_for_her(link, hospital, operator):
    page = Page(link).save(**ANSWERS, proxy="yes")
    assert page.fields["proxy"] == ["yes"]
    page.send()
    work()
    assert hospital.results[-1]["enteredBy"] == "proxy"
    assert "Answered at her link by a relative" in operator.get(timeline()).text


def test_a_report_by_mistake_leaves_no_doubt_once_her_number_is_confirmed(link, clinician):
    Page(link).send(**ANSWERS).follow("This is not me").press("This is not me")
    assert Concern.objects.count() == 2
    act(clinician, "do/right-number/")
    assert not Concern.objects.exists()


def test_staff_can_record_her_own_decline_beside_a_links(link, clinician):
    decline(link, "decline_all")
    text = clinician.get(f"/admin/declines/{survey().pk}/").text
    assert all(words in text for words in ("Declines all notices", "Wants notices again"))

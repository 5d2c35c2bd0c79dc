import re

import pytest
from django.core.management import CommandError
from django.test import Client

from inbox.access.audit import Actor
from inbox.keys import keyring
from inbox.models import AuditEntry
from survey.follow_up import unsent
from survey.models import Assignment, Draft, FollowUp, Notice, NumberBlock, Response, hashes
from survey.notices import scheduling
from survey.repairs import reassignment
from tests.support.driving import AUTHORIZED, PATIENT, age, command, notify, send, timeline, work
from tests.support.patient import ANSWERS, URGENT, Page, decline, her_browser

ALL = ("NOTICE_SKIPPED", "No notice is sent: the patient has declined all notices.")
SURVEY = ("NOTICE_SKIPPED", "No notice is sent: the patient has declined this survey.")


def result_of(hospital, **fields):
    send(**fields)
    notify()
    return hospital.results[-1]["resultCd"], hospital.results[-1]["reason"]


def test_her_page_leads_to_it_and_looking_changes_nothing(link, client):
    [query] = Page(link).root.xpath("//a[contains(., 'do not want')]/@href")
    assert "Decline this survey" in client.get(link + query).text
    assert not NumberBlock.objects.exists()


def test_declining_a_survey_holds_for_its_resends_alone(link, simulator):
    assert "You have declined this survey" in decline(link, "decline_survey").words
    assert "You have declined this survey" in Page(link).words
    assert result_of(simulator.hospital) == SURVEY
    assert result_of(simulator.hospital, srvyDrawupNo="S-2") == ("REGISTERED", "")
    assert len(simulator.alimtalk.messages) == 2


def test_declining_all_holds_for_every_survey_of_hers_alone(link, simulator):
    assert "no more survey messages" in decline(link, "decline_all").words
    assert [result_of(simulator.hospital, srvyDrawupNo=n) for n in ("S-1", "S-2")] == [ALL, ALL]
    assert result_of(simulator.hospital, srvyDrawupNo="S-3", patno="other") == ("REGISTERED", "")
    assert len(simulator.alimtalk.messages) == 2
    assert "have been received" in Page(link).send(**ANSWERS).words


def test_a_notice_that_was_promised_is_dropped_and_the_hospital_told(link, simulator):
    send(srvyDrawupNo="S-2")
    work()
    scheduling.queue_due_notices()
    decline(link, "decline_all")
    work()
    last = simulator.hospital.results[-1]
    assert (last["resultCd"], last["reason"]) == (
        "NOTICE_FAILED",
        "The patient has declined all notices.",
    )
    assert len(simulator.alimtalk.messages) == 1


def test_she_can_take_it_back(link, hospital):
    for choice in ("decline_survey", "decline_all", "lift_all"):
        decline(link, choice)
    assert "Have you had any pain?" in decline(link, "lift_survey").words
    assert result_of(hospital) == ("RESENT", "")


@pytest.mark.parametrize("browser", [her_browser, Client], ids=["the same browser", "another"])
def test_a_decline_that_is_taken_back_has_cost_no_draft(link, browser):
    Page(link).save(**ANSWERS)
    for choice in ("decline_survey", "lift_survey"):
        browser().post(f"{link}?decline", {"choice": choice})
        assert NumberBlock.objects.exists() == (choice == "decline_survey")
    assert Page(link).answers["q5"] == "Dizzy"


def test_an_urgent_draft_is_followed_up_once_without_the_usual_wait(marked):
    Page(marked).save(**URGENT)
    for _ in range(2):
        decline(marked, "decline_survey")
        unsent.follow_up_idle_answers()
        assert (Draft.objects.count(), FollowUp.objects.count()) == (1, 1)
    assert FollowUp.objects.get().content["why_unstored"] == "draft"


def test_an_answer_from_a_page_that_was_open_is_still_taken(marked):
    begun = Page(marked)
    decline(marked, "decline_survey")
    begun.send(**URGENT)
    assert (Response.objects.count(), FollowUp.objects.count()) == (1, 1)


def test_she_can_stop_the_messages_after_answering(link, hospital):
    assert "Stop all survey messages" in Page(link).send(**ANSWERS).words
    decline(link, "decline_all")
    assert result_of(hospital, srvyDrawupNo="S-2") == ALL


def test_whoever_holds_a_revoked_link_cannot_decline_for_her(link):
    send(mblNo="010-0000-5678")
    work()
    assert "no longer in use" in decline(link, "decline_all").words
    assert not NumberBlock.objects.exists()


def test_an_expired_link_can_decline_but_not_lift(link):
    age(Notice.objects.all(), "expires_at", days=15)
    decline(link, "decline_all")
    assert "please tell the hospital" in decline(link, "lift_all").words
    assert NumberBlock.objects.exists()


def test_the_log_leads_to_her_surveys_and_promises_no_notice(link, clinician):
    send(srvyDrawupNo="S-2", patno="other")
    work()
    clinician.post("/admin/declines/", {"patno": PATIENT, "choice": "decline_all", "reason": "x"})
    assert AuditEntry.objects.get().links.get().subject == hashes.subject("S-1")
    wrong = Assignment.objects.last()
    her = reassignment.Patient(PATIENT, "", "+821000001234", wants_notice=True)
    reassignment.reassign(wrong, reassignment.fingerprint(wrong), her, Actor("a", "b"), "")
    assert AuditEntry.objects.last().detail == "no notice"


@pytest.mark.parametrize(("choice", "result"), [("decline_all", ALL), ("decline_survey", SURVEY)])
def test_it_survives_erasure_and_a_new_key_as_a_hash_alone(
    link, hospital, configure, settings, choice, result
):
    decline(link, choice)
    command("erase_patient", PATIENT)
    [kept] = NumberBlock.objects.values_list("patient_key", "phone_key", "what")
    assert all(re.fullmatch("[0-9a-f]{32}|all", each) for each in kept)
    assert not AuditEntry.objects.exclude(links=None).exists()
    configure(
        ENCRYPTION_KEYS=["a new key, of at least 32 characters", *settings.ENV.ENCRYPTION_KEYS]
    )
    keyring.hash_key.cache_clear()
    assert result_of(hospital) == result


def test_erasure_says_what_it_keeps(link):
    decline(link, "decline_all")
    assert "is kept, as a keyed hash" in command("erase_patient", PATIENT)
    with pytest.raises(CommandError, match=r"is kept.*Nothing else is stored"):
        command("erase_patient", PATIENT)


def test_staff_record_and_lift_it_on_the_record(link, hospital, clinician, viewer, client):
    page = f"/admin/declines/{Assignment.objects.get().pk}/"
    assert viewer.post(page, {"choice": "decline_all", "reason": "x"}).status_code == 403
    assert "is required" in clinician.post(page, {"choice": "decline_all"}).text
    clinician.post(page, {"choice": "decline_all", "reason": "She phoned"})
    assert result_of(hospital) == ALL
    assert "declined <b>all notices" in viewer.get(timeline()).text
    assert client.get("/api/legacy/surveys/S-1", headers=AUTHORIZED).json()["declined"] == "ALL"

    lifted = clinician.post(page, {"choice": "lift_all", "reason": "She came in"}, follow=True)
    assert "had declined when the hospital asked" in lifted.text
    assert result_of(hospital) == ("RESENT", "")
    log = AuditEntry.objects.order_by("id").values_list("actor", "action", "note")
    assert list(log) == [
        ("clinician", "decline", "She phoned"),
        ("clinician", "lift decline", "She came in"),
    ]


def test_staff_can_do_so_for_a_patient_with_no_survey(hospital, clinician):
    def post(choice):
        fields = {"patno": f" {PATIENT} ", "choice": choice, "reason": "At the desk"}
        return clinician.post("/admin/declines/", fields, follow=True).text

    assert "Nothing was changed" in post("lift_all")
    assert "check its leading zeros" in post("decline_all")
    assert result_of(hospital) == ALL
    assert "no longer declines" in post("lift_all")

"""Answering through a link that staff hand over."""

from unittest.mock import patch

import pytest
from django.db import OperationalError
from fhirclient.models.questionnaireresponse import QuestionnaireResponse

from inbox.models import AuditEntry
from survey import responses
from survey.links import tokens
from survey.links.helped_links import WHY_CLOSED
from survey.models import Assignment, Draft, FollowUp, HelpedLink, Response, Task
from tests.support.driving import PATIENT, age, command, send, timeline, work
from tests.support.patient import ANSWERS, CONSENT, URGENT, Page, helped_link


@pytest.fixture
def giving(simulator):
    """The page that gives out a link, for a patient with a landline."""
    send(srvyNo="SV1", mblNo="02-000-0000")
    work()
    return f"/admin/help/{Assignment.objects.get().pk}/"


@pytest.mark.parametrize(
    ("who", "author"), [("patient", None), ("proxy", "RelatedPerson"), ("staff", "Practitioner")]
)
def test_the_response_records_who_entered_it(giving, clinician, operator, hospital, who, author):
    assert "S-1" in clinician.get("/admin/survey/assignment/?standing=NO_NUMBER").text
    assert "have been received" in Page(helped_link(clinician, who)).send(**ANSWERS).words
    work()
    content = Response.objects.get().content
    assert (content["entered_by"], content["helped_by"]) == (who, "clinician")
    assert hospital.results[-1]["enteredBy"] == who
    fhir = QuestionnaireResponse(responses.as_fhir("S-1"))
    assert (fhir.author and fhir.author.type) == author
    assert "Answered with help" in operator.get(timeline()).text
    assert "link from clinician" in operator.post(f"{timeline()}reveal/", {"reason": "Why"}).text


def test_giving_one_out_is_audited_and_its_token_kept_nowhere(giving, clinician, viewer):
    assert viewer.post(giving, {"entered_by": "staff"}).status_code == 403
    assert "is required" in clinician.post(giving, {"here": 1}).text
    token = helped_link(clinician).rpartition("/")[2]
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.action) == ("clinician", "help to answer")
    assert entry.links.get().subject == Assignment.objects.get().subject
    assert token not in str([*HelpedLink.objects.values(), *AuditEntry.objects.values()])


def test_opening_it_on_the_same_device_ends_the_login(giving, clinician):
    page = clinician.post(giving, {"entered_by": "patient", "here": 1})
    assert Page(page.url).response.status_code == 200
    assert "/admin/login/" in clinician.get("/admin/").url


def test_a_closed_survey_gets_none(giving, clinician):
    send(msgType="CANCEL")
    work()
    assert "is cancelled" in clinician.post(giving, {"entered_by": "staff"}, follow=True).text
    assert not HelpedLink.objects.exists()


def test_a_korean_console_gives_one_out_in_korean_and_audits_it_in_english(giving, clinician):
    korean = {"Accept-Language": "ko"}
    assert "환자 본인" in clinician.get(giving, headers=korean).text
    page = clinician.post(giving, {"entered_by": "staff"}, headers=korean)
    assert "이 링크는 다시 표시할 수 없습니다." in page.text
    assert AuditEntry.objects.get().action == "help to answer"


def test_there_are_words_for_each_way_that_a_survey_closes():
    assert WHY_CLOSED.keys() == {*Task.Status}


@pytest.mark.parametrize(("minutes", "status"), [(55, 200), (61, 410)])
def test_it_lasts_an_hour(giving, clinician, minutes, status):
    link = helped_link(clinician)
    age(HelpedLink.objects.all(), "expires_at", minutes=minutes)
    assert Page(link).response.status_code == status


def test_it_neither_shows_her_draft_nor_saves_one(link, clinician, client):
    Page(link).save(**ANSWERS | {"q5": "Private words"})
    helped = helped_link(clinician, "proxy")
    assert Page(helped).answers == {}
    assert Page(helped).save(**ANSWERS).answers["q5"] == "Dizzy"
    assert "not sent yet" in client.post(f"{helped}?lang=en", ANSWERS | {"autosave": 1}).text
    assert (Page(helped).answers, Draft.objects.get().content["q5"]) == ({}, ["Private words"])


def test_the_last_page_is_the_same_whatever_the_answers_were(marked, clinician):
    send(srvyDrawupNo="S-2", srvyNo="SV1")
    work()
    urgent, calm = (
        Page(helped_link(clinician, number=number)).send(**answers).response.text
        for number, answers in (("S-1", URGENT), ("S-2", ANSWERS))
    )
    assert urgent == calm
    assert ("tel:02-000-0000" in urgent, "Pain" in urgent) == (True, False)
    assert FollowUp.objects.get().response


@pytest.mark.parametrize("is_helped", [True, False])
def test_going_back_to_the_consent_does_not_say_that_her_answers_were_lost(
    link, clinician, is_helped
):
    first = Page(helped_link(clinician) if is_helped else link)
    first.send(**ANSWERS)
    words = first.send(**CONSENT, save="continue").words
    assert ("Thank you" in words, "not stored" in words) == (True, False)


def test_late_answers_are_not_handed_back_but_an_urgent_one_is_followed_up(marked, clinician):
    begun = Page(helped_link(clinician, "staff"))
    age(HelpedLink.objects.all(), "expires_at", minutes=61)
    page = begun.send(**URGENT)
    assert ("were not stored" in page.words, "Dizzy" in page.response.text) == (True, False)
    assert FollowUp.objects.get().content["entered_by"] == "staff"


def test_a_page_that_holds_her_answers_through_an_outage_clears_itself_too(giving, clinician):
    begun = Page(helped_link(clinician))
    with patch.object(tokens, "find", side_effect=OperationalError):
        page = begun.send(**ANSWERS)
    assert page.root.xpath("//script[contains(@src, 'shared_device')]")
    assert "have been received" in page.send().words


def test_stopping_ends_the_link(giving, clinician, client):
    link = helped_link(clinician)
    assert "has ended" in client.post(f"{link}?lang=en", {"end": 1}, follow=True).text
    assert client.post(link, ANSWERS).status_code == 410
    assert not Response.objects.exists()


def test_a_new_number_leaves_it_alone_and_a_void_revokes_it(giving, clinician):
    link = helped_link(clinician)
    send(mblNo="010-0000-5678")
    work()
    assert "have been received" in Page(link).send(**ANSWERS).words
    responses.void(Assignment.objects.get())
    assert "has ended" in Page(link).words


def test_retention_and_erasure_remove_it(giving, clinician):
    helped_link(clinician)
    age(HelpedLink.objects.all(), "expires_at", days=2)
    helped_link(clinician)
    command("inbox_purge")
    assert HelpedLink.objects.count() == 1
    command("erase_patient", PATIENT)
    assert not HelpedLink.objects.exists()

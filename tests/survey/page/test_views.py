import re

import pytest
from django.db import connection, transaction
from fhir.resources.R4B.questionnaireresponse import QuestionnaireResponse

from inbox.models import AuditEntry
from survey import responses
from survey.catalogue.versions import import_questionnaire
from survey.models import Assignment, Form, Notice, Response, hashes
from tests.support.driving import NAME, PATIENT, READER, age, codes, send, work
from tests.support.patient import ANSWERS, Page, decline, post_page
from tests.support.questionnaires import item, questionnaire
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

FHIR = "/api/legacy/surveys/S-1/response"


def test_opening_the_link_changes_nothing_and_tells_nothing(client, link):
    with transaction.atomic():
        connection.cursor().execute("SET LOCAL transaction_read_only = on")
        page = client.get(link)
        transaction.set_rollback(True)
    assert page.status_code == 200
    assert (page["Referrer-Policy"], page["Cache-Control"]) == ("no-referrer", "no-store")
    assert [(each.key, each["path"], each["httponly"]) for each in page.cookies.values()] == [
        ("pass", "/s/", True)
    ]
    assert NAME not in page.text
    assert page.text.index("Use of your answers") < page.text.index("Have you had any pain?")


def test_answers_reach_the_hospital_as_a_result_and_as_fhir(client, link, hospital):
    assert client.get(FHIR, headers=READER).status_code == 404
    assert "감사합니다" in Page(link).send("ko", **ANSWERS).words
    send(msgId="M2")
    work()
    assert codes(hospital) == ["REGISTERED", "ANSWERED", "ALREADY_SUBMITTED"]
    answered = hospital.results[1]
    assert (answered["msgId"], answered["score"], answered["urgent"]) == ("M1", 3, False)
    [consent] = Response.objects.get().content["consents"]
    assert (consent["code"], consent["agreed"], consent["text"][:12]) == (
        "CARE",
        True,
        "Your answers",
    )

    assert client.get(FHIR).status_code == 401
    resource = QuestionnaireResponse.model_validate(client.get(FHIR, headers=READER).json())
    assert resource.subject.identifier.value == PATIENT
    assert [each.linkId for each in resource.item] == [
        "had-pain",
        "where",
        "sleep",
        "walking",
        "remarks",
    ]
    assert resource.item[1].answer[0].valueString == "Chest"


@pytest.mark.parametrize("missing", ["consent0", "q3"])
def test_a_validation_error_keeps_the_answers_as_text(link, missing):
    page = post_page(link, ANSWERS | {missing: "", "q5": "<b>Dizzy"}).text
    assert f'href="#{missing}"' in page
    assert 'name="q4" value="2" checked' in page
    assert "&lt;b&gt;Dizzy</textarea>" in page
    assert not Response.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_two_taps_at_once_store_one_response(client, link, hospital):
    fields = Page(link).fields | ANSWERS
    with uncommitted(lambda: client.post(link, fields)):
        second = on_another_connection(lambda: client.post(link, fields))
        wait_until_blocked()
    assert second.result().status_code == 303
    work()
    assert (Response.objects.count(), codes(hospital)) == (1, ["REGISTERED", "ANSWERED"])


def test_a_survey_keeps_the_version_it_was_answered_on(link):
    import_questionnaire(Form.objects.get(code="PAIN01"), questionnaire(item("new", "text")))
    post_page(link, ANSWERS)
    assert Response.objects.get().questionnaire.version == 1


@pytest.mark.parametrize(
    ("close", "status", "words"),
    [
        (lambda: age(Notice.objects.all(), "expires_at", days=14), 410, "has expired"),
        (lambda: send(msgType="CANCEL"), 410, "was cancelled"),
        (lambda: send(mblNo="010-0000-5678"), 410, "no longer in use"),
        (lambda: Notice.objects.update(token_key="another"), 404, "could not find"),
    ],
)
def test_a_closed_link_gets_a_kind_page_and_takes_no_answers(client, link, close, status, words):
    fields = Page(link).fields | ANSWERS
    close()
    work()
    for page in (client.get(f"{link}?lang=en"), client.post(f"{link}?lang=en", fields)):
        assert (page.status_code, words in page.text) == (status, True)
        assert ('href="tel:02-000-0000"' in page.text, "read at once" in page.text) == (True, False)
    assert not Response.objects.exists()


def test_the_link_of_a_survey_that_was_moved_says_when_it_opens(client, link):
    send(sendDtm="2090-03-01 09:00")
    work()
    assert "2090-03-01 09:00" in client.get(link).text
    assert "no more survey messages" in decline(link, "decline_all").words


def test_a_resend_to_the_same_number_leaves_the_link_working(link):
    send(mblNo="+82 10 0000 1234")
    work()
    assert post_page(link, ANSWERS).status_code == 303


def test_voiding_does_not_reopen_what_was_also_answered_at_the_hospital(link, hospital):
    post_page(link, ANSWERS)
    send(msgType="SUBMIT")
    work()
    responses.void(Assignment.objects.get())
    send()
    work()
    assert codes(hospital)[-2:] == ["ANSWER_VOIDED", "ALREADY_SUBMITTED"]


def test_a_strangers_response_can_be_voided_once(client, link, hospital, operator):
    post_page(link, ANSWERS)
    survey = Assignment.objects.get()
    voiding = {"reason": "Wrong number", "response": Response.objects.get().pk}
    for _ in range(2):
        operator.post(f"/admin/survey/assignment/{survey.pk}/void/", voiding)
    send(mblNo="010-0000-5678")
    work()
    assert codes(hospital) == ["REGISTERED", "ANSWERED", "ANSWER_VOIDED", "RESENT"]
    assert AuditEntry.objects.get(action="void response").note == "Wrong number"
    assert responses.as_fhir("S-1") is None
    assert client.get(link).status_code == 410


def test_an_autosave_says_which_questions_apply_and_is_no_response(client, link):
    assert "q2" in client.post(link, ANSWERS | {"q1": "1", "autosave": 1}).json()["hidden"]
    assert client.post(link, ANSWERS | {"autosave": 1}).json()["hidden"] == []
    assert not Response.objects.exists()


def test_a_new_token_is_letters_and_digits_and_an_old_one_still_opens(client, link):
    assert re.fullmatch("/s/[A-Za-z0-9]{22}", link)
    Notice.objects.update(token_key=hashes.link("old_token-with_signs"))
    assert client.get("/s/old_token-with_signs").status_code == 200


@pytest.mark.parametrize("tail", ["/", ".", "/.", ")", "%20", "입니다"])
def test_what_a_messenger_adds_to_the_link_does_not_matter(client, link, tail):
    assert "Have you had any pain?" in client.get(link + tail).text
    assert post_page(link + tail, ANSWERS).status_code == 303

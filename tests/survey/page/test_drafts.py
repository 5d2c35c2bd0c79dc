import pytest
from django.db import connection

from survey.links import drafts
from survey.models import Draft, Notice, Response, Task
from tests.support.driving import PATIENT, age, codes, command, notify, send, work
from tests.support.patient import ANSWERS, CONSENT, Page, ask, post_page
from tests.support.questionnaires import item
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

HALF = CONSENT | {"q1": "0", "q2": ["1", "2"], "q5": "Dizzy"}
KEPT = CONSENT | {"q1": "0", "q2": "1|2", "q5": "Dizzy"}


def expire():
    for model in (Task, Notice):
        age(model.objects.all(), "expires_at", days=30)


def test_saved_answers_come_back_in_her_browser_and_are_no_response(link, hospital):
    assert "Saved so far, and not sent yet" in Page(link).save(**HALF).words
    assert Page(link, language="ko").answers == KEPT
    work()
    assert (Response.objects.exists(), codes(hospital)) == (False, ["REGISTERED"])


def test_a_wrong_answer_is_kept_as_she_typed_it(link):
    ask(item("n", "integer"))
    assert "whole number" in Page(link).send(**CONSENT, q0="about 3").words
    assert Page(link).answers["q0"] == "about 3"


def test_nothing_is_stored_before_the_required_consent_or_after_its_withdrawal(link):
    page = Page(link).save(q5="Dizzy")
    assert ("Nothing is saved until" in page.words, page.answers) == (True, {"q5": "Dizzy"})
    assert not Draft.objects.exists()
    page = page.save(**CONSENT).save(consent0=[])
    assert not Draft.objects.exists()
    page.save(**CONSENT)
    assert Page(link).answers == CONSENT | {"q5": "Dizzy"}


def test_the_other_language_takes_unsaved_answers_along(link):
    [button] = Page(link).root.xpath("//header/button[@role='link']")
    assert (button.get("formaction"), button.get("name")) == ("?lang=ko", "save")
    page = Page(link).save(language="ko", q5="Dizzy")
    assert ("답변 보내기" in page.words, page.answers) == (True, {"q5": "Dizzy"})


def test_an_old_tab_clears_only_what_it_had_itself(link):
    old_tab = Page(link)
    Page(link).save(**HALF)
    old_tab.save(q3="1")  # without the consent
    assert old_tab.save(**CONSENT, q3="1").answers == KEPT | {"q3": "1"}
    assert "q2" not in Page(link).save(q2=[]).answers


def test_an_old_tab_undoes_neither_a_newer_answer_nor_a_withdrawal(link):
    old_tab = Page(link).save(**HALF)
    Page(link).save(q5="Worse")
    assert old_tab.save(q3="1").answers == KEPT | {"q3": "1", "q5": "Worse"}
    Page(link).save(consent0=[])
    assert "consent0" not in old_tab.save(q4="1").answers
    assert not Draft.objects.exists()


def test_an_old_tab_shows_the_newer_answers_before_it_sends(link):
    old_tab = Page(link)
    Page(link).save(**CONSENT, q5="Chest pain")
    page = old_tab.send(**ANSWERS | {"q5": ""})
    assert ("on another page" in page.words, Response.objects.exists()) == (True, False)
    page.send()
    assert Response.objects.get().content["answers"]["remarks"] == [{"valueString": "Chest pain"}]


def test_she_goes_on_with_the_version_that_she_began(link):
    Page(link).save(**HALF)
    ask(item("new", "text"))
    assert Page(link).answers == KEPT


def test_a_resend_to_her_number_keeps_the_draft(link, simulator, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=0)
    Page(link).save(**HALF)
    send()
    notify()
    newer = simulator.alimtalk.messages[1]["url"].rpartition("/")[2]
    assert Page(f"/s/{newer}").answers == KEPT


@pytest.mark.parametrize(
    "end",
    [
        lambda link: Page(link).send(**ANSWERS),
        lambda link: send(msgType="CANCEL"),
        lambda link: send(msgType="SUBMIT"),
        lambda link: send(mblNo="010-0000-5678"),
        lambda link: (expire(), drafts.discard_expired()),
        lambda link: (expire(), command("inbox_purge")),
        lambda link: (expire(), send()),
        lambda link: command("erase_patient", PATIENT),
    ],
    ids=["sent", "cancelled", "submitted", "revoked", "expired", "purged", "reopened", "erased"],
)
def test_the_draft_goes_with_the_link(link, end):
    Page(link).save(**HALF)
    drafts.discard_expired()
    assert Draft.objects.exists()
    end(link)
    work()
    assert not Draft.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_save_that_races_a_send_leaves_no_draft(client, link):
    with uncommitted(lambda: post_page(link, ANSWERS)):
        late = on_another_connection(lambda: client.post(f"{link}?lang=en", HALF | {"autosave": 1}))
        wait_until_blocked()
    assert "cannot be stored" in late.result().json()["status"]
    assert not Draft.objects.exists()


def test_a_draft_is_sealed_and_moves_to_a_new_key(link, settings, configure):
    Page(link).save(**HALF)
    with connection.cursor() as cursor:
        cursor.execute("SELECT content FROM survey_draft")
        assert b"Dizzy" not in bytes(cursor.fetchone()[0])
    new_key = "a new key, of at least 32 characters"
    configure(ENCRYPTION_KEYS=[new_key, *settings.ENV.ENCRYPTION_KEYS], INBOX_SWEEP_SECONDS=0.01)
    command("reencrypt")
    configure(ENCRYPTION_KEYS=[new_key])
    assert Draft.objects.get().content["q5"] == ["Dizzy"]

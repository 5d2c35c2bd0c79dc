"""An urgent answer that she never sends is followed up too."""

import pytest

from survey.follow_up import unsent
from survey.links import drafts
from survey.models import Draft, FollowUp, Notice, Questionnaire, Response, Task
from tests.support.driving import age, alerts_after, command, notify, send, work
from tests.support.follow_ups import CLOSE, page_of
from tests.support.patient import ANSWERS, URGENT, Page, ask, helped_link
from tests.support.questionnaires import item


def idle(minutes):
    age(Draft.objects.all(), "idle_since", minutes=minutes)
    unsent.follow_up_idle_answers()
    return FollowUp.objects.count()


@pytest.mark.parametrize("is_helped", [False, True])
def test_the_page_tells_her_beforehand(marked, clinician, configure, is_helped):
    configure(URGENT_DRAFT_MINUTES=6.5)
    page = Page(helped_link(clinician) if is_helped else marked)
    assert "even if you do not send" in page.words
    assert "or 7 minutes after your last saved change" in page.save(**URGENT).words


def test_a_form_without_marks_says_nothing_of_it(link):
    assert "may be urgent" not in Page(link).words
    ask(item("fell", "boolean"))  # and no text box, which would be read for review
    assert "even if you do not send" not in Page(link).words


def test_a_draft_that_lies_idle_is_followed_up_once(marked, pager, clinician):
    Page(marked).save(**URGENT)
    assert (idle(9), idle(1)) == (0, 1)
    alerts_after(seconds=2)
    its_page = page_of(FollowUp.objects.get())
    page = clinician.post(its_page, {"take": 1}, follow=True).text
    assert all(words in page for words in ("I could not walk", "has not sent it", "Dizzy"))
    clinician.post(its_page, CLOSE)
    Page(marked).save()
    assert (idle(60), len(pager), Draft.objects.count()) == (1, 1, 1)


def test_each_change_starts_its_time_again(marked):
    Page(marked).save(**URGENT)
    idle(9)
    Page(marked).save(q5="Still writing")
    assert (idle(9), idle(1)) == (0, 1)


@pytest.mark.parametrize("changes", [ANSWERS, {"consent0": []}], ids=["corrected", "withdrawn"])
def test_it_is_not_once_she_has_taken_the_answer_or_her_consent_back(marked, changes):
    Page(marked).save(**URGENT).save(**changes)
    assert idle(10) == 0


def test_a_mark_that_is_set_while_it_lies_counts(link):
    Page(link).save(**URGENT)
    Questionnaire.objects.filter(form__code="PAIN01").update(urgent_answers=["walking=3"])
    assert idle(10) == 1


def test_her_send_later_joins_the_same_follow_up(marked):
    page = Page(marked).save(**URGENT)
    idle(10)
    page.send()
    assert FollowUp.objects.get().response == Response.objects.get()


def test_so_does_her_send_through_a_later_notice(marked, simulator):
    Page(marked).save(**URGENT)
    idle(10)
    age(Notice.objects.all(), "accepted_at", minutes=10)
    send()
    notify()
    Page(simulator.alimtalk.messages[1]["url"]).send()
    assert FollowUp.objects.get().response == Response.objects.get()


def test_without_her_consent_the_warning_promises_no_call(marked):
    page = Page(marked).save(**URGENT).save(consent0=[])
    assert page.root.xpath("//*[@class='urgent on']//span[not(@hidden)]/@id") == ["if-unsaved"]


def test_a_send_that_corrects_the_draft_in_time_opens_none(marked):
    Page(marked).save(**URGENT).send(**ANSWERS)
    assert (Response.objects.count(), FollowUp.objects.count()) == (1, 0)


def test_a_send_that_was_held_back_and_dealt_with_does_not_come_again_as_a_draft(marked, clinician):
    Page(marked).send(**URGENT | {"q5": ""})
    for act in ({"take": 1}, CLOSE):
        clinician.post(page_of(FollowUp.objects.get()), act)
    assert idle(60) == 1


def expire(link, staff):
    age(Task.objects.all(), "expires_at", days=15)
    command("inbox_purge")
    drafts.discard_expired()


ENDS = {
    "expired": expire,
    "cancelled": lambda link, staff: send(msgType="CANCEL"),
    "answered at the hospital": lambda link, staff: send(msgType="SUBMIT"),
    "another number": lambda link, staff: send(mblNo="010-0000-5678"),
    "answered with help": lambda link, staff: Page(helped_link(staff)).send(**ANSWERS),
}


@pytest.mark.parametrize("end", ENDS)
def test_a_draft_that_is_discarded_before_its_time_is_followed_up_first(marked, clinician, end):
    Page(marked).save(**URGENT)
    ENDS[end](marked, clinician)
    work()
    assert (Draft.objects.count(), FollowUp.objects.get().content["why_unstored"]) == (0, "draft")


def test_one_draft_that_cannot_be_read_holds_up_no_other(marked, simulator, caplog):
    Page(marked).save(**URGENT)
    Draft.objects.update(content="no fields")
    send(srvyDrawupNo="S-2")
    work()
    survey = Task.objects.latest("pk").assignment
    Draft.objects.create(
        assignment=survey, questionnaire=survey.form.questionnaire, content={"q4": ["3"]}
    )
    assert (idle(10), "could not be read" in caplog.text) == (1, True)


def test_a_send_without_consent_keeps_only_what_is_urgent_and_she_is_told(marked, clinician):
    page = Page(marked).send(**URGENT | {"consent0": []})
    follow_up = FollowUp.objects.get()
    assert "on the staff's list already" in page.words
    assert ("Dizzy" in str(follow_up.content), Draft.objects.count()) == (False, 0)
    shown = clinician.post(page_of(follow_up), {"take": 1}, follow=True).text
    assert all(words in shown for words in ("I could not walk", "without a required consent"))


def test_her_send_with_the_consent_joins_it(marked):
    Page(marked).send(**URGENT | {"consent0": []}).send(consent0="yes")
    assert FollowUp.objects.get().response == Response.objects.get()


def test_a_draft_that_is_read_after_a_late_send_does_not_say_that_nothing_was_sent(marked):
    page = Page(marked).save(**URGENT)
    age(Task.objects.all(), "expires_at", days=15)
    page.send()
    drafts.discard_expired()
    assert not Draft.objects.exists()
    assert FollowUp.objects.get().content["why_unstored"] == "expired"

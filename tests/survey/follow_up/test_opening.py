"""No urgent answer that was sent is left without a follow-up."""

import pytest
from django.utils import timezone

from survey import responses
from survey.follow_up import opening
from survey.models import Assignment, FollowUp, Notice, Response, Task
from tests.support.driving import age, alerts_after, codes, send, work
from tests.support.follow_ups import untaken
from tests.support.patient import ANSWERS, URGENT, Page, helped_link

CANNOT_WALK = "How hard was it to walk about?: I could not walk"


def test_an_urgent_response_is_followed_up_whatever_the_hospital_takes(
    marked, pager, configure, hospital
):
    configure(RESULT_CODES=["REGISTERED", "FAILED"])
    Page(marked).send(**URGENT)
    work()
    alerts_after(seconds=2)
    follow_up = FollowUp.objects.get()
    assert follow_up.response == Response.objects.get()
    assert follow_up.content["urgent"] == [CANNOT_WALK]
    assert (codes(hospital), len(pager)) == (["REGISTERED"], 1)


def test_another_response_is_not(marked, pager):
    Page(marked).send(**ANSWERS)
    assert (Response.objects.count(), FollowUp.objects.count()) == (1, 0)


def test_the_response_and_its_follow_up_commit_together(marked, monkeypatch):
    monkeypatch.setattr(FollowUp, "save", lambda *args, **kwargs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Page(marked).send(**URGENT)
    assert (Response.objects.count(), FollowUp.objects.count()) == (0, 0)


def test_a_second_tap_opens_no_second_one(marked, pager):
    page = Page(marked)
    for _ in range(2):
        page.send(**URGENT)
    assert FollowUp.objects.count() == 1


CLOSINGS = {
    "expired": lambda link: age(Task.objects.all(), "expires_at", days=15),
    "cancelled": lambda link: send(msgType="CANCEL"),
    "answered": lambda link: Page(link).send(**ANSWERS),
    "submitted": lambda link: send(msgType="SUBMIT"),
    "revoked": lambda link: send(mblNo="010-0000-5678"),
}


@pytest.mark.parametrize("closing", CLOSINGS)
def test_an_urgent_answer_that_comes_too_late_is_followed_up(marked, pager, closing):
    begun = Page(marked)
    CLOSINGS[closing](marked)
    work()
    page = begun.send(**URGENT)
    alerts_after(seconds=2)
    follow_up = FollowUp.objects.get(response=None, notice=Notice.objects.get())
    assert follow_up.content["why_unstored"] == closing.replace("submitted", "answered")
    assert follow_up.content["answers"][-1][-1] == "Dizzy"
    assert (len(pager), page.is_urgent) == (1, True)
    assert ("on the staff's list" in page.words, "nobody will read" in page.words) == (True, False)


@pytest.fixture
def too_late(marked):
    begun = Page(marked)
    CLOSINGS["expired"](marked)
    return begun


def test_other_late_answers_are_not_kept(too_late):
    assert "nobody will read them" in too_late.send(**ANSWERS | {"q5": ""}).words
    assert not FollowUp.objects.exists()


def test_without_her_consent_only_what_is_urgent_is_kept(too_late):
    too_late.send(**URGENT | {"consent0": []})
    content = FollowUp.objects.get().content
    assert (content["urgent"], content["answers"]) == ([CANNOT_WALK], [])


def test_a_page_that_closes_under_her_asks_her_to_send_an_urgent_answer(too_late, client):
    state = client.post(f"{too_late.link}?lang=en", URGENT | {"autosave": "1"}).json()
    assert "send your answers all the same" in state["status"]
    assert not FollowUp.objects.exists()


def test_a_change_of_language_repeats_nothing_and_says_the_same(too_late):
    assert "확인 목록" in too_late.send(**URGENT).save(language="ko").words
    assert FollowUp.objects.count() == 1


def test_the_same_answers_repeat_nothing_though_they_were_stored_in_other_words(too_late):
    too_late.send(**URGENT)
    follow_up = FollowUp.objects.get()
    follow_up.content["answers"] = [["A question", "As an earlier release worded it"]]
    follow_up.save()
    too_late.send(**URGENT)
    assert FollowUp.objects.count() == 1


def test_an_old_link_cannot_flood_the_ward_and_its_latest_words_are_kept(too_late):
    for n in range(opening.MOST_UNTAKEN + 2):
        too_late.send(**URGENT | {"q5": f"Words {n}"})
    assert FollowUp.objects.count() == opening.MOST_UNTAKEN
    assert FollowUp.objects.last().content["answers"][-1][-1] == f"Words {n}"
    FollowUp.objects.update(taken_at=timezone.now())
    too_late.send(**URGENT)
    assert untaken().count() == 1


def test_the_same_answers_open_another_once_the_first_is_closed(too_late):
    too_late.send(**URGENT)
    FollowUp.objects.update(closed_at=timezone.now())
    too_late.send(**URGENT)
    assert FollowUp.objects.open().count() == 1


@pytest.fixture(params=["notice", "helped"])
def held_back(marked, pager, clinician, request):
    """She has pressed Send with one question blank."""
    link = marked if request.param == "notice" else helped_link(clinician)
    return Page(link).send(**URGENT | {"q5": ""})


def test_a_send_that_the_page_holds_back_is_followed_up_and_she_is_told(held_back, pager):
    alerts_after(seconds=2)
    assert ("Not sent yet" in held_back.words, "list already" in held_back.words) == (True, True)
    assert (Response.objects.count(), FollowUp.objects.count(), len(pager)) == (0, 1, 1)


@pytest.mark.parametrize(
    ("is_taken", "words", "follow_ups"), [(False, "More", 1), (True, "", 1), (True, "More", 2)]
)
def test_it_becomes_her_responses_unless_staff_saw_other_answers(
    held_back, is_taken, words, follow_ups
):
    FollowUp.objects.update(taken_at=timezone.now() if is_taken else None)
    held_back.send(q5=words)
    assert FollowUp.objects.count() == follow_ups
    assert FollowUp.objects.last().response == Response.objects.get()


def test_answers_that_staff_have_not_read_open_another_once_it_is_taken_on(marked):
    page = Page(marked).send(**URGENT | {"consent0": []})
    FollowUp.objects.update(taken_at=timezone.now())
    page.send(consent0="yes")
    assert untaken().get().response == Response.objects.get()


def test_it_stays_if_she_then_takes_the_urgent_answer_back(held_back, clinician):
    held_back.send(q4="0")
    its_page = f"/admin/survey/followup/{untaken().get().pk}/change/"
    page = clinician.post(its_page, {"take": 1}, follow=True).text
    assert all(words in page for words in ("I could not walk", "she pressed Send", "Easy"))


def test_voiding_leaves_it_open_and_says_so(follow_up, its_page, clinician):
    responses.void(Assignment.objects.get())
    assert untaken().get() == follow_up
    assert "voided this response" in clinician.post(its_page, {"take": 1}, follow=True).text


def test_voiding_an_urgent_response_of_an_earlier_release_opens_one(follow_up):
    follow_up.delete()
    responses.void(Assignment.objects.get())
    assert untaken().get().response.voided_at

"""A link alone shows nothing of her."""

from datetime import timedelta

import pytest
from django.test import Client

from inbox import retention
from inbox.monitoring import alert_conditions
from survey.follow_up import unsent
from survey.links import drafts
from survey.models import Draft, FollowUp, Form, Response
from survey.page import visitor
from tests.support.driving import NAME, age, notify, send, timeline, work
from tests.support.lives import BORN, NEW, OTHER_NUMBER, act, newest_link, only_account, tell
from tests.support.patient import ANSWERS, CONTACT, URGENT, Forgetful, Page

OF_HER = ("Pain this week", "any pain", "Use of your answers", "홍", "Dizzy", "Thank you")


@pytest.fixture
def guarded(marked):
    tell("UPDATE", birthDt=BORN)
    work()
    return marked


def enter(link, typed=BORN, browser=None):
    return Page(link, browser=browser).press("Continue", birthDt=typed)


def shows_nothing(page):
    return CONTACT in page.words and not any(words in page.response.text for words in OF_HER)


def test_a_notice_has_a_masked_name_and_a_neutral_title_unless_the_form_gives_one(link, simulator):
    Form.objects.update(message_title="How you are this week")
    send(srvyDrawupNo="S-2")
    newest_link(simulator)
    first, second = simulator.alimtalk.messages
    assert (first["name"], first["title"], second["title"]) == (
        "홍*동",
        "환자 설문",
        "How you are this week",
    )
    assert NAME not in str(first)
    assert Page(link).root.findtext(".//title") == "Patient survey"


@pytest.mark.parametrize("query", ["", "decline&", "consents&", "next&"])
def test_the_birth_date_comes_before_anything(guarded, query):
    enter(guarded).save(**ANSWERS)
    assert shows_nothing(Page(guarded, Client().get(f"{guarded}?{query}lang=en")))


@pytest.mark.parametrize("button", [{}, {"save": "1"}, {"autosave": "1"}])
def test_no_post_reads_or_changes_her_draft_without_it(guarded, button):
    enter(guarded).save(**ANSWERS)
    response = Client().post(guarded, {"version": 1, "base": "", "told": "", "q3": "0", **button})
    assert "Dizzy" not in response.text
    assert (Draft.objects.get().content["q3"], Response.objects.count()) == (["1"], 0)


def test_nor_does_it_decline_for_her(guarded, hospital):
    Client().post(f"{guarded}?decline", {"choice": "decline_all"})
    send(srvyDrawupNo="S-2")
    work()
    assert hospital.results[-1]["resultCd"] == "REGISTERED"


def test_with_it_her_draft_and_her_urgent_answer_show_in_any_browser(guarded):
    enter(guarded).save(**URGENT)
    elsewhere = enter(guarded, "48.5.23", Client())
    assert elsewhere.answers["q5"] == "Dizzy"
    assert elsewhere.send().is_urgent
    assert shows_nothing(Page(guarded, browser=Client()))
    assert enter(guarded, browser=Client()).is_urgent


def test_a_browser_that_keeps_no_cookies_is_asked_once(guarded):
    page = enter(guarded, browser=Forgetful()).save(**URGENT)
    page = page.follow("I do not want").follow("Back to the questions")
    assert page.answers["q5"] == "Dizzy"
    assert page.send().is_urgent
    assert shows_nothing(Page(guarded, browser=Forgetful()))


def test_a_browser_that_keeps_them_has_no_pass_in_its_addresses(guarded):
    page = enter(guarded).save(**ANSWERS)
    assert "pass=" not in page.response.request["QUERY_STRING"] + page.response.text


def test_a_second_tap_on_continue_does_no_harm(guarded):
    asking = Page(guarded)
    assert all("any pain" in asking.press("Continue", birthDt=BORN).words for _ in range(2))


@pytest.mark.parametrize("browser", [Client, Forgetful])
def test_it_is_asked_again_later_but_an_open_page_still_sends(guarded, monkeypatch, browser):
    page = enter(guarded, browser=browser())
    monkeypatch.setattr(visitor, "TRUSTED_FOR", timedelta())
    address = f"{guarded}?{page.response.request['QUERY_STRING']}"
    assert shows_nothing(Page(guarded, page.browser.get(address)))
    page.send(**ANSWERS)
    assert Response.objects.exists()


def test_answers_that_come_without_it_are_kept_on_the_page_and_a_cry_is_heard(marked):
    begun = Page(marked)
    tell("UPDATE", birthDt=BORN)
    work()
    asked = begun.send(**URGENT)
    assert (asked.is_urgent, FollowUp.objects.count(), Response.objects.count()) == (True, 1, 0)
    assert (
        "have been received"
        in asked.press("Continue", birthDt="1").press("Continue", birthDt=BORN).words
    )
    assert FollowUp.objects.get().response == Response.objects.get()


def test_her_proof_opens_no_other_patients_link(guarded, simulator):
    enter(guarded)
    send(srvyDrawupNo="his", patno=OTHER_NUMBER, birthDt=BORN)
    assert shows_nothing(Page(newest_link(simulator)))


@pytest.fixture
def locked(guarded, pager):
    for tries_left in (4, 3, 2):
        assert f"{tries_left} more times" in enter(guarded, "19700101", Client()).words
        assert "could not read" in enter(guarded, "nonsense", Client()).words
    enter(guarded, "19700101")
    asking = Page(guarded)
    assert "is locked" in asking.press("Continue", birthDt="19700101").words
    return asking


def test_five_wrong_dates_lock_all_her_links(locked, simulator):
    assert shows_nothing(locked.press("Continue", birthDt=BORN))
    send(srvyDrawupNo="S-2")
    assert "is locked" in Page(newest_link(simulator)).words


def test_staff_see_the_lock_and_lift_it(locked, clinician, viewer):
    assert [each.title for each in alert_conditions.find_present(set())] == [
        "A patient's page is locked"
    ]
    assert all("is locked" in viewer.get(each).text for each in (timeline(), "/admin/patients/"))
    assert act(viewer, "do/unlock/").status_code == 403
    still_locked = Page(locked.link)
    act(clinician, "do/unlock/")
    assert "any pain" in still_locked.press("Try again").press("Continue", birthDt=BORN).words
    assert alert_conditions.find_present(set()) == []


@pytest.mark.parametrize("change", [{"mblNo": NEW}, {"birthDt": "19700101"}])
def test_so_does_a_correction_of_her_number_or_birth_date(locked, change):
    tell("UPDATE", **change)
    work()
    assert (only_account().wrong_birth_dates, alert_conditions.find_present(set())) == (0, [])


def test_an_unreadable_birth_date_is_named_to_the_hospital_and_keeps_the_old(guarded, hospital):
    send(birthDt="03/05/1948")
    work()
    assert hospital.results[-1]["reason"] == "birthDt is unusable and was ignored."
    assert only_account().birth_date == "1948-05-23"


def test_without_one_another_browser_starts_afresh_and_her_draft_stays(marked):
    Page(marked).save(**URGENT)
    his = Page(marked, browser=Client())
    assert ("begun in another browser" in his.words, his.answers, his.is_urgent) == (
        True,
        {},
        False,
    )
    assert "Dizzy" not in Client().post(marked, his.fields | {"autosave": "1"}).text
    assert his.save(**ANSWERS | {"q5": "Fine"}).answers["q5"] == "Fine"
    assert Page(marked).answers["q5"] == "Dizzy"


def test_if_he_sends_first_her_urgent_draft_is_followed_up(marked):
    Page(marked).save(**URGENT)
    Page(marked, browser=Client()).send(**ANSWERS)
    assert (FollowUp.objects.get().response, Draft.objects.count()) == (None, 0)


def test_each_browsers_draft_is_read_for_urgent_answers(marked):
    Page(marked, browser=Client()).save(**ANSWERS)
    Page(marked).save(**URGENT)
    age(Draft.objects.all(), "idle_since", minutes=10)
    unsent.follow_up_idle_answers()
    assert FollowUp.objects.count() == 1


def test_many_browsers_neither_fill_the_database_nor_push_her_draft_out(link):
    Page(link).save(**ANSWERS)
    for _ in range(drafts.MOST_DRAFTS + 2):
        Page(link, browser=Client()).save(consent0="yes")
    assert (Draft.objects.count(), Page(link).answers["q5"]) == (drafts.MOST_DRAFTS, "Dizzy")


@pytest.mark.parametrize("browser", [Client, Forgetful])
def test_only_the_browser_that_answered_sees_that_it_was_urgent(marked, browser):
    page = Page(marked, browser=browser()).save(**URGENT)
    assert "send them before you close" in page.words
    assert page.send().is_urgent
    his = Page(marked, browser=Client())
    assert ("call now" in his.words, CONTACT in his.words) == (False, True)


def test_her_answers_cannot_be_found_out_by_guessing(link):
    his = Page(link, browser=Client())
    Page(link).send(**ANSWERS)
    age(Response.objects.all(), "submitted_at", minutes=6)
    guesses = (his.send(**ANSWERS | {"q3": guess}) for guess in "01")
    assert [each.response.status_code for each in guesses] == [409, 409]


@pytest.mark.parametrize("he_sends", [True, False])
def test_his_urgent_answers_do_not_take_the_place_of_hers(marked, he_sends):
    def wait():
        age(Draft.objects.all(), "idle_since", minutes=10)
        unsent.follow_up_idle_answers()

    Page(marked).save(**URGENT | {"q5": "He hits me"})
    wait()
    his = Page(marked, browser=Client())
    (his.send if he_sends else his.save)(**URGENT | {"q5": "She fell"})
    wait()
    hers, _his = FollowUp.objects.order_by("pk")
    assert hers.content["answers"][-1][1] == "He hits me"


def test_a_cry_that_cannot_be_saved_for_want_of_it_is_heard(marked):
    begun = Page(marked)
    tell("UPDATE", birthDt=BORN)
    work()
    state = begun.browser.post(marked, begun.fields | URGENT | {"autosave": "1"}).json()
    assert (state["settled"], FollowUp.objects.count()) == (False, 1)


def test_a_page_of_thanks_that_was_left_open_leads_to_no_other_survey(guarded, monkeypatch):
    send(srvyDrawupNo="S-2")
    notify()
    thanks = enter(guarded).send(**ANSWERS)
    monkeypatch.setattr(visitor, "TRUSTED_FOR", timedelta())
    assert shows_nothing(thanks.press("Go on to the next survey"))


@pytest.mark.parametrize("query", ["", "?consents", "?decline", "?not_me"])
def test_a_link_ends_when_retention_wipes_her_number_and_birth_date(guarded, configure, query):
    enter(guarded).send(**ANSWERS)
    configure(RETENTION_CONTACT_DAYS=0)
    retention.purge()
    page = Page(guarded, Client().get(guarded + query, headers={"Accept-Language": "en"}))
    assert ("no longer in use" in page.words, page.root.forms) == (True, [])


def test_the_emergency_contact_stands_above_the_questions(link):
    assert CONTACT in Page(link).save(consent0="yes").words

"""What the page does in Chromium as she answers."""

import pytest
from playwright.sync_api import expect

from testbed.waiting import eventually
from tests.support.driving import MESSAGE
from tests.support.patient import PHONE_SCREEN, agree
from tests.support.questionnaires import item, limits, when
from tests.survey.page.test_typed import READ, UNREAD, WHOLE_READ, WHOLE_UNREAD

NOWHERE = {"valueString": "Nowhere", "extension": limits(optionExclusive=True)}
ITEMS = [
    item("slept", "boolean"),
    item("where", "choice", repeats=True, answerOption=[{"valueString": "Chest"}, NOWHERE]),
    item("day", "date"),
    item("pain", "integer"),
    item("why", "string", enableWhen=[when("pain", ">", answerInteger=5)]),
    item("words", "text"),
]
MARKS = ("--urgent=where=Chest", "--urgent=pain>=9")


@pytest.fixture
def address(link_to):
    return link_to(*ITEMS, flags=MARKS)


@pytest.fixture
def open_page(new_page, address):
    def agreed(**options):
        page = new_page(**PHONE_SCREEN, **options)
        page.goto(address)
        agree(page, options.get("java_script_enabled", True))
        return page

    return agreed


def send(page):
    page.get_by_role("button", name="Send my answers").click()


def wait_until_saved(page):
    expect(page.get_by_role("status")).to_contain_text("Saved so far")


def assert_filled_in(page):
    expect(page.locator("[name=q0][value='0']")).to_be_checked()
    expect(page.locator("[name=q5]")).to_have_value("No appetite")


def fill_in(page):
    page.get_by_label("Yes").check()
    page.get_by_label("Question words").fill("No appetite")


@pytest.mark.parametrize("javascript", [True, False])
def test_enter_in_a_field_never_sends(open_page, running, javascript):
    page = open_page(java_script_enabled=javascript)
    page.evaluate("document.querySelector('[name=told]').value = 'q0 q1 q2 q3 q4 q5'")
    for label in ("Yes", "Nowhere", "Question day", "Question pain"):
        if javascript:
            page.get_by_label(label, exact=True).press("Enter")
            continue
        with page.expect_navigation():
            page.get_by_label(label, exact=True).press("Enter")
    page.get_by_label("Yes").check()
    page.get_by_role("button", name="Save and finish later").click()
    wait_until_saved(page)
    assert running.sql("SELECT count(*) FROM survey_response") == [(0,)]


def test_a_reload_back_another_language_and_another_tab_lose_nothing(open_page, new_page, address):
    page = open_page()
    fill_in(page)
    page.reload()  # sooner than it can have been saved
    assert_filled_in(page)
    expect(page.get_by_text("2 of 5 answered")).to_be_visible()
    page.get_by_role("link", name="한국어").click()
    expect(page.get_by_role("button", name="답변 보내기")).to_be_visible()
    assert_filled_in(page)
    page.go_back()
    assert_filled_in(page)
    other = new_page(**PHONE_SCREEN, storage_state=page.context.storage_state())
    other.goto(address)
    assert_filled_in(other)


def test_a_reload_after_a_send_that_was_held_back_keeps_what_came_later(open_page):
    page = open_page()
    send(page)
    expect(page.get_by_role("alert")).to_contain_text("Not sent yet")
    fill_in(page)
    wait_until_saved(page)
    page.reload()
    assert_filled_in(page)


def test_without_a_connection_she_is_told_and_it_is_saved_when_that_returns(
    open_page, new_page, address
):
    page = open_page()
    wait_until_saved(page)
    page.context.set_offline(True)
    fill_in(page)
    page.get_by_label("Question pain", exact=True).fill("9")
    expect(page.get_by_role("status")).to_contain_text("No connection")
    expect(page.get_by_role("link", name="119")).to_be_in_viewport()
    send(page)
    page.context.set_offline(False)
    wait_until_saved(page)
    assert page.evaluate("sessionStorage.length") == 0
    other = new_page(**PHONE_SCREEN, storage_state=page.context.storage_state())
    other.goto(address)
    assert_filled_in(other)


@pytest.mark.parametrize("javascript", [True, False])
def test_the_questions_wait_for_her_consent_and_the_contact_does_not(
    new_page, address, running, javascript
):
    page = new_page(**PHONE_SCREEN, java_script_enabled=javascript)
    contact, chest = page.get_by_role("link", name="119"), page.get_by_label("Chest")
    page.goto(address)
    expect(chest).to_be_hidden()
    expect(page.get_by_role("button", name="Send my answers")).to_be_hidden()
    expect(contact).to_be_visible()
    agree(page, javascript)
    expect(contact).to_be_hidden()
    chest.check()
    expect(contact).to_be_in_viewport()

    page.get_by_label("I agree").uncheck()
    expect(chest).to_be_hidden()
    send(page)
    expect(page.get_by_text("Your answers are not saved")).to_be_visible()
    expect(contact.last).to_be_in_viewport()
    assert page.evaluate("sessionStorage.length") == 0
    assert running.sql("SELECT count(*) FROM survey_draft") == [(0,)]
    agree(page, javascript)
    expect(chest).to_be_checked()


def test_a_huge_paste_costs_no_other_answer(open_page, new_page, address):
    page = open_page()
    page.get_by_label("Question words").fill("가" * 400_000)
    page.get_by_label("Chest").check()
    expect(page.get_by_role("status")).to_contain_text("“Question words” is too long")
    other = new_page(**PHONE_SCREEN, storage_state=page.context.storage_state())
    other.goto(address)
    expect(other.get_by_label("Chest")).to_be_checked()
    expect(other.get_by_label("Question words")).to_be_empty()
    fill_in(page)
    wait_until_saved(page)
    other.reload()
    assert_filled_in(other)


def test_the_script_reads_a_number_as_the_server_does(open_page):
    page = open_page()
    page.context.set_offline(True)
    box = page.get_by_label("Question pain", exact=True)
    reading = """(box, texts) => texts.map((value) => numberIn({ value, dataset: box.dataset }))
        .map((number) => (Number.isNaN(number) ? null : number))"""
    whole = [*WHOLE_READ.values(), *[None] * len(WHOLE_UNREAD)]
    assert box.evaluate(reading, [*WHOLE_READ, *WHOLE_UNREAD]) == whole
    box.evaluate("(box) => { box.dataset.kind = 'decimal'; }")
    assert box.evaluate(reading, [*READ, *UNREAD]) == [*READ.values(), *[None] * len(UNREAD)]
    box.fill("9,5점")
    expect(page.get_by_role("link", name="119")).to_be_in_viewport()


@pytest.mark.parametrize("javascript", [True, False])
def test_a_half_typed_date_is_asked_again(open_page, javascript):
    page = open_page(java_script_enabled=javascript)
    day = page.get_by_label("Question day")
    day.press_sequentially("05")
    send(page)
    expect(day).to_be_focused()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_follow_up_opens_as_she_types_and_an_exclusive_option_clears_the_rest(open_page):
    page = open_page()
    expect(page.get_by_label("Question why")).to_be_hidden()
    page.get_by_label("Question pain", exact=True).press_sequentially("7")
    expect(page.get_by_label("Question why")).to_be_visible()
    page.get_by_label("Chest").check()
    page.get_by_label("Nowhere").check()
    expect(page.get_by_label("Chest")).not_to_be_checked()
    expect(page.get_by_role("link", name="119")).to_be_hidden()


def test_she_learns_while_answering_that_the_survey_has_closed(open_page, running):
    page = open_page()
    wait_until_saved(page)
    running.post(MESSAGE | {"msgType": "CANCEL", "formCd": "OWN"})
    eventually(running.is_drained)
    page.get_by_label("Yes").check()
    expect(page.get_by_role("status")).to_contain_text("cannot be stored")


def test_an_older_tab_takes_over_newer_answers_and_undoes_none(open_page, new_page, address):
    older = open_page()
    older.get_by_label("Question words").fill("Fine")
    wait_until_saved(older)
    newer = new_page(**PHONE_SCREEN, storage_state=older.context.storage_state())
    newer.goto(address)
    fill_in(newer)
    wait_until_saved(newer)
    older.get_by_label("Nowhere").check()
    assert_filled_in(older)
    newer.reload()
    assert_filled_in(newer)
    expect(newer.get_by_label("Nowhere")).to_be_checked()


def test_what_she_answers_before_the_script_has_come_is_saved(open_page, address):
    page, held = open_page(), []
    wait_until_saved(page)
    page.route("**/patient.js", lambda route: held.append(route))
    page.goto(address, wait_until="commit")
    page.get_by_label("Chest").check()
    eventually(lambda: page.evaluate("true") and held)[0].continue_()
    wait_until_saved(page)
    expect(page.get_by_role("link", name="119")).to_be_in_viewport()


def test_on_a_weak_signal_send_stays_on_the_page_and_says_so(open_page, address):
    page = open_page()
    page.route(f"{address}*", lambda route: route.abort())
    fill_in(page)
    expect(page.get_by_role("status")).to_contain_text("not saved yet")
    send(page)
    expect(page.get_by_role("status")).to_contain_text("Not sent")
    page.unroute_all()
    wait_until_saved(page)
    assert_filled_in(page)

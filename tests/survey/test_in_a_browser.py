"""Staff and patients closing the loop, in Chromium, at a real install."""

import io
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pandas
import pytest
import zxingcpp
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import Error, expect

from testbed.waiting import eventually
from tests.support.browser import PATIENCE_MS, launched
from tests.support.driving import NAME, PATIENT
from tests.support.patient import PHONE_SCREEN
from tests.support.questionnaires import item, scale
from tests.support.staff import search

WORDS = "I cannot go on"
PAST_AND_THANKS = "!window.isLast && document.querySelector('h1')?.innerText == 'Thank you'"


@pytest.fixture
def link(link_to):
    return link_to(scale("mood", 0, 1), item("why", "text"), flags=["--urgent", "mood=c1"])


def fill_in(page, link, javascript=True):
    page.goto(link)
    page.get_by_label("I agree").check()
    if not javascript:
        page.get_by_role("button", name="Continue").click()
    page.get_by_label("Option 1").check()
    page.get_by_label("Question why").fill(WORDS)


def send(page):
    page.get_by_role("button", name="Send my answers").click()
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()


def test_an_urgent_answer_from_the_dashboard_to_its_outcome_the_export_and_the_chart(
    link, log_in, new_page
):
    ward, phone = log_in("Clinician"), new_page(**PHONE_SCREEN)
    expect(ward.get_by_text("None is open")).to_be_visible()
    fill_in(phone, link)
    send(phone)
    ward.locator("#worklist tbody").get_by_role("link").click()  # with no reload
    ward.get_by_role("button", name="Take it on").dblclick()
    for words in (NAME, WORDS, "Question mood: Option 1"):
        expect(ward.get_by_text(words)).to_be_visible()
    ward.get_by_label("care is arranged").check()
    ward.get_by_label("Note").fill("She comes in at nine")
    ward.get_by_role("button", name="Close it").click()
    expect(ward.get_by_text("None is open")).to_be_visible()

    office = log_in("Operator")

    def is_counted():
        office.get_by_role("link", name="Uptake").click()
        return "1 answered (100%)" in office.locator(".legend").inner_text()

    eventually(is_counted, "the count")
    expect(office.locator("svg.chart rect.answered")).to_be_visible()

    office.get_by_role("link", name="Export", exact=True).click()
    office.get_by_label("Form").select_option(label="OWN")
    office.get_by_label("Reason").fill("A study")
    with office.expect_download() as download:
        office.get_by_role("button", name="Export").click()
    table = pandas.read_excel(download.value.path())
    assert table[["mood", "why", "urgent"]].values.tolist() == [["c1", WORDS, True]]


def test_she_declines_and_takes_it_back(link, new_page):
    page = new_page(**PHONE_SCREEN)
    page.goto(link)
    page.get_by_role("link", name="I do not want to answer").click()
    page.get_by_role("button", name="Decline this survey").click()
    expect(page.get_by_role("status")).to_contain_text("You have declined this survey")
    assert Axe().run(page).violations_count == 0
    page.get_by_role("link", name="See or change my choices").click()
    page.get_by_role("link", name="한국어").click()
    page.get_by_text("생각이 바뀌었습니다").click()
    page.get_by_role("button", name="다시 답하겠습니다").click()
    page.get_by_label("동의합니다").check()
    expect(page.get_by_text("Question mood")).to_be_visible()


@pytest.fixture
def helped(link, log_in):
    ward = log_in("Clinician")
    search(ward, PATIENT)
    ward.get_by_role("link", name="Answer with help").click()
    ward.get_by_label("A relative").check()
    ward.get_by_role("button", name="Show the link").click()
    picture = Image.open(io.BytesIO(ward.get_by_role("img", name="QR code").screenshot()))
    [scanned] = zxingcpp.read_barcodes(picture)
    assert scanned.text == ward.locator("code").inner_text()
    return scanned.text


@pytest.mark.parametrize("javascript", [True, False])
def test_a_shared_tablet_shows_the_next_person_nothing(helped, playwright, javascript):
    """With the cache that keeps whole pages for Back, which Playwright turns off."""
    with launched(playwright, ignore_default_args=["--disable-back-forward-cache"]) as browser:
        tablet = browser.new_page(**PHONE_SCREEN, java_script_enabled=javascript)
        tablet.set_default_timeout(PATIENCE_MS)
        fill_in(tablet, helped, javascript)
        assert (tablet.title(), tablet.evaluate("sessionStorage.length")) == ("Patient survey", 0)
        send(tablet)
        tablet.evaluate("window.isLast = true")
        with suppress(Error):  # the page may be gone before it has answered
            tablet.evaluate("history.back()")
        if not javascript:  # the questions came by POST, so Chromium offers to post it again
            eventually(lambda: _is_at(tablet, "location.protocol == 'chrome-error:'"), "the offer")
            tablet.reload()
        eventually(lambda: _is_at(tablet, PAST_AND_THANKS), "the page before")
        assert not tablet.locator("input, textarea, .urgent").count()


def _is_at(page, condition):
    with suppress(Error):  # it is on its way there
        return page.evaluate(condition)
    return False


def test_it_clears_itself_when_she_walks_away(helped, new_page):
    tablet = new_page(**PHONE_SCREEN)
    tablet.clock.install()
    fill_in(tablet, helped)
    assert Axe().run(tablet).violations_count == 0
    tablet.clock.pause_at(datetime.now(UTC) + timedelta(minutes=1))
    tablet.keyboard.press("Shift")
    tablet.clock.fast_forward("09:10")
    expect(tablet.get_by_text("about to be cleared")).to_be_visible()
    tablet.keyboard.press("Shift")
    tablet.clock.fast_forward("05:00")
    expect(tablet.get_by_label("Question why")).to_have_value(WORDS)
    tablet.context.set_offline(True)
    tablet.clock.fast_forward("05:10")
    expect(tablet.locator("main")).to_have_text("This page has been cleared.")
    tablet.context.set_offline(False)
    tablet.clock.resume()
    expect(tablet.get_by_role("heading", name="This link has ended")).to_be_visible()

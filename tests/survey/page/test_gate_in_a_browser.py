"""From her birth date to her last survey, on a phone, by keyboard, and with no barrier."""

import httpx
import pytest
from playwright.sync_api import expect

from testbed.waiting import eventually
from tests.support.driving import MESSAGE
from tests.support.lives import BORN
from tests.support.patient import PHONE_SCREEN, agree
from tests.support.questionnaires import item
from tests.support.walking import barriers


@pytest.fixture
def address(link_to, running):
    first = link_to(item("fell", "boolean"))
    running.post(
        MESSAGE | {"srvyDrawupNo": "S-2", "formCd": "OWN", "srvyNo": "SV1", "birthDt": BORN}
    )
    eventually(lambda: len(running.simulator.alimtalk.messages) == 2, "her second notice")
    return first


def type_birth_date(page, typed):
    page.get_by_label("Birth date").focus()
    page.keyboard.type(typed)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def forget_cookies(page):
    """At each answer of the server, before the browser can send one back."""

    def relay(route):
        request = route.request
        headers = {name: value for name, value in request.headers.items() if name != "cookie"}
        body = request.post_data_buffer
        answer = httpx.request(
            request.method, request.url, headers=headers, content=body, trust_env=False
        )
        kept = {name: value for name, value in answer.headers.items() if name != "set-cookie"}
        if answer.is_redirect:  # the browser would follow it past this relay
            route.fulfill(
                headers={"Refresh": f"0; url={kept['location']}"}, content_type="text/html"
            )
        else:
            route.fulfill(status=answer.status_code, headers=kept, body=answer.content)

    page.route("**/s/**", relay)


@pytest.mark.parametrize("javascript", [True, False], ids=["script", "no script"])
@pytest.mark.parametrize("keeps_cookies", [True, False], ids=["cookies", "no cookies"])
def test_she_is_asked_once(address, running, new_page, javascript, keeps_cookies):
    page = new_page(**PHONE_SCREEN, java_script_enabled=javascript)
    if not keeps_cookies:
        forget_cookies(page)
    page.goto(address)
    type_birth_date(page, "48.5.23")
    agree(page, javascript)
    page.get_by_label("Yes").check()
    if javascript:
        expect(page.get_by_text("Saved so far")).to_be_visible()
        eventually(lambda: running.sql("SELECT 1 FROM survey_draft"), "her draft")
    page.get_by_role("button", name="Send my answers").click()
    page.get_by_role("button", name="Go on to the next survey").click()
    expect(page.get_by_label("I agree")).to_be_checked()
    assert ("pass=" in page.url) != keeps_cookies
    page.get_by_label("No", exact=True).check()
    page.get_by_role("button", name="Send my answers").click()
    expect(page.get_by_text("You can close this page")).to_be_visible()
    assert running.sql("SELECT count(*) FROM survey_response") == [(2,)]


def test_no_new_page_has_a_barrier(address, new_page):
    page = new_page(**PHONE_SCREEN | {"viewport": {"width": 320, "height": 640}})

    def check(heading):
        expect(page.get_by_role("heading", name=heading).first).to_be_visible()
        assert barriers(page) == []

    page.goto(address)
    check("Please give your birth date")
    type_birth_date(page, "19700101")
    expect(page.get_by_label("Birth date")).to_be_focused()
    check("Please give your birth date")
    type_birth_date(page, BORN)
    agree(page)
    page.get_by_label("I am answering for someone else").check()
    page.get_by_label("Yes").check()
    page.get_by_role("button", name="Send my answers").click()
    check("Thank you")
    page.get_by_role("link", name="Withdraw a consent").click()
    check("Withdraw a consent")
    page.get_by_role("link", name="Go back").click()
    page.get_by_role("link", name="This is not me").click()
    check("Is this message not for you?")
    page.get_by_role("button", name="This is not me").click()
    check("Thank you for telling us")


def test_without_cookies_or_a_birth_date_her_draft_outlasts_a_look_at_another_page(
    link_to, new_page
):
    page = new_page(**PHONE_SCREEN)
    forget_cookies(page)
    page.goto(link_to(item("fell", "boolean")))
    agree(page)
    page.get_by_label("Yes").check()
    expect(page.get_by_text("Saved so far")).to_be_visible()
    page.get_by_role("link", name="I do not want to answer").click()
    page.get_by_role("link", name="Back to the questions").click()
    expect(page.get_by_label("Yes")).to_be_checked()

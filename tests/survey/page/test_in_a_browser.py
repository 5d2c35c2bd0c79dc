"""A patient, in Chromium."""

import pytest
from playwright.sync_api import expect

from survey.patients import names
from testbed.waiting import eventually
from tests.support.driving import MESSAGE
from tests.support.patient import agree


@pytest.mark.parametrize("javascript", [True, False])
def test_from_intake_through_the_phone_to_the_hospitals_result(running, new_page, javascript):
    simulator, number = running.simulator, f"P-{javascript}"
    running.post(MESSAGE | {"srvyDrawupNo": number, "srvyNo": "SV1", "patNm": number})
    name = names.masked(number)
    eventually(lambda: name in [each["name"] for each in simulator.alimtalk.messages])
    size = {"width": 360, "height": 740}
    page = new_page(viewport=size, locale="ko-KR", java_script_enabled=javascript)
    page.goto(f"{simulator.url}/phone")
    page.locator(".notice", has_text=name).get_by_role("link").click()
    expect(page.get_by_role("button", name="다음")).to_be_visible()
    page.get_by_role("link", name="English").click()
    assert page.locator("main").bounding_box()["width"] <= 360

    def question(name):
        return page.get_by_role("group", name=name)

    expect(question("Have you had any pain?")).to_be_hidden()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("alert")).to_contain_text("We need your agreement")
    agree(page, javascript)
    expect(question("Where did it hurt?")).to_be_visible(visible=not javascript)
    question("Have you had any pain?").get_by_label("Yes").press("Space")
    question("Where did it hurt?").get_by_label("Back").check()
    question("sleep badly").get_by_label("Most").check()
    question("walk about").get_by_label("A little hard").check()
    page.get_by_role("button", name="Send my answers").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not sent yet")
    expect(page.get_by_label("Back")).to_be_checked()
    page.get_by_role("button", name="Send my answers").dblclick()
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()

    eventually(running.is_drained)
    ours = [each for each in simulator.hospital.results if each["srvyDrawupNo"] == number]
    assert [(each["resultCd"], each.get("score")) for each in ours] == [
        ("REGISTERED", None),
        ("ANSWERED", 3),
    ]

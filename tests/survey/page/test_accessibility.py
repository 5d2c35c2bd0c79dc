"""axe-core, to WCAG 2.2 AA, on every kind of question and each state of the page."""

import pytest
from playwright.sync_api import expect

from tests.support.patient import PHONE_SCREEN, agree
from tests.support.questionnaires import control, item, limits, scale, translated, unit
from tests.support.walking import barriers

UNITS = [unit(code, name="questionnaire-unitOption") for code in ("kg", "g")]
ENDS = [item(end, "display", extension=[control(end)]) for end in ("lower", "upper")]
ITEMS = [
    item("intro", "display"),
    item("fell", "boolean", required=True, _text=translated(ko="넘어졌나요?", de="Gestürzt?")),
    scale("several", 0, 1, 2, repeats=True, extension=limits(maxOccurs=2)),
    item("open", "open-choice", answerOption=[{"valueString": "Bus"}]),
    item("rating", "integer", extension=limits(minValue=0, maxValue=10), item=ENDS),
    item("weight", "quantity", extension=UNITS),
    item("drugs", "string", repeats=True),
    item("visit", "group", repeats=True, item=[item("day", "date"), item("notes", "text")]),
    *(item(kind, kind) for kind in ("decimal", "time", "dateTime", "url")),
]


def assert_accessible(page):
    assert barriers(page) == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 360), ("dark", 320)])
def test_every_state_of_the_page_passes_axe(link_to, new_page, scheme, width):
    address = link_to(*ITEMS, flags=["--urgent=fell=True"], language="en")
    screen = PHONE_SCREEN | {"viewport": {"width": width, "height": 740}}
    page = new_page(**screen, color_scheme=scheme)
    page.goto(f"{address}x")
    assert_accessible(page)
    page.goto(address)
    assert_accessible(page)

    agree(page)
    page.get_by_label("Yes").check()
    page.get_by_label("Question decimal").fill("many")
    page.get_by_role("button", name="Send my answers").click()
    expect(page.get_by_role("heading", name="Not sent yet: some")).to_be_visible()
    assert_accessible(page)

    page.get_by_label("Question decimal").fill("1")
    page.get_by_role("button", name="Send my answers").click()
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert_accessible(page)


def test_the_bar_never_covers_the_field_that_has_the_focus(link_to, new_page):
    page = new_page(**PHONE_SCREEN)
    page.goto(link_to(*ITEMS, flags=["--urgent=fell=True"]))
    agree(page)
    page.get_by_label("Yes").press("Space")
    expect(page.get_by_role("link", name="119")).to_be_visible()
    is_covered = """() => document.activeElement.getBoundingClientRect().top
        >= document.querySelector(".bar").getBoundingClientRect().top"""
    for _ in range(60):
        page.keyboard.press("Tab")
        assert not page.evaluate(is_covered)
        if page.evaluate("document.activeElement.id") == "send":
            return
    pytest.fail("Tab never reached Send.")

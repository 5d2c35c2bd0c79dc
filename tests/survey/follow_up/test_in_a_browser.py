"""From a patient's phone to her department's pager and screen, on a real install."""

import re

import pytest
from playwright.sync_api import expect

from simulator.settings import pager_url
from testbed.waiting import eventually
from tests.support import walking
from tests.support.driving import NAME
from tests.support.patient import agree
from tests.support.questionnaires import item, when

SIDEWAYS = {"viewport": {"width": 844, "height": 390}, "locale": "en-GB"}
LONG_FORM = [item("fell", "boolean"), *(item(f"more{n}", "text") for n in range(8))]


@pytest.fixture
def link(link_to):
    return link_to(*LONG_FORM, flags=["--urgent=fell=True"])


@pytest.fixture
def _two_departments(running, link):
    running.sql("INSERT INTO survey_group (code, name) VALUES ('CARD', '')")
    yield
    running.sql("DELETE FROM survey_membership")
    running.sql("DELETE FROM survey_group WHERE code = 'CARD'")


def put_in(admin, user, department):
    admin.goto(re.sub("/admin/.*", "/admin/auth/user/", admin.url))
    admin.get_by_role("link", name=user, exact=True).click()
    admin.get_by_label(department, exact=True).check()
    admin.get_by_role("button", name="Save", exact=True).click()
    expect(admin.get_by_text("was changed successfully")).to_be_visible()


@pytest.mark.usefixtures("_two_departments")
def test_a_draft_that_she_leaves_reaches_her_department_and_no_other(
    running, link, log_in, new_page
):
    admin = log_in("Administrator")
    put_in(admin, "Oncologist", "ONC")
    put_in(admin, "Cardiologist", "CARD")
    admin.goto(f"{running.url}/admin/survey/alertchannel/")
    admin.get_by_role("link", name="Add a channel").click()
    admin.get_by_label("Apprise URL").fill(pager_url(running.simulator.url, "oncology"))
    admin.get_by_label("Department").select_option(label="ONC")
    admin.get_by_role("button", name="Save", exact=True).click()
    admin.get_by_role("button", name="Send a test").click()
    expect(admin.get_by_text("The test went to")).to_be_visible()

    phone = new_page(locale="en-GB")
    phone.goto(link)
    agree(phone)
    phone.get_by_label("Yes").check()
    expect(phone.get_by_text("or 10 minutes after your last saved change")).to_be_visible()
    eventually(lambda: "1 of" in phone.locator(".progress").inner_text(), "the save")
    phone.close()
    running.sql("UPDATE survey_draft SET idle_since = now() - interval '10 minutes'")
    [alert] = eventually(lambda: running.simulator.alerts[1:], "the alert")
    assert (alert["pager"], alert["message"].splitlines()[0]) == ("oncology", "URGENT: ONC")

    cardiologist, oncologist = log_in("Cardiologist"), log_in("Oncologist")
    expect(cardiologist.get_by_text("None is open.")).to_be_visible()
    cardiologist.goto(alert["message"].splitlines()[1])
    assert walking.barriers(cardiologist) == []
    cardiologist.get_by_label("Reason").fill("She is in our emergency room")
    cardiologist.get_by_role("button", name="It is an emergency").click()
    cardiologist.get_by_role("button", name="Take it on").click()
    expect(cardiologist.get_by_text(NAME)).to_be_visible()

    oncologist.reload()
    oncologist.get_by_role("link", name=re.compile(r"Follow-up \d")).click()
    oncologist.get_by_label("Reached her: care is arranged").check()
    oncologist.get_by_label("Note").fill("Seen on the ward")
    oncologist.get_by_role("button", name="Take it over, and close it").click()
    expect(oncologist.get_by_text("None is open.")).to_be_visible()


@pytest.fixture
def helped(running, link, log_in):
    ward = log_in("Clinician")
    [(survey,)] = running.sql("SELECT id FROM survey_assignment")
    ward.goto(f"{running.url}/admin/help/{survey}/")
    ward.get_by_label("The patient herself").check()
    ward.get_by_role("button", name="Show the link").click()
    return ward.locator("code").inner_text()


def stop(tablet):
    tablet.get_by_text("Stop without sending").click()
    tablet.get_by_role("button", name="Clear my answers").click()


def test_stopping_on_a_shared_tablet_without_javascript_follows_it_up(running, helped, new_page):
    tablet = new_page(java_script_enabled=False, locale="en-GB")
    tablet.goto(helped)
    agree(tablet, javascript=False)
    tablet.get_by_label("Yes", exact=True).check()
    stop(tablet)
    expect(tablet.get_by_role("heading", name="This link has ended")).to_be_visible()
    assert running.sql("SELECT count(*) FROM survey_followup") == [(1,)]


def test_so_does_stopping_while_the_tablet_has_no_connection(running, helped, new_page):
    tablet = new_page(locale="en-GB")
    tablet.goto(helped)
    agree(tablet)
    for answer, status in (("Yes", "saved for staff"), ("No", "are not sent")):
        tablet.get_by_label(answer, exact=True).check()
        expect(tablet.get_by_role("status")).to_contain_text(status)
    assert running.sql("SELECT FROM survey_followup") == []
    tablet.context.set_offline(True)
    tablet.get_by_label("Yes", exact=True).check()
    stop(tablet)
    expect(tablet.locator("main")).to_have_text("This page has been cleared.")
    tablet.context.set_offline(False)
    expect(tablet.get_by_role("heading", name="This link has ended")).to_be_visible()
    assert running.sql("SELECT count(*) FROM survey_followup") == [(1,)]


def test_an_urgent_answer_goes_with_its_question_when_she_corrects_a_slip(
    running, link_to, new_page
):
    only_if = [when("low", "=", answerBoolean=True)]
    items = item("low", "boolean"), item("harm", "boolean", enableWhen=only_if)
    phone = new_page(locale="en-GB")
    phone.goto(link_to(*items, flags=["--urgent=harm=True"]))
    agree(phone)
    for question, answer in (("#q0", "Yes"), ("#q1", "Yes")):
        phone.locator(question).get_by_label(answer).check()
    expect(phone.locator(".urgent")).to_be_visible()
    phone.locator("#q0").get_by_label("No", exact=True).check()
    expect(phone.locator("#q1")).to_be_hidden()
    expect(phone.locator(".urgent")).to_be_hidden()
    phone.get_by_role("button", name="Send my answers").click()
    expect(phone.get_by_text("have been received")).to_be_visible()
    assert running.sql("SELECT FROM survey_followup") == []


@pytest.mark.parametrize("javascript", [True, False])
def test_on_a_phone_held_sideways_the_contact_stays_in_view(link, new_page, javascript):
    phone = new_page(java_script_enabled=javascript, **SIDEWAYS)
    phone.goto(link)
    agree(phone, javascript)
    phone.get_by_label("Yes").check()
    contact = phone.locator(".urgent a[href^='tel:']")
    expect(contact).to_be_in_viewport(ratio=1)
    phone.get_by_label("Question more4").focus()
    expect(contact).to_be_in_viewport(ratio=1)
    assert phone.locator(".urgent").bounding_box()["height"] < 390 / 4

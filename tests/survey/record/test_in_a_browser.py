"""From the hospital's chart to the record, on a phone and on paper."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import walking
from tests.support.staff import ADD_USERS, PASSWORD

LOAD = """
from django.db import transaction
from standalone import sample_plans
transaction.atomic(sample_plans.load)()
"""
NUMBER = "DEMO-WEEKLY"
A4_POINTS = (595, 842)


@pytest.fixture(scope="module")
def install(installs):
    with installs.migrated() as stack:
        stack.up().command("shell", "--command", ADD_USERS + LOAD)
        yield stack


@pytest.fixture
def record(install, new_page):
    """Opened by the chart's link on a phone, by someone who must log in first."""
    page, addresses = new_page(viewport={"width": 360, "height": 740}), []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{install.url}/admin/chart/#{NUMBER}")
    page.locator("#id_username").fill("Clinician")
    page.locator("#id_password").fill(PASSWORD)
    page.locator("#login-form [type=submit]").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Sample patient WEEKLY")
    yield page
    assert not [each for each in addresses if NUMBER in each]
    assert NUMBER not in install.log.read_text()


@pytest.mark.live
def test_a_year_of_weeks_fits_a_phone(record):
    expect(record.locator("figure")).to_have_count(2)
    assert walking.barriers(record) == []
    record.get_by_role("link", name="earlier responses").click()
    expect(record.locator(".by-date")).to_have_count(7)
    assert walking.barriers(record) == []


@pytest.mark.live
def test_it_prints_on_a4_without_the_console(record):
    paper = record.pdf(prefer_css_page_size=True)
    sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", paper)
    assert {(round(float(x)), round(float(y))) for x, y in sizes} == {A4_POINTS}
    record.emulate_media(media="print")
    for hidden in (".console-nav", "#header", "#print"):
        expect(record.locator(hidden)).to_be_hidden()

"""The second factor and idle logins in a real Chromium, at an install that demands both."""

import io
from urllib.parse import parse_qs, urlsplit

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.support.logins import code_of
from tests.support.staff import PASSWORD
from tests.support.walking import barriers

NAMES = [f"nurse{number}" for number in range(10)]
ADD_USERS = f"""
from django.contrib.auth.models import User
for name in {NAMES}:
    User.objects.create_superuser(name, password={PASSWORD!r})
"""
unused_names = iter(NAMES)
AGE = "UPDATE logins_activity SET at = at - %s * interval '1 minute' RETURNING 1"
LAST_ACTIVE = "SELECT max(at) FROM logins_activity"


@pytest.fixture(scope="module")
def install(installs):
    with installs.migrated(REQUIRE_SECOND_FACTOR="true", LOGIN_IDLE_MINUTES="10") as stack:
        stack.up().command("shell", "--command", ADD_USERS)
        yield stack


def send(page, **fields):
    for name, value in fields.items():
        page.locator(f"[name={name}]").fill(value)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def scanned_key(page):
    [found] = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.locator(".qr img").screenshot())))
    return parse_qs(urlsplit(found.text).query)["secret"][0]


def assert_accessible(page):
    assert barriers(page) == []


@pytest.fixture
def page(install, new_page):
    """Logged in, with a clock that the test can put forward."""
    page = new_page()
    page.clock.install()
    page.goto(f"{install.url}/admin/failures/")
    send(page, username=next(unused_names), password=PASSWORD)
    send(page, new_code=code_of(scanned_key(page)))
    page.get_by_role("link", name="I have kept them").click()
    page.wait_for_url("**/admin/failures/")
    return page


@pytest.fixture
def wait(install, page):
    def on_both_sides(minutes):
        install.sql(AGE, minutes)
        page.clock.fast_forward(int(minutes * 60_000))

    return on_both_sides


@pytest.mark.parametrize(("locale", "scheme"), [("en", "light"), ("ko", "dark")])
def test_every_screen_passes_axe_on_a_phone(install, new_page, locale, scheme):
    page = new_page(locale=locale, color_scheme=scheme, viewport={"width": 375, "height": 700})
    name = next(unused_names)
    page.goto(install.url)
    send(page, username=name, password=PASSWORD)
    send(page, new_code="1")
    assert_accessible(page)
    send(page, new_code=code_of(scanned_key(page)))
    assert_accessible(page)
    recovery_code = page.locator(".recovery-codes li").first.inner_text()

    page.context.clear_cookies()
    page.goto(f"{install.url}/admin/second-factor/")
    send(page, username=name, password=PASSWORD)
    send(page, code="1")
    assert_accessible(page)
    send(page, code=recovery_code)
    assert_accessible(page)
    page.locator(".second-factor a").click()
    expect(page.locator("#key")).to_be_visible()
    assert_accessible(page)
    install.sql(AGE, 10)
    page.reload()
    expect(page.locator(".login .banner")).to_be_visible()
    assert_accessible(page)


def test_a_page_left_open_warns_and_then_leaves_for_the_login_page(page, wait):
    wait(9.1)
    expect(page.get_by_text("You will soon be logged out")).to_be_visible()
    wait(1)
    expect(page.get_by_text("logged out for inactivity. Log in again")).to_be_visible()
    assert parse_qs(urlsplit(page.url).query) == {"next": ["/admin/failures/"]}


def test_typing_keeps_the_login_open(install, page, wait):
    wait(8)
    before = install.sql(LAST_ACTIVE)
    with page.expect_response("**/login/time/"):
        page.get_by_role("searchbox").press("a")
    assert install.sql(LAST_ACTIVE) > before


def test_a_page_stays_while_the_user_works_in_another_tab(page):
    with page.expect_response("**/login/time/?refresh=1") as asked:
        page.clock.fast_forward("11:00")  # the server has seen activity since
    asked.value.finished()
    page.clock.run_for(3000)
    expect(page.get_by_role("searchbox")).to_be_visible()
    assert page.url.endswith("/admin/failures/")


def test_a_page_left_open_clears_itself_with_the_server_out_of_reach(page, wait):
    page.context.set_offline(True)
    wait(11)
    expect(page.get_by_role("searchbox")).to_have_count(0)


def test_the_dashboards_refresh_is_not_activity(install, page):
    page.goto(f"{install.url}/admin/")
    before = install.sql(LAST_ACTIVE)
    with page.expect_response("**/admin/?refresh=1"):
        page.clock.fast_forward(6000)
    assert install.sql(LAST_ACTIVE) == before


def test_a_dashboard_whose_login_has_ended_goes_to_the_login_page(install, page):
    page.goto(f"{install.url}/admin/")
    install.sql("DELETE FROM django_session RETURNING 1")
    expect(page).to_have_url(f"{install.url}/admin/login/?next=/admin/")

import re

import pytest
from axes.models import AccessLog
from django.contrib import admin
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex

from tests.support.logins import CODE, SCREEN, SET_UP, code_of, is_let_in, key_on

OPEN_TO_ALL = {"/admin/login/", "/admin/logout/", "/admin/login/time/", "/admin/chart/"}


def every_address():
    routes = [route for _, route, *_ in extract_views_from_urlpatterns(admin.site.get_urls())]
    paths = {simplify_regex(route).replace("<app_label>", "auth") for route in routes}
    return {"/admin" + re.sub(r"<.*?>", "1", path) for path in paths}


def not_sent_to(owed, client, method):
    addresses = every_address() - OPEN_TO_ALL
    assert {"/admin/autocomplete/", "/admin/auth/user/1/password/", SCREEN} < addresses
    answers = {address: client.generic(method, address) for address in addresses}
    return {
        address
        for address, answer in answers.items()
        if answer.get("Location") != f"{owed}?next={address}"
    }


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_the_password_alone_opens_no_route_but_the_one_for_the_code(nurse, method):
    assert not_sent_to(CODE, nurse.after_password(), method) == {CODE}


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_once_required_an_open_login_reaches_only_enrolment(newcomer, configure, method):
    configure(REQUIRE_SECOND_FACTOR=True)
    assert not_sent_to(SET_UP, newcomer.client, method) == {SET_UP}


def test_by_default_the_password_is_enough(newcomer):
    assert is_let_in(newcomer.client)


def test_a_required_enrolment_leads_on_to_where_the_user_was_going(newcomer, configure):
    configure(REQUIRE_SECOND_FACTOR=True)
    key = key_on(newcomer.client.get(SCREEN, follow=True))
    page = newcomer.client.post(f"{SET_UP}?next={SCREEN}", {"new_code": code_of(key)})
    assert f'href="{SCREEN}">I have kept them' in page.text
    assert is_let_in(newcomer.client)


def test_a_login_from_before_the_users_enrolment_is_asked_for_a_code(newcomer):
    elsewhere = newcomer.after_password()
    newcomer.enrol()
    assert elsewhere.get(SCREEN).url.startswith(CODE)


def test_logging_in_again_in_the_same_browser_asks_again(nurse):
    assert not is_let_in(nurse.after_password(nurse.client))


def test_the_user_can_log_out_without_a_code(nurse):
    client = nurse.after_password()
    client.post("/admin/logout/")
    assert client.get(SCREEN).url.startswith("/admin/login/?")


def test_the_code_changes_the_sessions_key(nurse):
    client = nurse.after_password()
    before = client.session.session_key
    client.post(CODE, {"code": nurse.code()})
    assert client.session.session_key != before
    assert not client.session.exists(before)


def test_the_access_log_still_notes_the_users_logout(nurse):
    nurse.after_code(nurse.code()).post("/admin/logout/")
    assert AccessLog.objects.exclude(logout_time=None).count() == 1


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/admin/inbox/inboxmessage/?status=DEAD", "/admin/inbox/inboxmessage/?status=DEAD"),
        ("https://elsewhere.invalid/", "/admin/"),
        ("//elsewhere.invalid/", "/admin/"),
        ("/\\elsewhere.invalid/", "/admin/"),
        ("javascript:alert(1)", "/admin/"),
        ("/admin/\n", "/admin/"),
    ],
)
def test_the_code_leads_on_only_within_this_site(nurse, wanted, reached):
    client = nurse.after_password()
    assert client.post(CODE, {"code": nurse.code()}, query_params={"next": wanted}).url == reached

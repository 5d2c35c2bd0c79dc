import pytest

from inbox.logins.models import Activity
from tests.support.driving import command
from tests.support.logins import CODE, KOREAN, SCREEN, SET_UP, is_let_in

TIME = "/admin/login/time/"
WHY = "logged out for inactivity"


@pytest.fixture
def client(newcomer, configure):
    configure(LOGIN_IDLE_MINUTES=10)
    return newcomer.after_password()


@pytest.mark.parametrize(("minutes", "stays"), [(29, True), (31, False)])
def test_by_default_a_login_ends_after_30_idle_minutes(newcomer, wait, minutes, stays):
    wait(minutes=minutes)
    assert is_let_in(newcomer.client) == stays


def test_without_a_limit_an_idle_login_stays(newcomer, wait, configure):
    configure(LOGIN_IDLE_MINUTES=0)
    wait(hours=11)
    assert is_let_in(newcomer.client)


def test_an_idle_login_ends_and_the_login_page_says_why(client, wait):
    wait(minutes=10)
    page = client.get(SCREEN, follow=True)
    assert page.redirect_chain == [(f"/admin/login/?next={SCREEN}", 302)]
    assert WHY in page.text
    assert not is_let_in(client)


def test_every_tab_is_told_why(client, wait):
    wait(minutes=10)
    client.get(SCREEN)
    assert (
        "사용하지 않아 로그아웃되었습니다"
        in client.get("/admin/", headers=KOREAN, follow=True).text
    )


def test_a_later_logout_is_not_put_down_to_idleness(client, newcomer, wait):
    wait(minutes=10)
    client.get(SCREEN)
    newcomer.after_password(client).post("/admin/logout/")
    assert not client.cookies["login_was_idle"].value


@pytest.mark.parametrize(
    ("address", "is_activity"),
    [
        (SCREEN, True),
        ("/admin/", True),
        (TIME, True),
        ("/admin/?refresh=1&range=2h", False),
        (f"{TIME}?refresh=1", False),
    ],
)
def test_only_what_a_person_does_keeps_it_open(client, wait, address, is_activity):
    wait(minutes=9)
    assert client.get(address).status_code == 200
    wait(minutes=9)
    assert is_let_in(client) == is_activity


def test_activity_after_the_end_does_not_bring_it_back(client, wait):
    wait(minutes=11)
    client.get(TIME)
    assert not is_let_in(client)


def test_a_page_can_ask_how_long_is_left(client, wait):
    wait(minutes=4)
    assert client.get(f"{TIME}?refresh=1").json()["left"] == 360


def test_no_activity_extends_the_twelve_hours(client, configure, wait):
    configure(LOGIN_IDLE_MINUTES=700)
    wait(hours=11)
    assert client.get(SET_UP).status_code == 200  # which writes to the session
    wait(hours=1)
    assert not is_let_in(client)


def test_a_login_from_before_the_setting_is_timed_from_its_next_request(newcomer, configure, wait):
    configure(LOGIN_IDLE_MINUTES=10)
    assert newcomer.client.get("/admin/?refresh=1").status_code == 200
    wait(minutes=10)
    assert not is_let_in(newcomer.client)


def test_a_login_that_waits_for_its_code_ends_too(nurse, client, wait):
    wait(minutes=10)
    client.post(CODE, {"code": nurse.code()})
    assert not is_let_in(client)


def test_the_purge_removes_an_expired_logins_activity(client, wait):
    wait(hours=13)
    command("inbox_purge")
    assert not Activity.objects.exists()

from datetime import datetime

import pytest
from django.utils import timezone

from inbox.access.audit import Actor
from inbox.logins import codes, factors
from tests.support.logins import CODE, KOREAN, OWN, Nurse, audited, is_let_in
from tests.support.racing import race

FULL_WIDTH = {each: each + 0xFEE0 for each in range(0x21, 0x7F)}
AS_TYPED = [
    lambda code: f" {code[:3]} {code[3:]} ",
    lambda code: f"{code[:3]}\N{EN DASH}{code[3:]}",
    lambda code: code.replace("-", "").lower(),
    lambda code: code.translate(FULL_WIDTH),
]


def guess(nurse, times):
    client = nurse.after_password()
    for _ in range(times):
        client.post(CODE, {"code": nurse.code(100)})
    return client


def test_the_codes_are_those_of_rfc_6238(monkeypatch):
    moment = datetime.fromisoformat("2005-03-18T01:58:29Z")
    monkeypatch.setattr(timezone, "now", lambda: moment)
    assert codes.find_step(b"12345678901234567890", "081804") == 0x23523EC


@pytest.mark.parametrize("typed", AS_TYPED)
def test_codes_work_as_people_type_them(nurse, typed):
    assert is_let_in(nurse.after_code(typed(nurse.code())))
    assert is_let_in(nurse.after_code(typed(nurse.recovery_codes[0])))


@pytest.mark.parametrize("typed", ["", "-", "\0", "²" * 6, "٣" * 6, "인증", "9" * 5000])
def test_what_is_no_code_is_refused_on_the_form(nurse, typed):
    assert "errorlist" in nurse.after_password().post(CODE, {"code": typed}).text


@pytest.mark.parametrize(("steps", "works"), [(-2, False), (-1, True), (1, True), (2, False)])
def test_the_phones_clock_may_be_one_find_stepf(nurse, wait, steps, works):
    wait(minutes=5)
    assert is_let_in(nurse.after_code(nurse.code(steps))) == works


def test_an_apps_code_works_once(nurse):
    nurse.after_code(nurse.code())
    assert "has been used" in nurse.after_password().post(CODE, {"code": nurse.code()}).text


def test_the_code_that_the_user_enrolled_with_is_used_up(nurse):
    assert not is_let_in(nurse.after_code(nurse.code(-1)))


def test_a_recovery_code_works_once(nurse):
    assert [is_let_in(nurse.after_code(nurse.recovery_codes[3])) for _ in "12"] == [True, False]


def test_a_colleagues_codes_do_not_work(nurse):
    colleague = Nurse("colleague").enrol()
    assert not is_let_in(nurse.after_code(colleague.code()))
    assert not is_let_in(nurse.after_code(colleague.recovery_codes[0]))


def test_the_user_is_told_how_many_recovery_codes_are_left(nurse):
    client = nurse.after_code(nurse.recovery_codes[0])
    assert "You used a recovery code, and have 9 left" in client.get("/admin/").text
    assert "You have 9 recovery codes left" in client.get(OWN).text


def test_a_recovery_codes_use_is_audited_in_english_whatever_the_users_language(nurse):
    client = nurse.after_password()
    page = client.post(CODE, {"code": nurse.recovery_codes[0]}, headers=KOREAN, follow=True)
    assert "남은 코드는 9개입니다" in page.text
    assert audited()[-1] == ("use recovery code", "nurse: 9 recovery codes left")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("kind", ["app", "recovery"])
def test_of_two_requests_with_one_code_only_the_first_gets_in(nurse, kind):
    code, factor = (
        nurse.code() if kind == "app" else nurse.recovery_codes[0],
        factors.find(nurse.user),
    )
    second = nurse.after_password()
    race(
        lambda: factors.spend(factor, code, Actor("nurse", "")),
        lambda: second.post(CODE, {"code": code}),
    )
    assert not is_let_in(second)


def test_four_slips_cost_no_wait(nurse):
    guess(nurse, 4)
    assert is_let_in(nurse.after_code(nurse.code()))


def test_after_five_wrong_codes_even_the_password_and_a_right_code_must_wait(nurse):
    guess(nurse, 5)
    for code in (nurse.code(), nurse.recovery_codes[0]):
        assert "Try again in 1 minute." in nurse.after_password().post(CODE, {"code": code}).text


def test_trying_during_the_wait_does_not_prolong_it(nurse, wait):
    guess(nurse, 8)
    wait(seconds=32)
    assert is_let_in(nurse.after_code(nurse.code()))


def test_each_further_wrong_code_doubles_the_wait(nurse, wait):
    guess(nurse, 5)
    wait(seconds=32)
    client = guess(nurse, 1)
    assert "Try again in 2 minutes." in client.post(CODE, {"code": nurse.code()}).text


def test_a_right_code_clears_the_count(nurse):
    guess(nurse, 4).post(CODE, {"code": nurse.code()})
    guess(nurse, 4)
    assert is_let_in(nurse.after_code(nurse.code(1)))


def test_the_wait_is_audited(nurse):
    guess(nurse, 7)
    assert audited()[1:] == [("lock second factor", "nurse: 5 wrong codes in a row")]

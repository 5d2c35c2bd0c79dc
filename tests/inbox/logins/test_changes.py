from base64 import b32decode

import pytest
from django.contrib.sessions.models import Session
from django.core.management import CommandError
from django.db import connection

from inbox.access.audit import Actor
from inbox.keys import keyring
from inbox.logins import factors
from tests.support.driving import command
from tests.support.logins import (
    KOREAN,
    OWN,
    SCREEN,
    SET_UP,
    Nurse,
    audited,
    code_of,
    is_let_in,
    key_on,
    recovery_codes_on,
)


def everything_stored():
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT whole::text FROM "{table}" whole')
            rows += cursor.fetchall()
    return str([rows, [session.get_decoded() for session in Session.objects.all()]]).upper()


def forms_of(key):
    return [key, key.replace(" ", ""), b32decode(key.replace(" ", "")).hex().upper()]


def move(nurse, old_code):
    key = key_on(nurse.client.get(SET_UP))
    return key, nurse.client.post(SET_UP, {"new_code": code_of(key), "code": old_code})


def test_enrolling_gives_ten_recovery_codes_and_is_audited(nurse):
    assert len(set(nurse.recovery_codes)) == 10
    assert audited() == [("turn on second factor", "nurse")]


def test_a_wrong_code_enrols_nothing_and_keeps_the_qr_code(newcomer):
    key = key_on(newcomer.client.get(SET_UP))
    assert key_on(newcomer.client.post(SET_UP, {"new_code": code_of(key, 5)})) == key
    assert factors.find(newcomer.user) is None


def test_no_other_login_is_offered_the_same_secret(newcomer):
    assert key_on(newcomer.client.get(SET_UP)) != key_on(newcomer.after_password().get(SET_UP))


def test_an_enrolment_that_comes_second_replaces_nothing(nurse):
    with pytest.raises(factors.Refused):
        factors.enrol(nurse.user, b"another secret", 0, Actor("nurse", ""))
    assert is_let_in(nurse.after_code(nurse.code()))


def test_reloading_the_recovery_codes_shows_none(nurse):
    page = nurse.client.post(SET_UP, {"new_code": nurse.code(-1)}, follow=True)
    assert (recovery_codes_on(page), "10 recovery codes left" in page.text) == ([], True)


def test_the_browser_may_not_keep_the_secret(newcomer):
    assert "no-store" in newcomer.client.get(SET_UP)["Cache-Control"]


def test_an_offered_secret_is_not_in_the_database(newcomer):
    key = key_on(newcomer.client.get(SET_UP))
    stored = everything_stored()
    assert [each for each in forms_of(key) if each in stored] == []


def test_neither_secret_nor_recovery_codes_can_be_read_in_the_database(nurse):
    codes = [*nurse.recovery_codes, *(code.replace("-", "") for code in nurse.recovery_codes)]
    stored = everything_stored()
    assert [each for each in [*forms_of(nurse.key), *codes] if each in stored] == []


def test_the_users_codes_outlast_a_change_of_the_encryption_key(nurse, settings, configure):
    new_key = "a new key, of at least 32 characters"
    configure(ENCRYPTION_KEYS=[new_key, *settings.ENV.ENCRYPTION_KEYS])
    keyring.hash_key.cache_clear()
    command("reencrypt")
    configure(ENCRYPTION_KEYS=[new_key])
    assert is_let_in(nurse.after_code(nurse.code()))
    assert is_let_in(nurse.after_code(nurse.recovery_codes[0]))


def test_new_recovery_codes_replace_the_old(nurse):
    new = recovery_codes_on(nurse.client.post(OWN, {"code": nurse.code()}))
    assert audited()[-1] == ("renew recovery codes", "nurse")
    assert not is_let_in(nurse.after_code(nurse.recovery_codes[0]))
    assert is_let_in(nurse.after_code(new[0]))


@pytest.mark.parametrize("button", [{}, {"turn_off": "yes"}])
@pytest.mark.parametrize("code", ["", "AAAA-AAAA-AAAA"])
def test_nothing_changes_without_a_current_code(nurse, button, code):
    nurse.client.post(OWN, {"code": code, **button})
    assert audited()[1:] == []


def test_turned_off_the_password_is_enough_again(nurse):
    nurse.client.post(OWN, {"code": nurse.code(), "turn_off": "yes"})
    assert (is_let_in(nurse.client), is_let_in(nurse.after_password())) == (True, True)
    assert audited()[-1] == ("turn off second factor", "nurse")


def test_a_factor_cannot_be_turned_off_while_required(nurse, configure):
    configure(REQUIRE_SECOND_FACTOR=True)
    nurse.client.post(OWN, {"code": nurse.code(), "turn_off": "yes"})
    assert factors.find(nurse.user) is not None


def test_after_a_move_only_the_new_phone_works(nurse):
    key, _ = move(nurse, nurse.recovery_codes[0])
    assert audited()[-1] == ("move second factor", "nurse")
    tried = [nurse.code(1), nurse.recovery_codes[1], code_of(key, 1)]
    assert [is_let_in(nurse.after_code(code)) for code in tried] == [False, False, True]


@pytest.mark.parametrize("old_code", ["", "AAAA-AAAA-AAAA"])
def test_a_move_needs_a_code_of_the_old_phone(nurse, old_code):
    move(nurse, old_code)
    assert is_let_in(nurse.after_code(nurse.code()))


def test_a_slip_in_the_new_code_does_not_cost_a_recovery_code(nurse):
    nurse.client.get(SET_UP)
    nurse.client.post(SET_UP, {"new_code": "1", "code": nurse.recovery_codes[0]})
    assert is_let_in(nurse.after_code(nurse.recovery_codes[0]))


def test_a_move_ends_the_users_other_logins(nurse):
    on_the_lost_phone = nurse.after_code(nurse.code())
    move(nurse, nurse.recovery_codes[0])
    assert on_the_lost_phone.get(SCREEN).url.startswith("/admin/login/?")
    assert is_let_in(nurse.client)


def test_the_list_of_users_says_who_has_one(nurse):
    Nurse("colleague")
    users = nurse.client.get("/admin/auth/user/").context["cl"].result_list
    assert {each.username: each.is_enrolled for each in users} == {
        "colleague": False,
        "nurse": True,
    }


def test_a_user_with_one_can_be_deleted(nurse):
    Nurse("chief").client.post(f"/admin/auth/user/{nurse.user.pk}/delete/", {"post": "yes"})
    assert factors.find(nurse.user) is None


def test_the_screens_speak_korean(newcomer):
    assert "인증 앱에 새로 추가한 항목의 코드" in newcomer.client.get(SET_UP, headers=KOREAN).text


def test_a_reset_ends_the_users_logins_and_nobody_elses(nurse):
    halfway, colleague = nurse.after_password(), Nurse("colleague").enrol()
    assert "Open logins ended: 2." in command("reset_second_factor", "nurse")
    clients = [nurse.client, halfway, colleague.client]
    assert list(map(is_let_in, clients)) == [False, False, True]


def test_after_a_reset_the_password_is_enough(nurse):
    command("reset_second_factor", "nurse")
    assert is_let_in(nurse.after_password())
    assert audited()[-1] == ("reset second factor", "nurse: 1 login ended")


@pytest.mark.parametrize(("name", "why"), [("nobody", "no user named"), ("nurse", "has no second")])
def test_a_reset_says_why_it_did_nothing(newcomer, name, why):
    with pytest.raises(CommandError, match=why):
        command("reset_second_factor", name)
    assert (audited(), is_let_in(newcomer.client)) == ([], True)

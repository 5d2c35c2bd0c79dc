from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F


@pytest.fixture
def log_in(client, db):
    """As a nurse who has just been locked out."""

    def attempt(password):
        return client.post("/admin/login/", {"username": "nurse", "password": password})

    User.objects.create_user("nurse", password="right", is_staff=True)
    for _ in range(5):
        attempt("wrong")
    return attempt


def pass_minutes(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_repeated_failed_logins_lock_out_even_the_right_password(log_in):
    pass_minutes(14)
    page = log_in("right")
    assert (page.status_code, "Too many failed logins" in page.text) == (429, True)


@pytest.mark.parametrize("tried_meanwhile", ["right", "wrong"])
def test_trying_during_the_lock_does_not_prolong_it(log_in, tried_meanwhile):
    pass_minutes(10)
    assert log_in(tried_meanwhile).status_code == 429
    pass_minutes(5)
    assert log_in("right").status_code == 302


def test_the_page_says_how_long_the_lock_lasts(log_in, settings):
    settings.AXES_COOLOFF_TIME = timedelta(minutes=90)
    assert "at most 90 minutes" in log_in("right").text

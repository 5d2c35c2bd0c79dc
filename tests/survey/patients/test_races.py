"""Two workers at one patient, in each order."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from survey import registration
from survey.models import hashes
from survey.patients import birth_dates, changes
from survey.patients.accounts import Arrivals, Details
from tests.support.driving import PATIENT, send, work
from tests.support.lives import BORN, OTHER_NUMBER, only_account, survey
from tests.support.racing import race

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("simulator")]


@transaction.atomic
def register(number="S-1", phone="+821000001234", minutes_ago=0):
    now = timezone.now()
    arrived_at = now - timedelta(minutes=minutes_ago)
    ledger.lock(hashes.subject(number))
    dispatch = registration.Dispatch(
        number, PATIENT, "PAIN01", "", "", phone, True, now, arrivals=Arrivals.at(arrived_at)
    )
    return registration.send(dispatch, registration.Terms("ONC", timedelta(days=1), []))


in_both_orders = pytest.mark.parametrize("order", [list, reversed], ids=["as written", "reversed"])


@in_both_orders
def test_a_death_and_her_first_survey(order):
    die = transaction.atomic(lambda: changes.record_death(hashes.patient(PATIENT)))
    race(*order([register, die]))
    assert survey().task.status == "DECEASED"


@in_both_orders
def test_a_merge_and_her_first_survey(order):
    merge = transaction.atomic(lambda: changes.merge(OTHER_NUMBER, PATIENT, Details()))
    race(*order([register, merge]))
    assert survey().patient_key == hashes.patient(OTHER_NUMBER)


@in_both_orders
def test_two_first_surveys_with_two_numbers(order):
    race(*order([partial(register, minutes_ago=1), partial(register, "S-2", "+821000005678")]))
    assert {survey(each).recipient.phone for each in ("S-1", "S-2")} == {"+821000005678"}


def test_two_guesses_at_her_last_try():
    for number in ("S-1", "S-2"):
        send(srvyDrawupNo=number, birthDt=BORN)
    work()
    for _ in range(birth_dates.MOST_TRIES - 1):
        birth_dates.check(survey(), "19700101")
    wrong = partial(birth_dates.check, survey(), "19700102")
    assert (
        race(wrong, partial(birth_dates.check, survey("S-2"), BORN)) == birth_dates.Verdict.LOCKED
    )
    assert only_account().wrong_birth_dates == birth_dates.MOST_TRIES

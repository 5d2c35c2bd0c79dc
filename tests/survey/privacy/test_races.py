"""Erasure and retention take turns with a registration of the same patient."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.access.audit import Actor
from survey import registration
from survey.models import Assignment, GuestAccount, Recipient, Task, hashes
from survey.privacy import erasure
from survey.privacy import retention as survey_retention
from tests.support.driving import NAME, PATIENT, age
from tests.support.racing import race

pytestmark = pytest.mark.django_db(transaction=True)


@transaction.atomic
def register(number):
    ledger.lock(hashes.subject(number))
    dispatch = registration.Dispatch(number, PATIENT, "PAIN01", "", NAME, "", False, timezone.now())
    registration.send(dispatch, registration.Terms("ONC", timedelta(days=14), []))


def erase():
    return erasure.erase(PATIENT, Actor("operator", "a test"))


@pytest.fixture(autouse=True)
def _a_former_patient(simulator):
    register("old")
    age(Task.objects.all(), "expires_at", days=200)


def test_a_survey_that_is_registered_during_an_erasure_stays_whole():
    race(erase, partial(register, "new"))
    survey = Assignment.objects.get()
    assert (survey.number, survey.recipient.account.patient_number) == ("new", PATIENT)


def test_an_erasure_that_waited_for_a_registration_lists_what_it_took():
    assert len(race(partial(register, "new"), erase)["surveys"]) == 2
    assert not GuestAccount.objects.exists()


@pytest.mark.parametrize("number", ["old", "new"])
@pytest.mark.parametrize("label", ["names and mobile numbers wiped", "patient numbers wiped"])
@pytest.mark.parametrize("purge_is_first", [False, True])
def test_a_patient_who_comes_back_during_the_purge_keeps_her_data(number, label, purge_is_first):
    [step] = (each for each in survey_retention.steps() if each.label == label)
    sides = [partial(register, number), lambda: list(step.batches())]
    race(*(reversed(sides) if purge_is_first else sides))
    recipient = Recipient.objects.get(assignment__subject=hashes.subject(number))
    assert (recipient.name, recipient.account.patient_number) == (NAME, PATIENT)

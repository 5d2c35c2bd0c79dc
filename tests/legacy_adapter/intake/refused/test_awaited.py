"""A patient whose first SEND waits in a refused request is no stranger."""

import json

import pytest

from inbox import retention
from inbox.access.audit import Actor
from legacy_adapter.models import RefusedRequest
from legacy_adapter.repairs.refused import decisions
from survey.models import GuestAccount, hashes
from tests.legacy_adapter.intake.refused.samples import (
    BATCHES,
    batch,
    dispatch,
    kept,
    post_to,
    with_a_wrong_key,
)
from tests.support.driving import MESSAGE, PATIENT, command, post, post_body, work
from tests.support.lives import NEW, OTHER_NUMBER, sent, tell

pytestmark = pytest.mark.django_db

ACTOR = Actor("operator", "test")


def correct_and_take_in():
    decisions.take_in(kept().pk, ACTOR, corrections={1: {"formCd": "PAIN01"}})


def test_a_new_number_that_comes_while_the_first_send_is_refused_gets_the_notice(simulator):
    post(formCd="")
    tell("UPDATE", mblNo=NEW)
    work()
    retention.purge()
    correct_and_take_in()
    assert sent(simulator) == [("S-1", NEW)]


def test_the_number_of_a_merge_is_kept_too(simulator):
    post(formCd="")
    tell("MERGE", OTHER_NUMBER, priorPatno=PATIENT, mblNo=NEW)
    work()
    retention.purge()
    correct_and_take_in()
    assert sent(simulator) == [("S-1", NEW)]


def test_the_details_are_wiped_once_the_request_is_dismissed():
    post(formCd="")
    tell("UPDATE", mblNo=NEW)
    work()
    decisions.dismiss([kept().pk], ACTOR)
    retention.purge()
    account = GuestAccount.objects.get()
    assert (account.phone, account.patient_number, kept().patient_keys) == (None, None, None)


def test_only_a_send_or_an_unknown_kind_makes_its_patient_awaited(batches):
    kinds = {"1": "01", "2": "unknown", "3": "02", "4": "09"}  # 02 cancels, and 09 is ignored
    post_to(BATCHES, batch(*(dispatch(number, PROC_GB=kind) for number, kind in kinds.items())))
    assert set(kept().patient_keys) == {hashes.patient("00000001"), hashes.patient("00000002")}


@pytest.mark.parametrize("kind", ["CANCEL", "MERGE"])
def test_a_faulty_message_of_another_kind_makes_nobody_awaited(kind):
    post(msgType=kind, formCd="")
    assert kept().patient_keys is None


def test_an_unproven_sender_makes_nobody_awaited():
    with_a_wrong_key()
    decisions.supersede_what_has_arrived()
    assert kept().patient_keys is None


def test_a_send_to_a_wrong_path_makes_its_patient_awaited():
    post_to("/api/nothing", json.dumps(MESSAGE))
    assert kept().patient_keys == [hashes.patient(PATIENT)]


def test_a_body_that_cannot_be_parsed_is_kept_without_patients():
    post_body(b"{")
    assert kept().patient_keys is None


def test_an_erasure_leaves_no_hash(batches):
    post_to(BATCHES, batch(dispatch("1"), dispatch("2", FORM_ID="")))
    command("erase_patient", "00000001")
    assert kept().patient_keys is None


def test_the_chore_finds_the_patients_of_a_request_that_was_kept_without_them():
    post(formCd="")
    RefusedRequest.objects.update(patient_keys=None)
    decisions.supersede_what_has_arrived()
    assert kept().patient_keys == [hashes.patient(PATIENT)]

import pytest

from inbox.access import audit
from inbox.models import AuditEntry, Message
from legacy_adapter.models import State
from legacy_adapter.repairs.refused import decisions
from legacy_adapter.repairs.refused.rereading import NotTakenIn
from legacy_adapter.repairs.refused.since_refusal import Finding
from testbed.stack import INTAKE, KEY
from tests.legacy_adapter.intake.refused.samples import (
    BATCHES,
    DATASETS,
    batch,
    dataset,
    dispatch,
    kept,
    post_to,
)
from tests.support.driving import command, post, post_body
from tests.support.profiles import example
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

pytestmark = pytest.mark.django_db

ACTOR = audit.Actor("operator", "test")


def take_in():
    return decisions.take_in(kept().pk, ACTOR)


def assert_not_taken_in(cause):
    with pytest.raises(NotTakenIn, match=cause):
        take_in()
    assert (kept().state, kept().times, Message.objects.count()) == (State.WAITING, 1, 0)


def patients():
    return [row.reading["patno"] for row in Message.objects.order_by("id")]


def test_a_batch_is_taken_in_once_the_profile_knows_its_code(batches, use_profile):
    post_to(BATCHES, batch(dispatch("1"), dispatch("2", PROC_GB="04")))
    assert_not_taken_in("still refused. Dispatch 2 of 2")
    use_profile(example("envelope").replace('01 = "SEND"', '01 = "SEND", 04 = "SEND"'))
    take_in()
    assert (patients(), kept().state) == (["00000001", "00000002"], State.TAKEN_IN)
    assert AuditEntry.objects.get().links.count() == 2


def test_a_first_request_is_taken_in_once_there_is_a_route_for_it(use_profile):
    post_to("/api/his", batch(dispatch("1")))
    assert_not_taken_in("no route")
    use_profile(example("envelope").replace(BATCHES, "/api/his"))
    take_in()
    assert patients() == ["00000001"]


def test_taking_in_needs_no_key(datasets):
    post_to(DATASETS, dataset("wrong-key", "1"))
    take_in()
    assert Message.objects.get().reading["patNm"] == "김하늘"


def test_what_the_hospital_has_sent_again_is_not_stored_twice(batches):
    post_to(BATCHES, batch(dispatch("1")), key="wrong")
    post_to(BATCHES, batch(dispatch("1")))
    assert (take_in(), len(patients())) == ([Finding.ARRIVED], 1)


def test_a_cut_request_is_not_taken_in():
    post(memo="m" * 300_000)
    assert_not_taken_in("beginning")


def test_a_partly_erased_request_is_not_taken_in(batches):
    post_to(BATCHES, batch(dispatch("1"), dispatch("2")), key="wrong")
    command("erase_patient", "00000001")
    assert_not_taken_in("erasure")


def test_a_request_that_lost_a_value_with_its_key_is_not_taken_in(datasets):
    post_to(DATASETS, dataset("771", "771"))
    assert_not_taken_in("same as a key")


def test_a_request_whose_route_now_reads_a_header_that_was_not_kept_is_not_taken_in(
    batches, use_profile
):
    post_to(BATCHES, batch(dispatch("1")), key="wrong", **{"X-Trx": "1"})
    use_profile(example("envelope").replace('= "ORD_SEQ"', '= "header(x_trx)"'))
    assert_not_taken_in("X-Trx")


def test_a_request_of_another_method_is_not_taken_in(client):
    client.delete(INTAKE, "{}", headers={"Authorization": f"Bearer {KEY}"})
    assert_not_taken_in("only POST")


def test_a_request_that_is_only_ignored_is_not_taken_in(batches):
    post_to(BATCHES, batch(dispatch("1", PROC_GB="09")), key="wrong")
    assert_not_taken_in("ignores")


def test_a_dismissed_request_is_not_taken_in():
    post_body(b"{")
    assert decisions.dismiss([kept().pk], ACTOR) == [kept().pk]
    with pytest.raises(decisions.AlreadySettled):
        take_in()


@pytest.mark.django_db(transaction=True)
def test_of_two_clicks_at_once_one_takes_it_in(datasets):
    post_to(DATASETS, dataset("wrong-key", "1"))
    with uncommitted(take_in):
        second = on_another_connection(take_in)
        wait_until_blocked()
    assert isinstance(second.exception(), decisions.AlreadySettled)
    assert patients() == ["1"]

"""Several messages taken in at once, beside whatever else holds their subjects."""

import pytest
from django.db import connection, transaction

from inbox import intake, ledger
from inbox.errors import DATABASE_AWAY
from inbox.intake import Offer
from inbox.models import Message
from inbox.topics import Envelope
from tests.support.driving import work
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

racing = pytest.mark.django_db(transaction=True)


def offers(*names, keyed=False):
    """`a1` is a message of the subject a."""
    return [Offer(Envelope("toy", x[0], x.encode(), {}), x if keyed else "") for x in names]


def test_only_a_subjects_first_open_message_is_current(feed):
    feed.add("a", "a0")
    receipts = intake.accept_all(offers("b1", "a1", "b2", "c1", "a2"))
    payloads = [Message.objects.get(id=each.id).payload for each in receipts]
    current = Message.objects.current().order_by("id").values_list("payload", flat=True)
    assert (payloads, list(current)) == ([b"b1", b"a1", b"b2", b"c1", b"a2"], [b"a0", b"b1", b"c1"])
    work("toy")
    assert [each for each in feed.applied if each[0] == "a"] == ["a0", "a1", "a2"]


@pytest.mark.parametrize("readings", [(None, None), (None, {"a": "홍"}), ({}, {"a": None})])
def test_each_message_is_stored_as_it_was_given(feed, readings):
    payloads = (b"", bytes(range(256)))
    given = [
        Envelope("toy", 'a,"\\{', payload, {"n": "1"}, "NULL", "", reading=reading)
        for payload, reading in zip(payloads, readings, strict=True)
    ]
    intake.accept_all([*map(Offer, given)])
    columns = ("subject", "payload", "reading", "reference", "owner_key", "sender_key")
    assert list(Message.objects.order_by("id").values_list(*columns)) == [
        tuple(getattr(envelope, name) for name in columns) for envelope in given
    ]


@racing
def test_an_insert_that_times_out_counts_as_the_database_being_away(feed):
    with uncommitted(lambda: connection.cursor().execute("LOCK inbox_message IN SHARE MODE")):
        outcome = on_another_connection(_accept_impatiently)
        assert isinstance(outcome.exception(), DATABASE_AWAY)


def _accept_impatiently():
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL lock_timeout = 1")
        intake.accept_all(offers("a1", "b1"))


def test_known_keys_get_their_first_receipts_and_the_others_are_stored(feed):
    [first] = intake.accept_all(offers("a1", keyed=True))
    before, again, after = intake.accept_all(offers("b1", "a1", "c1", keyed=True))
    assert (again, [each.is_repeat for each in (before, again, after)]) == (
        first,
        [False, True, False],
    )
    assert Message.objects.count() == 3


@racing
def test_a_retry_that_overtakes_its_batchs_commit_stores_nothing(feed):
    batch = offers("a1", "b1", keyed=True)
    with uncommitted(lambda: intake.accept_all(batch)) as receipts:
        retry = on_another_connection(lambda: intake.accept_all(batch))
        wait_until_blocked()
    assert (retry.result(), Message.objects.count()) == (receipts, 2)


@racing
def test_a_batch_waits_behind_an_uncommitted_message_of_one_of_its_subjects(feed):
    with uncommitted(lambda: ledger.add(offers("b0")[0].envelope)):
        batch = on_another_connection(lambda: intake.accept_all(offers("a1", "b1")))
        wait_until_blocked()
    batch.result()
    assert {bytes(row.payload) for row in Message.objects.current()} == {b"a1", b"b0"}


@racing
def test_batches_take_turns_so_that_postgresql_has_room_for_their_locks(feed):
    with uncommitted(lambda: intake.accept_all(offers("a1", "b1"))):
        other = on_another_connection(lambda: intake.accept_all(offers("c1", "d1")))
        wait_until_blocked()
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid "
                "WHERE locktype = 'advisory' AND granted AND datname = current_database()"
            )
            assert cursor.fetchone() == (3,)
    assert len(other.result()) == 2

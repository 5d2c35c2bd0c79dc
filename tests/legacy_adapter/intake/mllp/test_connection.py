"""What the listener stores, and what it answers when it cannot."""

import logging

import pytest
from django.db import OperationalError, connection

from inbox import intake
from inbox.models import Message
from testbed.mllp import code_of, framed, order
from testbed.stack import KEY
from tests.legacy_adapter.intake.mllp.test_server import msa
from tests.support.driving import PATIENT
from tests.support.profiles import example

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("legacy_adapter.intake.mllp.connection.RETRY_SECONDS", 0.01)


def stored():
    return [each.reading["srvyDrawupNo"] for each in Message.objects.order_by("id")]


@pytest.fixture
def database_away(monkeypatch):
    """The database is away for one try."""
    accept_all, tries = intake.accept_all, []

    def failing(*arguments):
        tries.append(1)
        if len(tries) == 1:
            raise OperationalError("connection refused")
        return accept_all(*arguments)

    monkeypatch.setattr(intake, "accept_all", failing)


def test_orders_are_stored_by_the_time_of_their_ack(line):
    assert msa(line.send(order("M1", "S-1", "S-2"))) == ["AA", "M1"]
    assert stored() == ["S-1", "S-2"]


def test_one_bad_order_keeps_out_its_whole_message(line):
    answer = msa(line.send(order("M1", "S-1", "")))
    assert answer == ["AE", "M1", "Dispatch 2 of 2: ORC-2.1 is required, and is missing or blank."]
    assert stored() == []


def test_a_retry_with_a_new_time_is_stored_once(listening):
    message = order("M1", "S-1", "S-2")
    for each in (message, message.replace(b"20270301101500", b"20270301101530")):
        assert code_of(listening.line().send(each)) == "AA"
    assert stored() == ["S-1", "S-2"]


def test_another_senders_control_id_is_no_retry(line):
    line.send(order("M1", "S-1"))
    line.send(order("M1", "S-1").replace(b"|EMR|", b"|LAB|"))
    assert stored() == ["S-1", "S-1"]


def test_a_key_admits_a_sender_and_is_not_stored(listening, configure, use_profile):
    configure(INTAKE_ALLOWED_NETWORKS=[])
    use_profile(example("hl7").replace("[intake]", '[intake]\nkey = { field = "MSH-8" }'))
    assert code_of(listening.line().send(order("M1", "S-1"))) == "AR"
    keyed = order("M2", "S-2").replace(b"||ORM", f"|{KEY}|ORM".encode())
    assert code_of(listening.line().send(keyed)) == "AA"
    assert b"|***|ORM" in bytes(Message.objects.get().payload)


def test_while_the_database_is_away_the_sender_is_asked_again(line, database_away):
    assert [code_of(line.send(order("M1", "S-1"))) for _ in range(2)] == ["AR", "AA"]
    assert stored() == ["S-1"]


def test_a_message_that_wants_no_ack_waits_for_the_database(line, database_away):
    line.socket.sendall(framed(order("M1", "S-1").replace(b"2.5.1", b"2.5.1|||NE|NE")))
    assert msa(line.send(order("M2", "S-2"))) == ["AA", "M2"]
    assert stored() == ["S-1", "S-2"]


def test_a_database_connection_that_was_cut_is_replaced(line):
    line.send(order("M1", "S-1"))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert code_of(line.send(order("M2", "S-2"))) == "AA"


def test_nothing_of_a_patient_is_logged(line, database_away, caplog):
    caplog.set_level(logging.DEBUG)
    message = order("M1", "S-1").replace("길동".encode(), "길동\\Q\\\\Xzz\\\\".encode())
    codes = [code_of(line.send(each)) for each in (message, message, message + b"\xff")]
    assert codes == ["AR", "AA", "AE"]
    assert caplog.text
    assert not any(secret in caplog.text for secret in ("길동", PATIENT, "0000-1234"))

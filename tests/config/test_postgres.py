"""A server's connections, when the database is read-only or ends them."""

import os

import psycopg
import pytest
from django.db import close_old_connections, connection

from config.postgres.base import DatabaseWrapper
from inbox import ledger, worker
from inbox.background import diagnosis
from inbox.models import Message, Status
from testbed.waiting import eventually
from tests.support.driving import post, send

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def server(transactional_db, monkeypatch, configure):
    """A second connection, while Django's own is that of a web or a worker."""
    configure(DATABASE_TIMEOUT_SECONDS=60)
    monkeypatch.setattr(DatabaseWrapper, "has_time_limits", True)
    connection.close()
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        yield server
        set_read_only(server, "off")
    connection.close()


def set_read_only(server, value):
    """For the connections that are made from now on."""
    name = connection.settings_dict["NAME"]
    server.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")


def test_a_read_only_database_is_an_outage_that_can_be_read(server):
    set_read_only(server, "on")
    assert Message.objects.count() == 0
    with pytest.raises(Exception, match="read-only") as raised:
        ledger.claim("registration")
    assert diagnosis.as_failure(raised.value).cause == "The database is away"
    assert post().status_code == 503


def test_a_read_only_connection_is_replaced_before_anything_fails_on_it(server):
    set_read_only(server, "on")
    Message.objects.count()
    set_read_only(server, "off")
    close_old_connections()  # as before each request and each task
    assert post().status_code == 200


def test_a_message_in_hand_uses_no_attempt_when_its_connection_turns_read_only(server, hospital):
    message = send()
    claim = ledger.claim("registration")
    connection.cursor().execute("SET default_transaction_read_only = on")
    worker.attempt(claim)
    row = Message.objects.get(id=message)
    assert (row.status, row.attempts) == (Status.RECEIVED, 0)


def test_a_connection_that_was_ended_just_after_it_answered_is_replaced(server, monkeypatch):
    monkeypatch.setattr("config.postgres.base.FRESH_SECONDS", 600)
    send()
    pid = connection.connection.info.backend_pid
    server.execute("SELECT pg_terminate_backend(%s)", [pid])
    eventually(
        lambda: not server.execute("SELECT FROM pg_stat_activity WHERE pid = %s", [pid]).rowcount
    )
    close_old_connections()
    assert post().status_code == 200

"""Nothing is acknowledged or sent on the strength of a commit that only the primary has."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from urllib.parse import urlsplit

import psycopg
import pytest
from django.db import OperationalError, connection
from django.test import Client

from config.postgres.base import DatabaseWrapper
from inbox import intake, ledger, storage, worker
from inbox.models import Message
from inbox.storage import Storage
from inbox.topics import Envelope
from simulator.patients import hidden_fields
from survey.models import Draft, Response
from survey.notices import holds, scheduling
from testbed.stack import INTAKE
from testbed.waiting import eventually
from tests.support.driving import AUTHORIZED, MESSAGE, notify, send, work
from tests.support.patient import ANSWERS

pytestmark = pytest.mark.django_db(transaction=True)

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
WRITE = "SELECT pg_logical_emit_message(true, 'test', '')"


def connect():
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def name_standby(server, name):
    server.execute(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
    server.execute("SELECT pg_reload_conf()")


@contextmanager
def without_standby():
    """Commits wait for a standby that never comes."""
    with connect() as server, connect() as writer, ThreadPoolExecutor() as pool:
        name_standby(server, "absent")
        try:

            def commits_wait():
                write = pool.submit(writer.execute, WRITE)
                eventually(lambda: write.done() or server.execute(f"SELECT {WAITING}").rowcount)
                return server.execute(f"SELECT pg_cancel_backend(pid) {WAITING}").rowcount

            eventually(commits_wait)
            yield server
        finally:
            name_standby(server, "")
            eventually(lambda: not server.execute(f"SELECT {WAITING}").rowcount)


@contextmanager
def cancelling_waits():
    """Each commit ends on the primary alone, as when an administrator cancels its wait."""
    over = Event()
    with without_standby() as server, ThreadPoolExecutor() as pool:

        def cancel():
            while not over.wait(0.1):
                server.execute(f"SELECT pg_cancel_backend(pid) {WAITING}")

        pool.submit(cancel)
        try:
            yield
        finally:
            over.set()


@pytest.fixture
def time_limits(monkeypatch, configure):
    configure(DATABASE_TIMEOUT_SECONDS=1)
    monkeypatch.setattr(DatabaseWrapper, "has_time_limits", True)
    connection.close()
    yield
    connection.close()


def post_under_a_key():
    headers = AUTHORIZED | {"Idempotency-Key": "the same"}
    return Client().post(INTAKE, MESSAGE, "application/json", headers=headers).status_code


@pytest.mark.parametrize("is_queued", [True, False])
def test_neither_a_cancelled_commit_nor_its_retry_is_acknowledged(simulator, configure, is_queued):
    send(srvyDrawupNo="EARLIER")
    work()
    configure(INBOX_ENABLED=is_queued)
    before = Message.objects.count()
    with cancelling_waits():
        assert post_under_a_key() == 503
        stored = Message.objects.count()
        assert stored > before
        assert post_under_a_key() == 503
    assert post_under_a_key() == 200
    assert Message.objects.count() == stored


def test_a_repeated_batch_and_a_files_known_rows_wait_too(feed):
    offers = [intake.Offer(Envelope("toy", key, b"", {}, "", ""), key) for key in "ab"]
    intake.accept_all(offers)
    with cancelling_waits():
        with pytest.raises(OperationalError, match="standby"):
            intake.accept_all(offers)
        with pytest.raises(OperationalError, match="standby"):
            intake.known_keys("toy", "ab")


def test_after_a_time_out_the_commit_stays_unseen_until_it_is_confirmed(simulator, time_limits):
    eventually(lambda: storage.state() == Storage.OK)
    with without_standby():
        assert post_under_a_key() == 503
        connection.close()
        assert post_under_a_key() == 503
        connection.close()
        assert not Message.objects.exists()
    eventually(lambda: post_under_a_key() == 200)
    assert Message.objects.count() == 1


def test_a_primary_without_a_standby_counts_as_away(time_limits):
    eventually(lambda: storage.state() == Storage.OK)
    with without_standby():
        assert storage.state() == Storage.AWAY


def test_no_notice_goes_out_unless_the_standby_knows_that_it_was_tried(simulator):
    send()
    work()
    scheduling.queue_due_notices()
    claim = ledger.claim(holds.TOPIC)
    with cancelling_waits():
        worker.attempt(claim)
    assert simulator.alimtalk.messages == []


@pytest.mark.parametrize(("button", "kept_in"), [({}, Response), ({"autosave": "1"}, Draft)])
def test_a_patient_who_tries_again_is_not_told_that_all_is_stored(simulator, button, kept_in):
    send(srvyNo="SV1")
    notify()
    link, phone = urlsplit(simulator.alimtalk.messages[0]["url"]).path, Client()
    fields = hidden_fields(phone.get(link)) | ANSWERS | button
    with cancelling_waits():
        assert phone.post(link, fields, follow=True).status_code == 503
        assert kept_in.objects.exists()
        assert phone.post(link, fields, follow=True).status_code == 503
    assert phone.post(link, fields, follow=True).status_code == 200

import pytest
from django.core.management import CommandError

from inbox import worker
from inbox.crypto import cipher
from inbox.keys import keyring, rotation
from inbox.models import Heartbeat, KeyInUse, Message
from inbox.sweep import sweep
from survey.models import Recipient, hashes
from tests.support.driving import NAME, PATIENT, age, codes, command, notify, post, send, work

NEW_KEY = "a new key, of at least 32 characters"


@pytest.fixture
def restart_with(configure):
    def restart(*encryption_keys):
        configure(ENCRYPTION_KEYS=list(encryption_keys))
        keyring.hash_key.cache_clear()

    yield restart
    keyring.hash_key.cache_clear()


@pytest.fixture
def old_key(settings):
    return settings.ENV.ENCRYPTION_KEYS[0]


def test_rotation_changes_no_hash_and_frees_the_old_key(
    hospital, old_key, restart_with, monkeypatch
):
    monkeypatch.setattr(rotation, "BATCH", 2)
    send()
    notify()
    send(msgType="CANCEL")
    patient_key = hashes.patient(PATIENT)

    restart_with(NEW_KEY, old_key)
    payloads = rotation.Column("inbox_message", "payload", "id")
    assert next(payloads.reseal()) == 2  # and it is interrupted here
    assert payloads.count_outdated() == 2
    command("reencrypt")
    restart_with(NEW_KEY)
    work()
    assert (hashes.patient(PATIENT), Recipient.objects.get().name) == (patient_key, NAME)
    assert codes(hospital) == ["REGISTERED", "CANCELLED"]
    assert "Re-encrypted 0" in command("reencrypt")


def test_rotation_does_not_write_back_what_a_purge_wiped(
    hospital, old_key, restart_with, monkeypatch
):
    send()
    work()
    restart_with(NEW_KEY, old_key)
    seal = cipher.seal

    def seal_after_a_purge(plain):
        Message.objects.update(payload=None)
        return seal(plain)

    monkeypatch.setattr(cipher, "seal", seal_after_a_purge)
    assert sum(rotation.Column("inbox_message", "payload", "id").reseal()) == 2
    assert not Message.objects.exclude(payload=None).exists()


@pytest.mark.parametrize("dropped", ["old", "new"])
def test_a_key_that_is_still_needed_cannot_be_dropped(hospital, old_key, restart_with, dropped):
    restart_with(NEW_KEY, old_key)
    send()
    restart_with(NEW_KEY if dropped == "old" else old_key)
    with pytest.raises(cipher.MissingKey, match="ENCRYPTION_KEYS lacks a key"):
        worker.drain("registration")
    assert post().status_code == 503
    assert list(Message.objects.values_list("status", "attempts")) == [("RECEIVED", 0)]


def test_a_worker_that_lacks_a_newer_key_uses_no_attempt(hospital, old_key, configure):
    keyring.hash_key()
    configure(ENCRYPTION_KEYS=[NEW_KEY, old_key])
    send()
    configure(ENCRYPTION_KEYS=[old_key])
    work()
    assert list(Message.objects.values_list("status", "attempts", "cause")) == [
        ("RECEIVED", 0, "An encryption key is missing")
    ]


def test_the_old_key_is_not_freed_while_a_running_stack_still_uses_it(db, old_key, restart_with):
    sweep()
    age(Heartbeat.objects.all(), "at", seconds=-60)  # as if it swept on during the command
    restart_with(NEW_KEY, old_key)
    with pytest.raises(CommandError, match="still writing with an old key"):
        command("reencrypt")
    assert KeyInUse.objects.count() == 2

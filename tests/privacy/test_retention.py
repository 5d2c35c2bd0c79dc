from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError
from django.utils import timezone

from inbox import ledger, retention
from inbox.models import Attempt, AuditEntry, IdempotencyKey, Message, Pause
from survey import keys
from survey.models import Assignment, GuestAccount, Notice, Recipient, Response, Task
from tests.driving import (
    NAME,
    PATIENT,
    age,
    command,
    notify,
    post_body,
    send,
    work,
    work_to_the_end,
)


def grow_old(days):
    age(Message.objects.all(), "received_at", "finished_at", days=days)


def states():
    return {row.id: (row.status, row.payload is not None) for row in Message.objects.all()}


def test_settled_rows_are_wiped_after_7_days_and_removed_after_90(simulator, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    done = send(srvyDrawupNo="done")
    dead, dismissed = (send(srvyDrawupNo=number, formCd="NOPE") for number in ("dead", "gone"))
    work_to_the_end()
    ledger.dismiss(keys.subject("gone"), dismissed, "A test", timezone.now())
    Pause.objects.create(topic="results")
    send(srvyDrawupNo="undelivered")
    work()
    send(srvyDrawupNo="open")
    Attempt.objects.update(quoted=NAME)
    before = states()
    kept = {id: state for id, state in before.items() if state[0] == "RECEIVED" or id == dead}
    assert len(kept) == 3

    grow_old(6)
    command("inbox_purge")
    grow_old(2)
    assert "6 payloads wiped" in command("inbox_purge", "--dry-run")
    assert states() == before
    command("inbox_purge")
    assert states() == {id: (status, id in kept) for id, (status, _) in before.items()}
    assert Attempt.objects.get(message=done).quoted is None
    grow_old(83)
    command("inbox_purge")
    assert states() == kept


def test_the_commands_own_age_overrides_the_setting(simulator):
    send()
    work()
    assert "2 messages removed" in command("inbox_purge", "--older-than-days", 0)
    with pytest.raises(CommandError, match="0 or more"):
        command("inbox_purge", "--older-than-days", -1)


def test_a_dead_row_stays_superseded_after_its_successor_is_removed(simulator):
    dead = send(formCd="NOPE")
    work_to_the_end()
    send()
    work()
    command("inbox_purge", "--older-than-days", 0)
    assert Message.objects.superseded().get().id == dead


def test_contacts_go_90_days_after_the_patients_last_survey_ends(simulator):
    send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2")
    work()
    for number, named in (("S-1", 2), ("S-2", 0)):
        age(Task.objects.filter(assignment__subject=keys.subject(number)), "expires_at", days=105)
        command("inbox_purge")
        assert Recipient.objects.exclude(name=None, phone=None).count() == named
    assert GuestAccount.objects.get().patient_number is None
    send()
    work()
    assert GuestAccount.objects.get().patient_number == PATIENT


@pytest.fixture
def answered(simulator, client):
    send(formCd="QOL02")
    notify()
    client.post(urlsplit(simulator.alimtalk.messages[0]["url"]).path, {"q0": "1"})
    work()


def test_answers_and_the_audit_log_have_retentions_of_their_own(answered):
    for days, answers_kept, entries in ((364, 1, 1), (2, 0, 2), (365, 0, 3), (365, 0, 2)):
        age(Response.objects.all(), "submitted_at", days=days)
        age(AuditEntry.objects.all(), "at", days=days)
        command("inbox_purge")
        assert Response.objects.exclude(content=None).count() == answers_kept
        assert AuditEntry.objects.count() == entries


def test_erasing_a_patient_leaves_nothing_of_them_and_all_of_the_others(answered):
    never_registered = f'{{"srvyDrawupNo": "S-2", "patno": "{PATIENT}", "formCd": "NOPE"}}'
    dead = post_body(never_registered, **{"Idempotency-Key": "k"}).json()["id"]
    send(srvyDrawupNo="S-3", patno="other")
    with pytest.raises(CommandError, match=f"open 1 row.*#{dead}"):
        command("erase_patient", PATIENT)
    work_to_the_end()

    before = Message.objects.count()
    assert f"#{dead}" in command("erase_patient", PATIENT, "--dry-run")
    assert (Message.objects.count(), AuditEntry.objects.get().action) == (before, "preview erasure")
    command("erase_patient", PATIENT)
    assert {row.reference["number"] for row in Message.objects.all()} == {"S-3"}
    assert Assignment.objects.get().recipient.account == GuestAccount.objects.get()
    assert [each.objects.count() for each in (Notice, Response, IdempotencyKey)] == [0, 0, 0]
    assert Recipient.objects.count() == 1
    assert AuditEntry.objects.get(action="erase patient").detail.startswith(
        "2 inbox messages, 4 outbox entries, 1 surveys"
    )
    with pytest.raises(CommandError, match="Nothing is stored"):
        command("erase_patient", PATIENT)

import pytest
from django.core.management import CommandError

from inbox.models import AuditEntry, AuditLink, IdempotencyKey, Message
from survey.models import Assignment, GuestAccount, Notice, Recipient, Response, hashes
from tests.support.driving import PATIENT, command, post_body, send, work_to_the_end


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


def test_the_audit_log_no_longer_leads_to_her_surveys(answered, operator):
    send(srvyDrawupNo="S-2", patno="other")
    send(srvyDrawupNo="S-2")  # hers, about another's survey
    work_to_the_end()
    operator.post("/admin/search/", {"term": PATIENT})
    assert AuditLink.objects.count() == 2
    command("erase_patient", PATIENT)
    assert AuditLink.objects.get().subject == hashes.subject("S-2")

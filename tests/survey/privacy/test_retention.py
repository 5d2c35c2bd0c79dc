from inbox.models import AuditEntry
from survey.models import GuestAccount, Notice, Recipient, Response, Task, hashes
from tests.support.driving import PATIENT, age, command, notify, send, work


def test_contacts_go_90_days_after_the_patients_last_survey_ends(simulator):
    send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2")
    work()
    for number, named in (("S-1", 2), ("S-2", 0)):
        age(Task.objects.filter(assignment__subject=hashes.subject(number)), "expires_at", days=105)
        command("inbox_purge")
        assert Recipient.objects.exclude(name=None, phone=None).count() == named
    assert GuestAccount.objects.get().patient_number is None
    send()
    work()
    assert GuestAccount.objects.get().patient_number == PATIENT


def test_answers_and_the_audit_log_have_retentions_of_their_own(answered, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    for days, answers_kept, entries in ((364, 1, 1), (2, 0, 2), (365, 0, 3), (365, 0, 2)):
        age(Response.objects.all(), "submitted_at", days=days)
        age(AuditEntry.objects.all(), "at", days=days)
        command("inbox_purge")
        assert Response.objects.exclude(content=None).count() == answers_kept
        assert AuditEntry.objects.count() == entries


def test_a_notices_number_goes_too_even_after_the_survey_lost_its_own(simulator):
    send(patNm="")
    notify()
    send(mblNo="unknown", patNm="")
    work()
    command("inbox_purge")
    assert Notice.objects.get().phone == "+821000001234"
    age(Task.objects.all(), "expires_at", days=105)
    command("inbox_purge")
    assert Notice.objects.get().phone is None

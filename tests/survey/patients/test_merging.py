import csv

import pytest

from inbox import ledger, retention, worker
from inbox.models import AuditEntry, Message
from survey.models import Alias, Assignment, FollowUp, GuestAccount
from survey.patients import declines
from tests.support.driving import (
    PATIENT,
    age,
    command,
    notify,
    send,
    skip_waits,
    timeline,
    work,
    work_to_the_end,
)
from tests.support.lives import (
    BORN,
    NEW,
    OLD,
    OTHER_NUMBER,
    heard,
    only_account,
    sent,
    survey,
    tell,
)
from tests.support.patient import URGENT, Page, decline


def merge():
    """Her first number goes, and the other survives."""
    tell("MERGE", OTHER_NUMBER, priorPatno=PATIENT)


@pytest.fixture
def two_records(marked):
    send(srvyDrawupNo="S-2", patno=OTHER_NUMBER)
    notify()
    return marked


def test_their_surveys_answers_and_follow_ups_become_one_patients(two_records, tmp_path):
    Page(two_records).send(**URGENT)
    merge()
    work()
    assert only_account().patient_number == OTHER_NUMBER
    assert FollowUp.objects.get().assignment.recipient.account == only_account()
    command("export_responses", "PAIN01", tmp_path / "out.csv", "--reason", "A test")
    rows = list(csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig")))
    assert (len(rows), len({row["pseudonym"] for row in rows})) == (2, 1)


@pytest.mark.parametrize("number", [PATIENT, OTHER_NUMBER])
def test_either_number_finds_her(two_records, number, hospital, operator):
    merge()
    for each in ("S-1", "S-2"):
        send(srvyDrawupNo=each, patno=number, msgType="CANCEL")
        assert heard(hospital, each)[-1] == ("CANCELLED", "")
    send(srvyDrawupNo="S-3", patno=number)
    work()
    found = operator.post("/admin/search/", {"term": number}, follow=True).text
    assert all(timeline(each) in found for each in ("S-1", "S-2", "S-3"))
    assert "another patient" not in found + operator.get(timeline()).text
    assert "3 surveys" in command("erase_patient", number)
    assert not any(each.objects.exists() for each in (Assignment, Alias, GuestAccount, Message))


def test_a_cancel_that_is_handled_before_its_merge_waits_and_loses_no_attempt(link, hospital):
    merge()
    cancel = send(patno=OTHER_NUMBER, msgType="CANCEL")
    of_the_merge = ledger.claim("registration")
    work("registration")
    assert Message.objects.values_list("status", "attempts").get(id=cancel) == ("RECEIVED", 0)
    worker.attempt(of_the_merge)
    skip_waits()
    assert heard(hospital)[-1] == ("CANCELLED", "")


def test_the_newer_details_of_either_record_count(link, simulator):
    send(srvyDrawupNo="S-2", patno=OTHER_NUMBER, mblNo=NEW)
    tell("UPDATE", birthDt=BORN)
    merge()
    assert sent(simulator) == [("S-1", OLD), ("S-1", NEW), ("S-2", NEW)]
    assert only_account().birth_date == "1948-05-23"


@pytest.mark.parametrize("is_by_staff", [True, False])
@pytest.mark.parametrize("scope", declines.Scope)
def test_her_declines_come_along_and_can_be_lifted(two_records, clinician, scope, is_by_staff):
    address, name = f"/admin/declines/{survey().pk}/", scope.name.lower()
    if is_by_staff:
        clinician.post(address, {"choice": f"decline_{name}", "reason": "She phoned"})
    else:
        decline(two_records, f"decline_{name}")
    merge()
    work()
    assert declines.find_survey_refusals(survey()).declined == [scope]
    assert bool(declines.find_survey_refusals(survey("S-2")).declined) == (
        scope == declines.Scope.ALL
    )
    clinician.post(address, {"choice": f"lift_{name}", "reason": "She came in"})
    assert declines.find_survey_refusals(survey()).declined == []


def test_after_her_erasure_a_decline_still_holds_under_both_numbers(two_records, hospital):
    decline(two_records, "decline_all")
    merge()
    work()
    command("erase_patient", OTHER_NUMBER)
    assert Alias.objects.get().number is None
    send(srvyDrawupNo="S-3")
    assert "declined" in heard(hospital, "S-3")[0][1]


def test_a_merge_can_be_repeated_and_turned_round(two_records):
    merge()
    merge()
    tell("MERGE", PATIENT, priorPatno=OTHER_NUMBER)
    work_to_the_end()
    assert (only_account().patient_number, Alias.objects.get().number) == (PATIENT, OTHER_NUMBER)
    assert only_account().recipients.count() == 2


def test_retention_forgets_the_merge_of_strangers_and_wipes_a_prior_number(two_records, configure):
    merge()
    tell("MERGE", "1", priorPatno="2")
    for number in ("S-1", "S-2"):
        send(srvyDrawupNo=number, msgType="CANCEL")
    work()
    age(Alias.objects.all(), "stranger_since", days=91)
    configure(RETENTION_CONTACT_DAYS=0)
    retention.purge()
    assert [(each.patient_key, each.number) for each in Alias.objects.all()] == [
        (only_account().patient_key, None)
    ]


def test_an_operator_merges_after_seeing_the_other_patient(link, operator, clinician):
    tell("UPDATE", birthDt=BORN)
    send(srvyDrawupNo="S-2", patno=OTHER_NUMBER, patNm="김영희", birthDt="19500101")
    work()
    address = f"/admin/patients/{survey().recipient.account_id}/merge/"
    typed = {"patno": OTHER_NUMBER, "reason": "Two charts"}
    assert clinician.post(address, typed).status_code == 403
    assert "her own number" in operator.post(address, typed | {"patno": PATIENT}).text
    shown = operator.post(address, typed)
    assert all(words in shown.text for words in ("김•••", "birth dates differ"))
    assert GuestAccount.objects.count() == 2

    done = operator.post(
        address, typed | {"shown": shown.context["form"]["shown"].value()}, follow=True
    )
    assert "Prior numbers" in done.text
    assert (
        AuditEntry.objects.get(action="merge patients").links.count()
        == only_account().recipients.count()
        == 2
    )

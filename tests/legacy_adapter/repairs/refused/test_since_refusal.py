"""A refused request whose surveys have come another way meanwhile."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connection, transaction

from inbox import retention
from inbox.access.audit import Actor
from inbox.models import AuditEntry, Message
from legacy_adapter.models import RefusedRequest, State
from legacy_adapter.repairs.refused import decisions, rereading, since_refusal
from legacy_adapter.repairs.refused.since_refusal import Finding
from survey.models import Task, hashes
from survey.patients import declines
from tests.legacy_adapter.intake.refused.samples import (
    BATCHES,
    alerts,
    batch,
    dispatch,
    kept,
    post_to,
    with_a_wrong_key,
)
from tests.support.driving import MESSAGE, PATIENT, command, notify, post, send, work
from tests.support.lives import NEW, OTHER_NUMBER, THIRD, sent, survey, tell

OTHER_PHONE = "010-0000-5678"
MARCH, JUNE = {"sendDtm": "2090-03-01 09:00"}, {"sendDtm": "2090-06-01 09:00"}
TAKE_IN = "/admin/refused/take-in/"


@pytest.fixture(autouse=True)
def _no_limits(simulator, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=0, INBOX_SWEEP_SECONDS=6000)


@pytest.fixture
def import_it(tmp_path):
    def run():
        (tmp_path / "a.csv").write_text(f"{','.join(MESSAGE)}\n{','.join(MESSAGE.values())}\n")
        command("import_dispatches", tmp_path / "a.csv")

    return run


def forecast_and_take_in():
    """The only dispatch's finding, which must be the same before and after."""
    row = kept()
    [finding] = since_refusal.judge(row, rereading.values_in(rereading.read_again(row)))
    assert decisions.take_in(row.pk, Actor("staff", "desk")) == [finding]
    notify()
    return finding


def take_in_all(operator):
    """The confirmation, and the page after it."""
    chosen = {"id": list(RefusedRequest.objects.values_list("pk", flat=True))}
    pages = operator.get(TAKE_IN, chosen).text, operator.post(TAKE_IN, chosen, follow=True).text
    notify()
    return pages


@pytest.mark.parametrize(("is_queued", "is_worked"), [(True, True), (True, False), (False, True)])
def test_an_imported_survey_is_skipped_and_the_page_says_so(
    operator, simulator, import_it, configure, is_queued, is_worked
):
    configure(INBOX_ENABLED=is_queued)
    with_a_wrong_key()
    import_it()
    if is_worked:
        notify()
    assert all("Skipped: it has been imported" in page for page in take_in_all(operator))
    assert (len(simulator.alimtalk.messages), kept().state) == (1, State.SUPERSEDED)


def test_of_a_batch_only_what_is_missing_is_stored(operator, batches):
    post_to(BATCHES, batch(dispatch("1"), dispatch("2")), key="wrong")
    post_to(BATCHES, batch(dispatch("1")).replace(b"T-1", b"T-2"))
    page = operator.post(TAKE_IN, {"id": kept().pk}, follow=True).text
    assert ("with 1 new message" in page, "1 dispatch. Skipped" in page) == (True, True)
    assert sorted(row.reading["patno"] for row in Message.objects.all()) == ["00000001", "00000002"]


@pytest.mark.parametrize("is_registered", [True, False])
def test_an_old_send_reopens_nothing_that_was_cancelled_since(simulator, is_registered):
    if is_registered:
        send(sendYn="N")
    with_a_wrong_key()
    send(msgType="CANCEL")
    work()
    assert forecast_and_take_in().is_skipped
    assert (simulator.alimtalk.messages, Task.objects.filter(status="OPEN").count()) == ([], 0)


def test_a_cancel_is_still_taken_in_after_its_survey_was_imported(import_it):
    with_a_wrong_key(msgType="CANCEL")
    import_it()
    decisions.supersede_what_has_arrived()
    assert forecast_and_take_in() is Finding.UNDOES
    assert Task.objects.get().status == Task.Status.CANCELLED


@pytest.mark.parametrize(
    ("refused", "stored"),
    [
        ([{"msgId": "1"}, {"msgId": "2"}], 1),
        ([{}, {"mblNo": OTHER_PHONE}], 2),
        ([{"msgId": "1"}, {"msgType": "CANCEL"}, {"msgId": "2"}], 3),
    ],
    ids=["a retry", "a new number", "reopened"],
)
def test_refused_requests_supersede_each_other_only_as_retries(operator, refused, stored):
    for fields in refused:
        with_a_wrong_key(**fields)
    take_in_all(operator)
    assert Message.objects.filter(box="inbox").count() == stored
    assert Task.objects.get().status == Task.Status.OPEN


def test_a_resend_is_named_as_one(operator, simulator):
    send()
    notify()
    with_a_wrong_key()
    assert "a notice is scheduled, even if" in take_in_all(operator)[0]
    assert len(simulator.alimtalk.messages) == 2


@pytest.mark.parametrize("lacking", ["formCd", "patno"])
def test_the_banner_and_the_alert_end_once_the_survey_is_registered(operator, import_it, lacking):
    def is_announced():
        decisions.supersede_what_has_arrived()
        return "was refused" in operator.get("/admin/").text, bool(alerts())

    post(**{lacking: ""})
    assert is_announced() == (True, True)
    import_it()
    work()
    assert is_announced() == (False, False)
    assert AuditEntry.objects.filter(action="supersede refused request").count() == 1
    assert "is skipped: all that it holds" in take_in_all(operator)[0]


@pytest.mark.parametrize(
    ("refused", "later"),
    [
        ({"formCd": ""}, {"patno": "another"}),
        ({"formCd": ""}, {"mblNo": OTHER_PHONE}),
        ({"formCd": ""}, {"mblNo": ""}),
        ({"formCd": "", "msgType": "CANCEL"}, {}),
        ({"msgType": "DELETE"}, {}),
        ({"srvyDrawupNo": ""}, {}),
        ({"srvyDrawupNo": "\ud800", "patno": "\0"}, {}),
    ],
)
def test_a_request_that_may_still_hold_news_goes_on_waiting(refused, later):
    post(**refused)
    send(**later)
    work()
    decisions.supersede_what_has_arrived()
    assert kept().state == State.WAITING


def test_a_resend_of_a_survey_that_was_registered_before_goes_on_waiting():
    send()
    work()
    post(formCd="")
    decisions.supersede_what_has_arrived()
    assert kept().state == State.WAITING


@pytest.mark.parametrize(
    ("first", "refused", "later", "finding"),
    [
        (MARCH, JUNE, {"patNm": "Corrected"}, Finding.OTHER_TIME),
        (MARCH, {"sendDtm": "2020-01-01"}, {}, Finding.OTHER_TIME),
        (MARCH, {"sendDtm": "9999-12-31"}, {}, Finding.OTHER_TIME),
        (MARCH, {"sendDtm": "soon"}, {"sendDtm": "00000000"}, Finding.OTHER_TIME),
        (None, JUNE, {}, Finding.OTHER_TIME),
        ({}, {"patNm": "Corrected"}, {"patNm": ""}, Finding.OTHER_NAME),
        (None, {}, {"patNm": ""}, Finding.OTHER_NAME),
        ({}, {"mblNo": OTHER_PHONE}, {"mblNo": ""}, Finding.OTHER_NUMBER),
    ],
)
def test_a_later_blank_does_not_stand_for_a_refused_value(first, refused, later, finding):
    if first is not None:
        send(**first)
        work()
    with_a_wrong_key(**refused)
    send(msgId="later", **later)
    for _ in ("queued", "registered"):
        decisions.supersede_what_has_arrived()
        work()
    assert forecast_and_take_in() is finding
    assert kept().state == State.WAITING


@pytest.mark.parametrize(
    ("first", "refused", "later"),
    [
        (MARCH, JUNE, {"sendDtm": "2090-09-01"}),
        (JUNE, JUNE, {"patNm": "Corrected"}),
        ({}, {"sendDtm": "2020-01-01"}, {}),
        ({}, {}, {"patNm": "", "mblNo": ""}),
    ],
    ids=["a later time", "the same time", "both past", "the same name and number"],
)
def test_a_refused_value_that_is_replaced_or_held_needs_nobody(first, refused, later):
    send(**first)
    with_a_wrong_key(**refused)
    send(msgId="later", **later)
    work()
    decisions.supersede_what_has_arrived()
    assert kept().state == State.SUPERSEDED


@pytest.mark.parametrize(
    ("first", "refused", "finding", "notices"),
    [
        ({}, {"sendYn": "N"}, Finding.RESEND_UNWANTED, 0),
        ({}, {"mblNo": "02-000-0000"}, Finding.RESEND_NO_NUMBER, 0),
        ({"mblNo": ""}, {"mblNo": ""}, Finding.RESEND_NO_NUMBER, 0),
        ({}, {"sendDtm": "soon"}, Finding.RESEND_NO_TIME, 0),
        ({"sendDtm": "9999-12-31"}, {}, Finding.RESEND_NO_TIME, 0),
        ({}, {"patno": "another"}, Finding.NEW, 0),
        ({}, {"mblNo": ""}, Finding.RESEND, 1),
    ],
)
def test_the_forecast_of_a_resend_comes_true(simulator, first, refused, finding, notices):
    send(**first)
    notify()
    before = len(simulator.alimtalk.messages)
    with_a_wrong_key(**refused)
    assert forecast_and_take_in() is finding
    assert len(simulator.alimtalk.messages) == before + notices


def test_the_forecast_knows_of_a_decline(simulator):
    send()
    notify()
    declines.record(
        declines.Scope.ALL, declines.Addressee(hashes.patient(PATIENT)), Actor("staff", "desk")
    )
    with_a_wrong_key()
    assert forecast_and_take_in() is Finding.RESEND_DECLINED
    assert len(simulator.alimtalk.messages) == 1


@pytest.mark.parametrize(
    "change",
    [{"kind": "UPDATE"}, {"kind": "MERGE", "patno": OTHER_NUMBER, "priorPatno": PATIENT}],
    ids=["update", "merge"],
)
def test_a_send_whose_patient_changed_as_a_stranger_waits_for_her_number(simulator, change):
    with_a_wrong_key()
    tell(**change, mblNo=NEW)
    work()
    assert forecast_and_take_in() is Finding.PATIENT_CHANGED
    assert (survey().recipient.phone, sent(simulator)) == (None, [])
    tell("UPDATE", mblNo=NEW)
    assert sent(simulator) == [("S-1", NEW)]


def test_a_strangers_change_under_her_prior_number_counts_too(simulator):
    tell("MERGE", priorPatno=OTHER_NUMBER)
    work()
    with_a_wrong_key()
    tell("UPDATE", OTHER_NUMBER, mblNo=NEW)
    work()
    assert (forecast_and_take_in(), sent(simulator)) == (Finding.PATIENT_CHANGED, [])


@pytest.mark.parametrize(
    ("second", "stored"),
    [({"msgId": "2"}, 1), ({"patNm": "Corrected"}, 2), ({"msgType": "UPDATE"}, 2)],
    ids=["a retry", "a resend", "an update"],
)
def test_no_other_refused_request_brings_the_old_number_back(simulator, second, stored):
    with_a_wrong_key()
    with_a_wrong_key(**second)
    change = tell("UPDATE", mblNo=NEW)
    work()
    for row in RefusedRequest.objects.order_by("pk"):
        decisions.take_in(row.pk, Actor("staff", "desk"))
        assert sent(simulator) == []
    assert Message.objects.filter(box="inbox", id__gt=change).count() == stored


def test_the_operator_is_told_of_the_missing_number_before_and_after(operator):
    with_a_wrong_key()
    tell("UPDATE", mblNo=NEW)
    work()
    assert all(Finding.PATIENT_CHANGED.value in page for page in take_in_all(operator))


def test_a_change_that_counted_takes_no_number_away_once_retention_has_emptied_it(simulator):
    send(sendYn="N")
    work()
    with_a_wrong_key(mblNo=THIRD)
    change = tell("UPDATE", patNm="Corrected")
    work()
    retention.wipe_payloads(Message.objects.filter(id=change))
    assert (forecast_and_take_in(), sent(simulator)) == (Finding.RESEND, [("S-1", THIRD)])


@pytest.mark.django_db(transaction=True)
def test_taking_in_waits_for_a_worker_that_is_dropping_her_change():
    def take_in(pk):
        try:
            return decisions.take_in(pk, Actor("staff", "desk"))
        finally:
            connection.close()

    with_a_wrong_key()
    tell("UPDATE", mblNo=NEW)
    with ThreadPoolExecutor() as pool, transaction.atomic():
        work()
        taking = pool.submit(take_in, kept().pk)
        wait([taking], timeout=1)
    assert taking.result() == [Finding.PATIENT_CHANGED]

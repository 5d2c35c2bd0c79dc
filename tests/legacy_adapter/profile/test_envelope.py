"""envelope.toml, from a batch to its results."""

import json

import pytest
from django.db import OperationalError

from inbox import retention
from inbox.access.audit import Actor
from inbox.intake import LARGEST_BATCH
from inbox.ledger import idempotency
from inbox.models import IdempotencyKey, Message
from legacy_adapter.intake import handler
from simulator.patients import send_answers
from survey.models import Assignment, Notice, Task
from survey.privacy.erasure import erase
from tests.legacy_adapter.profile.samples import entry, envelope, post_envelope, service_answer
from tests.support.driving import age, notify, round_trips, work, work_to_the_end
from tests.support.profiles import example

INFO, AGREE, RESULT = (f"/if/survey/{name}.do" for name in ("info", "agree", "result"))


@pytest.fixture(autouse=True)
def hospital(scripted, use_profile, configure):
    use_profile(example("envelope"))
    configure(QUIET_HOURS=None)
    scripted.answers |= {
        INFO: service_answer(DEPT_CD="ONC", VALID_DAY=3),
        AGREE: service_answer(),
        RESULT: service_answer(),
    }
    return scripted


def results(hospital):
    return [json.loads(body)["body"] for body in hospital.bodies_at(RESULT)]


def inbox():
    return Message.objects.filter(box="inbox").order_by("id")


def test_a_batch_is_registered_in_order_and_reported_with_its_own_fields(hospital):
    batch = [entry(1), entry(2, PT_NO=7002), entry(1, PROC_GB="02", ORD_SEQ="O9")]
    assert post_envelope(envelope(batch)) == {
        "TRX_ID": "T-1",
        "RESULT_CD": "0000",
        "RESULT_MSG": "OK",
    }
    work()
    names = ("DRAW_NO", "PT_NO", "ORD_SEQ", "RSLT_GB", "RSLT_CD")
    reported = [tuple(map(each.get, names)) for each in results(hospital)]
    assert sorted(reported, key=lambda each: each[0]) == [
        ("D-1", "00007001", "O1", "S", "REGISTERED"),
        ("D-1", "00007001", "O9", "S", "CANCELLED"),
        ("D-2", "00007002", "O2", "S", "REGISTERED"),
    ]
    assert {call.headers["X-API-KEY"] for call in hospital.calls} == {"their-token"}


def test_one_dispatch_may_come_as_a_bare_object():
    assert post_envelope(envelope(entry()))["RESULT_CD"] == "0000"
    assert inbox().get().reading["mblNo"] == "010-0000-0001"


def test_a_line_test_is_acknowledged_and_not_stored():
    assert post_envelope(envelope({"PROC_GB": "09"}))["RESULT_CD"] == "0000"
    assert post_envelope(envelope([{"PROC_GB": 9}, entry()]))["RESULT_CD"] == "0000"
    assert inbox().count() == 1


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ([entry(1), entry(2, PT_NO="")], "Dispatch 2 of 2: PT_NO is required"),
        ([entry(1), entry(2, PROC_GB="07")], "PROC_GB must be one of 01, 02, 03, 09"),
        ([entry(1), entry(2, PROC_GB=None)], "PROC_GB is required"),
        ([entry(1), "D-2"], "must hold only objects"),
        ([], "no dispatch at body.list"),
        ([{}] * (LARGEST_BATCH + 1), "The most is 2000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_dispatch_refuses_the_whole_batch(batch, cause):
    header = post_envelope(envelope(batch, 'T-"1"'))
    assert (header["RESULT_CD"], header["TRX_ID"]) == ("4000", 'T-"1"')
    assert cause in header["RESULT_MSG"]
    assert not inbox().exists()


@pytest.mark.parametrize("body", [b"{", b" " * (4 * 2**20 + 1)], ids=["broken", "too large"])
def test_an_unreadable_body_gets_the_hospitals_own_error_form(body):
    assert post_envelope(body)["RESULT_CD"] == "4000"


def test_a_wrong_key_has_its_own_code():
    header = post_envelope(envelope([entry()]), key="wrong")
    assert (header["RESULT_CD"], header["TRX_ID"], inbox().count()) == ("4010", "T-1", 0)


def test_a_batch_whose_last_step_fails_leaves_nothing_and_is_asked_for_again(monkeypatch):
    def fail(*_, **__):
        raise OperationalError

    monkeypatch.setattr(idempotency, "remember", fail)
    assert post_envelope(envelope([entry(1), entry(2)]))["RESULT_CD"] == "9999"
    assert not inbox().exists()


def test_a_retry_stores_nothing_and_a_new_transaction_is_a_resend():
    batch = [entry(1), entry(1, PROC_GB="02"), entry(1)]
    answers = [post_envelope(envelope(batch)) for _ in range(2)]
    assert (answers[0], inbox().count()) == (answers[1], 3)
    post_envelope(envelope(batch, "T-2"))
    assert inbox().count() == 6


def test_a_reused_id_loses_no_new_dispatch_and_drops_no_changed_one_in_silence():
    post_envelope(envelope([entry(1)]))
    assert post_envelope(envelope([entry(1), entry(2)]))["RESULT_CD"] == "0000"
    assert post_envelope(envelope([entry(1, HP3="9999"), entry(3)]))["RESULT_CD"] == "4000"
    assert [row.reading["srvyDrawupNo"] for row in inbox()] == ["D-1", "D-2"]


def test_a_batch_takes_as_many_round_trips_at_any_size():
    post_envelope(envelope([entry(1), entry(2)], "warming"))
    small, large = (
        round_trips(lambda n=n: post_envelope(envelope([*map(entry, range(n))], f"T{n}")))
        for n in (2, LARGEST_BATCH)
    )
    assert (small, inbox().count()) == (large, 4 + LARGEST_BATCH)


def test_erasing_one_patient_of_a_batch_leaves_the_others_whole_and_nothing_of_her():
    post_envelope(envelope([entry(1), entry(2)]))
    work()
    erase("00007001", Actor("test", "test"))
    stored = [(bytes(row.payload).decode(), row.reading) for row in Message.objects.all()]
    assert json.loads(inbox().get().payload) == entry(2)
    assert not any(trace in str(stored) for trace in ("7001", "환자1", "D-1"))
    assert IdempotencyKey.objects.count() == 1


def test_stored_rows_run_although_the_profile_has_changed(hospital, use_profile):
    post_envelope(envelope([entry()]))
    use_profile(example("envelope").replace('"PT_NO", pad', '"OTHER", pad'))
    work()
    assert [each["PT_NO"] for each in results(hospital)] == ["00007001"]


def test_consents_come_from_their_own_call(hospital):
    consent = {"AGREE_CD": 1, "AGREE_NM": "이용", "AGREE_TXT": "가\n나", "MUST_YN": "Y"}
    hospital.answers[AGREE] = service_answer(list=consent)
    post_envelope(envelope([entry()]))
    work()
    survey = Assignment.objects.get()
    assert survey.consents == [{"code": "1", "title": "이용", "text": "가\n나", "required": True}]
    assert survey.valid_for.days == 3


def test_a_failure_is_reported_with_its_dispatch_and_cut_to_fit(hospital):
    hospital.answers[INFO] = service_answer("1001")
    post_envelope(envelope([entry(FORM_ID="F" * 120)]))
    work_to_the_end()
    [result] = results(hospital)
    assert (result["RSLT_GB"], result["PT_NO"], result["ORD_SEQ"]) == ("F", "00007001", "O1")
    assert result["RSLT_MSG"] == f"Survey {'F' * 93}"


@pytest.mark.parametrize(
    ("answer", "status", "attempts"),
    [
        (service_answer("4711"), "DEAD", 5),
        (service_answer("9999"), "RECEIVED", 0),
        ("{}", "RECEIVED", 0),
        ("<html>Please log in</html>", "RECEIVED", 0),
        ((502, service_answer()), "RECEIVED", 0),
    ],
)
def test_a_result_is_delivered_only_by_the_code_of_success(hospital, answer, status, attempts):
    hospital.answers[RESULT] = answer
    post_envelope(envelope([entry()]))
    work_to_the_end()
    result = Message.objects.get(topic="results")
    assert (result.status, result.attempts) == (status, attempts)


def test_a_later_result_echoes_the_newest_dispatch(hospital, client):
    post_envelope(envelope([entry(FORM_ID="QOL02"), entry(FORM_ID="QOL02", ORD_SEQ="O2")]))
    notify()
    send_answers(client, f"/s/{Notice.objects.get().token}", {"q0": "1"})
    work()
    last = results(hospital)[-1]
    assert (last["RSLT_CD"], last["PT_NO"], last["ORD_SEQ"]) == ("ANSWERED", "00007001", "O2")


def test_retention_wipes_what_was_read_and_what_is_echoed():
    post_envelope(envelope([entry()]))
    work()
    age(Message.objects.all(), "finished_at", days=8)
    age(Task.objects.all(), "expires_at", days=100)
    retention.purge()
    assert (inbox().get().reading, Assignment.objects.get().echoes) == (None, None)


def test_with_the_rollback_switch_on_a_batch_still_queues_whole(configure):
    configure(INBOX_ENABLED=False)
    post_envelope(envelope([entry(1), entry(2)]))
    assert inbox().filter(topic=handler.TOPIC.name, status="RECEIVED").count() == 2


BY_NUMBER = example("envelope").replace("[intake]", "[intake]\ncancel_by_number = true")


def test_a_cancel_by_number_alone_is_reported_and_erased_as_its_surveys(hospital, use_profile):
    bare = {"DRAW_NO": "D-1", "PROC_GB": "02"}
    assert post_envelope(envelope([entry(), bare]))["RESULT_CD"] == "4000"
    use_profile(BY_NUMBER)
    assert post_envelope(envelope([bare | {"PROC_GB": "01"}]))["RESULT_CD"] == "4000"
    post_envelope(envelope([entry(), bare]))
    work()
    last = results(hospital)[-1]
    assert (last["RSLT_CD"], last["PT_NO"], last["ORD_SEQ"]) == ("CANCELLED", "00007001", "O1")
    erase("00007001", Actor("test", "test"))
    assert not Message.objects.exists()


@pytest.mark.parametrize("erased", ["", "00007002"])
def test_nobody_elses_erasure_takes_a_cancel_by_number(use_profile, erased):
    use_profile(BY_NUMBER)
    misnumbered = entry(2, DRAW_NO="D-1")
    post_envelope(envelope([entry(), misnumbered, {"DRAW_NO": "D-1", "PROC_GB": "02"}]))
    work_to_the_end()
    erase(erased, Actor("test", "test"))
    assert inbox().last().reference["kind"] == "CANCEL"

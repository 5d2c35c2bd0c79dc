from functools import partial

import pytest
from django.contrib.auth.models import Group, Permission
from django.test import Client

from inbox.models import AuditEntry, Message
from simulator.faults import Fault
from survey.lifecycle.events import Event
from survey.models import Assignment, Distribution, GuestAccount, Notice, Response, Task, hashes
from survey.notices import scheduling
from survey.repairs import reassignment
from tests.support.correcting import (
    RIGHT,
    answer,
    current,
    link_to,
    patient_of,
    put_right,
    wrong_patient_form,
)
from tests.support.driving import (
    NAME,
    PATIENT,
    READER,
    age,
    codes,
    command,
    notify,
    send,
    timeline,
    work,
    work_to_the_end,
)

send = partial(send, formCd="QOL02")


@pytest.fixture
def answered(notified, phone):
    answer(phone[0])


def withdrawn():
    return reassignment.withdrawn_from(hashes.subject("S-1")).get()


def stored_response():
    return Client().get("/api/legacy/surveys/S-1/response", headers=READER)


def reveal(operator, survey):
    return operator.post(f"/admin/timeline/{survey.subject}/reveal/", {"reason": "Why"}).text


def test_the_right_patient_is_notified_and_her_answer_is_hers(operator, answered, phone):
    operator.get(link_to("Wrong patient", operator.get(timeline())))
    put_right(operator)
    notify()
    assert [each["name"] for each in phone] == ["홍*동", "김*희"]
    assert stored_response().status_code == 404
    answer(phone[1])
    assert stored_response().json()["subject"]["identifier"]["value"] == RIGHT["patno"]


def test_she_is_notified_only_if_that_is_chosen(operator, notified, phone):
    assert "required" in put_right(operator, notify="").text
    assert "None is scheduled: none was asked for" in put_right(operator, notify="no").text
    notify()
    assert (patient_of(current()), len(phone)) == (RIGHT["patno"], 1)


def test_the_old_link_takes_no_answer(operator, notified, phone):
    put_right(operator)
    assert (answer(phone[0]).status_code, Response.objects.count()) == (410, 0)


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_notice_that_waited_does_not_go_out(operator, phone, is_queued):
    send()
    work()
    if is_queued:
        scheduling.queue_due_notices()
    put_right(operator)
    notify()
    assert [each["name"] for each in phone] == ["김*희"]


def test_a_notice_that_was_due_later_is_still_due_then(operator, phone):
    send(sendDtm="2999-01-01")
    work()
    due_at = current().schedule.due_at
    put_right(operator)
    assert (patient_of(current()), current().schedule.due_at) == (RIGHT["patno"], due_at)


def test_the_hospital_hears_of_each_patient_under_her_own_number_in_order(
    operator, hospital, answered
):
    Assignment.objects.update(echoes={"ORD_SEQ": "7"})
    put_right(operator)
    waiting = Message.objects.open().filter(topic="results").order_by("id")
    events = [Event.model_validate_json(each.payload) for each in waiting]
    assert [(each.patient_number, each.dispatch_id, each.echoes) for each in events] == [
        (PATIENT, "M-1", {}),
        (PATIENT, "M-1", {"ORD_SEQ": "7"}),
        (RIGHT["patno"], "", {}),
    ]
    work()
    assert codes(hospital) == ["REGISTERED", "ANSWERED", "ANSWER_VOIDED", "REGISTERED"]


def test_the_form_warns_of_a_result_that_has_not_arrived(operator, simulator, answered):
    simulator.faults["results"] = Fault("fail", status=400)
    work_to_the_end()
    address, _ = wrong_patient_form(operator)
    assert f"The result {Message.objects.dead().get()} has not" in operator.get(address).text


def test_she_is_asked_for_the_same_consents_and_gets_nothing_else(operator, simulator):
    send(srvyNo="SV1")
    work()
    put_right(operator, patNm="", mblNo="", notify="no")
    assert [each["code"] for each in current().consents] == ["CARE"]
    assert (current().recipient.name, current().recipient.phone) == (None, None)


def test_each_patients_details_and_answers_are_shown_with_her_own_survey(operator, answered):
    put_right(operator)
    send(**RIGHT)
    notify()
    of_the_wrong = [NAME, PATIENT, "0000-1234", "821000001234", "Answers of"]
    hers, the_others = reveal(operator, current()), reveal(operator, withdrawn())
    assert [each for each in of_the_wrong if each in hers] == []
    assert [each for each in of_the_wrong if each not in the_others] == []
    assert [each for each in RIGHT.values() if each in the_others] == []
    page = operator.get(timeline())
    assert [each for each in ("•••1234", "The patient answered") if each in page.text] == []
    assert "The patient answered" in operator.get(link_to("the withdrawn survey", page)).text


def test_a_search_for_the_wrong_patient_finds_her_withdrawn_survey(operator, answered):
    put_right(operator)
    found = operator.post("/admin/search/", {"term": PATIENT}, follow=True).text
    assert ("; withdrawn" in found, "registered for another patient" in found) == (True, True)


@pytest.mark.parametrize(("erased", "left"), [(PATIENT, RIGHT["patno"]), (RIGHT["patno"], PATIENT)])
def test_erasing_either_takes_all_of_her_and_nothing_of_the_other(
    operator, answered, phone, erased, left
):
    put_right(operator)
    notify()
    answer(phone[1])
    work()
    rows = set(Message.objects.filter(owner_key=hashes.patient(left)))
    command("erase_patient", erased)
    assert set(Message.objects.all()) == rows
    survey = Assignment.objects.get()
    assert GuestAccount.objects.get().patient_number == left
    assert Response.objects.get().assignment == Notice.objects.get().assignment == survey
    assert "has been sent nothing" not in operator.get(timeline()).text
    assert erased not in reveal(operator, survey)


def test_retention_wipes_the_wrong_patient_by_her_own_dates(operator, answered, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    put_right(operator)
    age(Task.objects.filter(status="WITHDRAWN"), "closed_at", days=10_000)
    age(Response.objects.all(), "submitted_at", days=10_000)
    command("inbox_purge")
    assert (patient_of(withdrawn()), withdrawn().recipient.phone) == (None, None)
    assert (Response.objects.get().content, patient_of(current())) == (None, RIGHT["patno"])


def test_the_hospitals_later_messages_work_only_for_the_right_patient(operator, hospital, notified):
    put_right(operator)
    send(msgType="CANCEL", **RIGHT)
    send()
    work_to_the_end()
    assert codes(hospital)[2:] == ["CANCELLED", "FAILED"]


def test_her_failed_messages_decide_about_her_notice_and_are_offered(operator, notified, phone):
    send(**RIGHT)
    work_to_the_end()
    assert "Choose no notice here" in put_right(operator).text
    page = operator.get(link_to("Requeue it", put_right(operator, notify="no")))
    operator.post("/admin/act/requeue/", page.context["form"].initial)
    notify()
    assert [each["name"] for each in phone] == ["홍*동", "김*희"]


def test_it_can_be_put_right_twice(operator, answered):
    put_right(operator)
    put_right(operator, patno=PATIENT)
    assert (patient_of(current()), current().responses.count()) == (PATIENT, 0)
    assert operator.get(timeline()).text.count("the withdrawn survey") == 2


def test_it_is_audited_for_both_surveys_without_a_patients_data(operator, answered):
    put_right(operator)
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.note) == ("correct patient", "The ward called")
    assert entry.detail == "a notice is scheduled; a response was voided"
    assert {link.subject for link in entry.links.all()} == {current().subject, withdrawn().subject}


@pytest.mark.parametrize("right", ["mend_ledger", "reveal_personal_data"])
def test_it_takes_both_rights(operator, notified, right):
    form = wrong_patient_form(operator)
    Group.objects.get(name="Operator").permissions.remove(Permission.objects.get(codename=right))
    assert operator.post(*form).status_code == 403
    assert "Wrong patient" not in operator.get(timeline()).text


def test_a_form_that_could_not_help_is_refused(operator, notified):
    address, usable = wrong_patient_form(operator)
    for fields, fault in [
        ({"patno": PATIENT}, "for this patient already"),
        ({"mblNo": ""}, "A notice needs her mobile number.</li>"),
        ({"mblNo": "02-123-4567"}, "not a usable mobile number"),
        ({"reason": " "}, "required"),
    ]:
        assert fault in operator.post(address, usable | fields).text
    assert patient_of(Assignment.objects.get()) == PATIENT


def test_nothing_changes_if_she_cannot_be_registered(operator, answered):
    Distribution.objects.all().delete()
    assert "is not distributed" in put_right(operator).text
    assert (stored_response().status_code, Notice.objects.get().revoked_at) == (200, None)


def test_withdrawn_surveys_are_found_by_an_index(notified):
    assert "Index Cond" in reassignment.withdrawn_from(current().subject).order_by().explain()

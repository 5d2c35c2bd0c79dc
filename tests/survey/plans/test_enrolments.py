"""One dispatch starts a plan, and later ones move, resend or end it."""

import pytest
from django.test import Client
from django.utils import timezone

from inbox.models import Message
from survey import responses
from survey.models import Assignment, Distribution, Enrolment, NumberBlock, Review
from tests.support.correcting import RIGHT, as_shown
from tests.support.driving import PATIENT, READER, codes, command, row, send, work_to_the_end
from tests.support.lives import NEW, act, tell
from tests.support.patient import Page, decline
from tests.support.plans import (
    KNEE,
    WEEKLY,
    answer,
    ask_about_pain,
    enrol,
    in_days,
    let_pass,
    link_of,
    make_plan,
    notified,
    run_chores,
    states,
    status,
)


@pytest.fixture(autouse=True)
def _plans(simulator):
    ask_about_pain()
    make_plan(*KNEE)
    make_plan(*WEEKLY, code="WEEKLY")


def read_response(query=""):
    return Client().get(f"/api/legacy/surveys/S-1/response{query}", headers=READER)


def test_one_dispatch_brings_each_time_point_once_and_at_its_time(simulator, hospital):
    enrol()
    assert notified(simulator) == ["before"]
    answer(simulator, 7)
    let_pass(42)
    assert notified(simulator) == ["before"]
    let_pass(1)
    answer(simulator, 4)
    run_chores()

    assert notified(simulator) == ["before", "6w"]
    assert states() == {"before": "ANSWERED", "6w": "ANSWERED", "12w": "OPEN"}
    heard = [(x["srvyDrawupNo"], x["resultCd"], x.get("timepoint")) for x in hospital.results]
    assert heard == [
        ("S-1", "REGISTERED", None),
        ("S-1", "ANSWERED", "before"),
        ("S-1", "ANSWERED", "6w"),
    ]


def test_the_status_route_gives_each_time_points_next_notice():
    enrol(eventDtm="2090-01-31 09:00")
    found = status()
    assert [each["nextNoticeAt"][:16] for each in found["timepoints"]] == [
        "2090-01-29T09:00",
        "2090-03-14T09:00",
        "2090-04-25T09:00",
    ]
    assert (found["formCd"], found["state"]) == ("KNEE", "OPEN")
    assert found["nextNoticeAt"] == found["timepoints"][0]["nextNoticeAt"]


def test_the_response_route_gives_the_named_time_point_or_else_the_newest(simulator):
    enrol()
    answer(simulator, 7)
    let_pass(43)
    answer(simulator, 4)
    for query, name, pain in (("", "6w", 4), ("?timepoint=before", "before", 7)):
        resource = read_response(query).json()
        assert resource["meta"]["tag"][0]["code"] == name
        assert resource["item"][0]["answer"] == [{"valueInteger": pain}]
    assert read_response("?timepoint=12w").status_code == 404
    assert read_response("?timepoint=%00").status_code == 404


def test_without_an_event_the_plan_counts_from_the_send_time_even_a_past_one(simulator):
    enrol(eventDtm="", sendDtm=in_days(-43))
    assert notified(simulator) == ["6w"]


def test_a_dispatch_of_a_form_ignores_the_event(simulator):
    enrol(formCd="PAIN01", eventDtm="no date")
    assert notified(simulator) == [""]
    assert "timepoints" not in status()


def test_a_window_that_passed_before_the_dispatch_is_missed_and_never_sent(simulator, hospital):
    enrol(-60)
    assert states() == {"before": "MISSED", "6w": "MISSED", "12w": "OPEN"}
    assert (notified(simulator), codes(hospital)) == ([], ["REGISTERED"])
    assert [each["nextNoticeAt"] for each in status()["timepoints"]][:2] == [None, None]


def test_a_window_that_passed_in_an_outage_is_missed_and_never_sent(simulator, hospital):
    enrol(-30)
    let_pass(21)
    assert (notified(simulator), states()["6w"]) == ([], "MISSED")
    assert [(x["resultCd"], x["timepoint"]) for x in hospital.results[1:]] == [
        ("NOTICE_FAILED", "6w")
    ]


def test_the_hospital_hears_when_nothing_is_left_to_send(hospital):
    enrol(-365)
    assert codes(hospital) == ["NOTICE_SKIPPED"]


@pytest.mark.parametrize("event", ["03/01/2030", "9999-12-31", "soon"])
def test_an_event_that_cannot_be_used_fails_for_an_operator_and_stores_nothing(event, hospital):
    message = send(formCd="KNEE", eventDtm=event)
    work_to_the_end()
    assert (row(message).status, Enrolment.objects.count()) == ("DEAD", 0)
    assert hospital.results[0]["reason"].startswith("eventDtm ")


def test_a_plan_starts_only_if_all_its_forms_are_distributed():
    make_plan(*KNEE, "life,QOL02,1y")
    Distribution.objects.filter(form__code="QOL02").delete()
    message = send(formCd="KNEE")
    work_to_the_end()
    assert (row(message).remedy, Assignment.objects.count()) == ("distribute:QOL02", 0)


def test_a_moved_event_moves_only_what_is_unanswered(simulator):
    enrol()
    answer(simulator, 7)
    before = {each["timepoint"]: each["dueAt"] for each in status()["timepoints"]}
    enrol(eventDtm="2090-01-31 09:00")
    after = {each["timepoint"]: each["dueAt"] for each in status()["timepoints"]}
    assert after["before"] == before["before"]
    assert (after["6w"][:10], after["12w"][:10]) == ("2090-03-14", "2090-04-25")
    assert notified(simulator) == ["before"]


def test_a_small_move_keeps_the_link_and_sends_nothing_again(simulator, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=0)
    enrol(0.5)
    enrol(1.9)
    let_pass(1)
    assert notified(simulator) == ["before"]
    answer(simulator, 7)
    assert states()["before"] == "ANSWERED"


def test_a_postponed_time_point_closes_its_link_and_is_notified_at_its_new_time(simulator):
    enrol()
    enrol(30)
    assert not Page(link_of(simulator)).root.xpath("//*[@name='q0']")
    let_pass(28.5)
    assert notified(simulator) == ["before", "before"]


def test_a_miss_whose_window_moves_into_the_future_is_no_miss(simulator):
    enrol(-3)
    assert Review.objects.count() == 1
    enrol(1)
    assert (notified(simulator), Review.objects.count()) == (["before"], 0)


def test_an_event_that_moves_into_the_past_sends_nothing_late(simulator):
    enrol(30)
    enrol(-60)
    assert (notified(simulator), states()["6w"]) == ([], "MISSED")


def test_the_same_dispatch_again_resends_only_what_is_open_and_keeps_its_window(simulator):
    enrol(-43)
    let_pass(1)
    before = status()["timepoints"][1]["expiresAt"]
    enrol(eventDtm=Enrolment.objects.get().event)
    assert notified(simulator) == ["6w", "6w"]
    assert status()["timepoints"][1]["expiresAt"] == before


@pytest.mark.parametrize("send_time", ["", in_days(5)], ids=["blank", "given"])
def test_a_resend_without_the_event_keeps_it(send_time):
    enrol(30)
    before = status()["timepoints"]
    enrol(eventDtm="", sendDtm=send_time)
    assert status()["timepoints"] == before


def test_a_new_number_with_a_small_move_gets_the_open_time_point(simulator):
    enrol(0.5)
    enrol(1.5, mblNo=NEW)
    assert [each["recipientNo"][-4:] for each in simulator.alimtalk.messages] == ["1234", "5678"]


def test_a_move_that_leaves_a_window_where_it_was_still_brings_its_wishes():
    make_plan("1m,PAIN01,1m,7")
    enrol(eventDtm="2090-01-30 09:00")
    enrol(eventDtm="2090-01-31 09:00", sendYn="N")
    assert status()["nextNoticeAt"] is None


def test_a_cancel_ends_the_plan_and_a_later_send_starts_it_again(simulator, hospital):
    enrol(-3)
    enrol(msgType="CANCEL")
    assert states() == {"before": "MISSED", "6w": "CANCELLED", "12w": "CANCELLED"}
    assert status()["state"] == "CANCELLED"
    let_pass(40)
    assert notified(simulator) == []
    enrol(eventDtm="")
    assert notified(simulator) == ["6w"]
    assert codes(hospital) == ["REGISTERED", "CANCELLED", "RESENT"]


@pytest.mark.parametrize("ending", ["CANCEL", "DECEASED"])
def test_a_cancel_or_a_death_ends_the_repeats(simulator, ending):
    enrol(0, formCd="WEEKLY")
    send(formCd="WEEKLY", msgType=ending)
    run_chores()
    known = states()
    let_pass(30)
    assert (notified(simulator), states()) == (["week@0w"], known)
    assert set(known.values()) == {"CANCELLED"}
    assert not Review.objects.exists()


def test_a_death_that_was_a_mistake_lets_the_plan_go_on(simulator, operator):
    enrol(0, formCd="WEEKLY")
    tell("DECEASED")
    run_chores()
    let_pass(30)
    act(operator, "do/alive/")
    run_chores()
    assert notified(simulator) == ["week@0w", "week@4w"]


def test_repeats_are_made_a_little_ahead_and_each_is_notified_once(simulator):
    enrol(0, formCd="WEEKLY")
    assert list(states()) == ["week@0w", "week@1w", "week@2w"]
    for _ in range(4):
        let_pass(7)
        run_chores()
    assert notified(simulator) == [f"week@{n}w" for n in range(5)]
    assert len(states()) == 7


def test_a_time_points_draft_outlasts_the_end_of_another(simulator):
    make_plan("a,PAIN01,0d,5", "b,PAIN01,-1d,5")
    enrol(0)
    Page(link_of(simulator, 0)).save(q0="3")
    answer(simulator, 7)
    assert Page(link_of(simulator, 0)).answers == {"q0": "3"}


def test_a_submit_closes_the_one_open_time_point(hospital):
    enrol()
    enrol(msgType="SUBMIT")
    assert hospital.results[-1]["timepoint"] == "before"
    assert states() == {"before": "SUBMITTED", "6w": "OPEN", "12w": "OPEN"}


def test_a_submit_between_two_windows_is_left_to_an_operator():
    enrol(-10)
    message = send(formCd="KNEE", msgType="SUBMIT")
    work_to_the_end()
    assert (row(message).status, states()["6w"]) == ("DEAD", "OPEN")


def test_declining_says_that_it_stops_the_series_and_does(simulator):
    enrol(0, formCd="WEEKLY")
    assert "stops the later ones too" in Page(link_of(simulator)).follow("want to answer").words
    decline(link_of(simulator), "decline_survey")
    let_pass(7)
    assert notified(simulator) == ["week@0w"]
    assert not Review.objects.exists()


def test_time_points_go_out_again_once_a_decline_is_lifted(simulator, operator):
    enrol(formCd="PAIN01", srvyDrawupNo="S-0")
    decline(link_of(simulator), "decline_all")
    enrol(-10)
    decline(link_of(simulator), "lift_all")
    let_pass(33)
    assert notified(simulator) == ["", "6w"]


def test_the_wrong_patients_whole_plan_goes_to_the_right_patient(simulator, operator):
    enrol()
    answer(simulator, 7)
    address = f"/admin/wrong-patient/{Assignment.objects.latest('pk').pk}/"
    shown = as_shown(operator.get(address).context["form"])
    operator.post(address, shown | RIGHT | {"notify": "yes", "reason": "The ward called"})
    run_chores()
    let_pass(43)
    assert states() == {"before": "MISSED", "6w": "OPEN", "12w": "OPEN"}
    right_phone = RIGHT["mblNo"].replace("-", "")
    assert [each["recipientNo"] for each in simulator.alimtalk.messages[1:]] == [right_phone] * 2
    assert Assignment.objects.filter(task__status="WITHDRAWN").count() == 3


def test_erasure_takes_the_enrolment_and_its_reviews():
    enrol(-60)
    command("erase_patient", PATIENT)
    assert not any(model.objects.exists() for model in (Enrolment, Review, Assignment, Message))


def test_retention_keeps_the_details_while_the_plan_runs_and_then_wipes_the_event(configure):
    configure(RETENTION_CONTACT_DAYS=1)
    enrol(-10)
    let_pass(20)
    command("inbox_purge")
    assert Assignment.objects.latest("pk").recipient.account.phone
    let_pass(100)
    command("inbox_purge")
    assert Enrolment.objects.get().event is None


def test_the_weeks_of_a_cancelled_plan_are_not_missed(simulator):
    enrol(0, formCd="WEEKLY")
    enrol(formCd="WEEKLY", msgType="CANCEL")
    let_pass(70)
    enrol(formCd="WEEKLY", eventDtm="")
    assert notified(simulator) == ["week@0w", "week@10w"]
    assert ("MISSED" in states().values(), Review.objects.count()) == (False, 0)


def test_the_weeks_of_a_decline_are_not_listed_once_it_is_lifted(simulator):
    enrol(0, formCd="WEEKLY")
    decline(link_of(simulator), "decline_all")
    let_pass(28)
    NumberBlock.objects.all().delete()
    let_pass(7)
    assert [each.assignment.timepoint for each in Review.objects.all()] == ["week@4w"]


def test_a_miss_that_stays_one_after_a_move_is_not_listed_again():
    enrol(-60)
    Review.objects.update(closed_at=timezone.now())
    enrol(-61)
    assert not Review.objects.open().exists()


def test_a_response_that_is_voided_after_the_last_window_is_a_miss(simulator):
    make_plan("only,PAIN01,0d,1")
    enrol(0)
    answer(simulator, 7)
    let_pass(2)
    responses.void(Assignment.objects.get())
    run_chores()
    assert Review.objects.get().missed_at


def test_a_wiped_event_is_not_guessed(hospital):
    enrol()
    Enrolment.objects.update(event=None)
    send(formCd="KNEE")
    work_to_the_end()
    assert (codes(hospital)[-1], hospital.results[-1]["reason"][:9]) == ("FAILED", "eventDtm ")

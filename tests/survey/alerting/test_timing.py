"""When an urgent alert goes, and when it goes again."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from inbox.alerts import channels, sender
from inbox.alerts.channels import Alert, Call, Channel, Outcome
from inbox.alerts.worker import Rounds
from inbox.models import AuditEntry
from simulator.faults import Fault
from simulator.server import Simulator
from simulator.settings import pager_url
from survey.alerting import due, routes
from survey.models import FollowUp, FollowUpAlert
from testbed.waiting import eventually
from tests.support.driving import age, alerts_after, quiet_hours_around_now
from tests.support.follow_ups import CLOSE, add_pager, answer_urgently, paged, untaken
from tests.support.mail import mail_server
from tests.support.patient import URGENT, Page


@pytest.fixture
def own_channel(follow_up, pager, configure):
    """For tries that overlap: one that is still on its way must not reach the next test's pager."""
    with Simulator() as webhook:
        configure(URGENT_ALERT_URLS=[pager_url(webhook.url)])
        yield webhook


def test_it_goes_at_night_too(follow_up, pager, configure):
    configure(QUIET_HOURS=quiet_hours_around_now())
    alerts_after(seconds=2)
    assert len(pager) == 1
    assert FollowUp.objects.get().alerted_at


def test_several_at_once_make_one_alert(follow_up, pager, simulator):
    for number in ("S-2", "S-3"):
        answer_urgently(simulator, number)
    alerts_after(seconds=2)
    [alert] = pager
    assert "3 answers need someone" in alert["message"]
    assert "/admin/survey/followup/\n" in alert["message"]


def test_it_repeats_until_someone_takes_it_on(its_page, pager, clinician):
    for minutes, alerted in ((1, 1), (6, 1), (4, 2), (0, 2), (11, 3)):
        alerts_after(minutes=minutes)
        assert len(pager) == alerted
    clinician.post(its_page, {"take": 1})
    alerts_after(minutes=59)
    assert len(pager) == 3


def test_a_later_answer_has_an_alert_of_its_own_and_one_repeat_counts_both(
    follow_up, pager, simulator
):
    alerts_after(seconds=2)
    alerts_after(minutes=5)
    later = answer_urgently(simulator, "S-2")
    alerts_after(seconds=2)
    assert f"/followup/{later.pk}/" in pager[-1]["message"]
    alerts_after(minutes=5)
    alerts_after(minutes=6)
    assert (len(pager), "2 answers" in pager[-1]["message"]) == (3, True)


def test_an_outage_is_waited_out_with_a_try_every_five_seconds_and_nothing_piles_up(
    follow_up, pager, simulator, viewer
):
    simulator.faults["alerts"] = Fault("fail")
    for _ in range(8):
        alerts_after(minutes=11)
    assert "No alert has gone out" in viewer.get("/admin/").text
    simulator.faults["alerts"] = Fault()
    alerts_after(seconds=5)
    assert len(pager) == 1
    assert "Last alert" in viewer.get("/admin/").text


def test_a_new_answer_does_not_wait_behind_an_older_alerts_retry(follow_up, pager, simulator):
    simulator.faults["alerts"] = Fault("fail", status=503, times=1)
    alerts_after(seconds=2)
    age(FollowUpAlert.objects.all(), "due_at", hours=-1)
    answer_urgently(simulator, "S-2")
    alerts_after(seconds=2)
    assert ["2 answers" in alert["message"] for alert in pager] == [True]


def test_a_new_answer_does_not_wait_behind_a_call_that_hangs(
    follow_up, pager, simulator, monkeypatch
):
    monkeypatch.setattr(due, "LONGEST_WAIT", timedelta(hours=1))
    simulator.faults["alerts"] = Fault("hang", times=1)
    age(FollowUp.objects.all(), "opened_at", seconds=2)
    rounds = Rounds()
    eventually(lambda: rounds.do_one() and simulator.requests["alerts"], "the call that hangs")
    later = answer_urgently(simulator, "S-2")
    eventually(lambda: rounds.do_one() and pager, "her alert")
    assert f"/followup/{later.pk}/" in pager[0]["message"]


def test_any_number_of_calls_that_hang_leave_the_next_one_free(pager, simulator):
    more_than_any_thread_pool = 40
    simulator.faults["alerts"] = Fault("hang", times=more_than_any_thread_pool)
    [channel], alert = routes.all_channels(), Alert("info", "A title", "A body")
    hanging = []
    for count in range(1, more_than_any_thread_pool + 1):
        hanging.append(Call(channel, alert, answer_seconds=600))
        eventually(lambda count=count: simulator.requests["alerts"] == count, "the call")
    assert Call(channel, alert, answer_seconds=600).wait().is_delivered
    assert not any(call.outcome for call in hanging)


def test_a_channel_gets_only_so_many_open_calls(simulator, monkeypatch):
    monkeypatch.setattr(channels, "MOST_OPEN_CALLS", 1)
    stuck, well = (Channel(pager_url(simulator.url, name), name) for name in ("stuck", "free"))
    alert = Alert("info", "A title", "A body")
    simulator.faults["alerts"] = Fault("hang", times=1)
    Call(stuck, alert, answer_seconds=600)
    eventually(lambda: simulator.requests["alerts"], "the call that hangs")
    delivered = [Call(each, alert, 600).wait().is_delivered for each in (stuck, well, well)]
    assert delivered == [False, True, True]


def test_a_call_that_hangs_is_not_waited_for_before_the_next_try(own_channel, monkeypatch):
    monkeypatch.setattr(sender, "ANSWER_SECONDS", 600)
    monkeypatch.setattr(due, "LONGEST_WAIT", timedelta(seconds=0.2))
    own_channel.faults["alerts"] = Fault("hang", times=1)
    age(FollowUp.objects.all(), "opened_at", seconds=2)
    rounds = Rounds()
    eventually(lambda: rounds.do_one() and own_channel.alerts, "the second try")
    assert rounds.sender.is_busy


def test_a_channel_that_has_been_silent_for_hours_is_tried_as_often_as_at_first(
    own_channel, monkeypatch
):
    monkeypatch.setattr(sender, "ANSWER_SECONDS", 600)
    monkeypatch.setattr(due, "LONGEST_WAIT", timedelta())
    own_channel.faults["alerts"] = Fault("fail")
    alerts_after(seconds=2)
    age(FollowUpAlert.objects.all(), "trying_since", "due_at", hours=2)
    own_channel.faults["alerts"] = Fault("hang", times=3)
    rounds = Rounds()
    eventually(lambda: rounds.do_one() and own_channel.alerts, "the try after three that hang")
    assert own_channel.requests["alerts"] >= 5


def test_a_call_that_gives_up_after_a_later_one_succeeded_leaves_the_channel_well(pager):
    [channel], first_began_at = routes.all_channels(), timezone.now()
    channels.record(channel, Outcome(True), timezone.now())
    channels.record(channel, Outcome(False, "timed out"), first_began_at)
    assert channels.load_state(channel).failing_since is None
    channels.record(channel, Outcome(False, "timed out"), timezone.now())
    assert channels.load_state(channel).failing_since


def test_a_slow_channels_success_counts(follow_up, pager, simulator, configure):
    configure(HTTP_TIMEOUT_SECONDS=1)
    simulator.faults["alerts"] = Fault("slow", seconds=4.5)
    alerts_after(seconds=2)
    assert (len(pager), bool(FollowUp.objects.get().alerted_at)) == (1, True)


def test_a_long_list_of_recipients_has_been_alerted_once_the_first_has(marked, configure):
    with mail_server(hangs_on_the_refused=True) as (url, delivered):
        configure(URGENT_ALERT_URLS=[url])
        Page(marked).send(**URGENT)
        rounds = Rounds()
        eventually(lambda: rounds.do_one() and FollowUp.objects.get().alerted_at, "the first")
        assert (delivered, rounds.sender.is_busy) == (["ward@example.org"], True)


def test_another_sender_takes_over_only_once_the_hold_has_run_out(follow_up, pager, simulator):
    simulator.faults["alerts"] = Fault("hang", times=1)
    age(FollowUp.objects.all(), "opened_at", seconds=2)
    assert Rounds().do_one()
    eventually(lambda: simulator.requests["alerts"], "the call")
    age(FollowUpAlert.objects.all(), "held_until", minutes=-1)
    alerts_after(seconds=0)
    assert pager == []
    alerts_after(minutes=2)
    assert len(pager) == 1


def test_one_that_waited_is_not_sent_once_it_is_taken_on(its_page, pager, clinician):
    clinician.post(its_page, {"take": 1})
    alerts_after(seconds=2)
    assert (pager, FollowUp.objects.get().alerted_at) == ([], None)


def test_one_bad_recipient_neither_floods_the_other_nor_blocks_later_alerts(
    marked, simulator, configure
):
    with mail_server() as (url, delivered):
        configure(URGENT_ALERT_URLS=[url])
        Page(marked).send(**URGENT)
        for _ in range(4):
            alerts_after(seconds=30)
        assert delivered == ["ward@example.org"]
        answer_urgently(simulator, "S-2")
        alerts_after(seconds=2)
        assert delivered == ["ward@example.org"] * 2


def test_urgent_work_cannot_be_paused(operator):
    assert operator.post("/admin/pause/urgent/", {"pause": 1}).status_code == 404


def test_one_that_is_taken_on_and_stays_open_alerts_again_and_escalates(
    its_page, simulator, clinician, viewer
):
    add_pager(simulator, "supervisor", "--after-minutes", 15)
    clinician.post(its_page, {"take": 1})
    alerts_after(minutes=59)
    assert (paged(simulator), "OVERDUE" in viewer.get("/admin/").text) == ([], False)
    alerts_after(minutes=2)
    assert simulator.alerts[0]["message"].startswith("URGENT, still open: ONC")
    assert (paged(simulator), "OVERDUE" in viewer.get("/admin/").text) == ([""], True)
    alerts_after(minutes=15)
    assert paged(simulator) == ["", "supervisor"]
    clinician.post(its_page, CLOSE)
    alerts_after(days=1)
    assert (paged(simulator), FollowUpAlert.objects.count()) == ([], 0)


def test_the_time_to_close_is_not_lengthened_by_the_wait_for_a_repeat(
    its_page, pager, clinician, configure
):
    configure(URGENT_CLOSE_MINUTES=0.5)
    alerts_after(seconds=2)
    clinician.post(its_page, {"take": 1})
    alerts_after(seconds=32)
    assert len(pager) == 2


@pytest.mark.parametrize(
    "remove",
    [
        lambda users: users.update(is_active=False),
        lambda users: users.update(is_staff=False),
        lambda users: users.delete(),
    ],
    ids=["deactivated", "no longer staff", "deleted"],
)
def test_a_former_users_open_follow_ups_are_free_again(its_page, pager, clinician, remove):
    closed = FollowUp.objects.create(
        taken_by="clinician", taken_at="2026-01-01T00:00Z", closed_at="2026-01-01T00:00Z"
    )
    alerts_after(seconds=2)
    clinician.post(its_page, {"take": 1})
    remove(User.objects.filter(username="clinician"))
    for _ in range(2):
        alerts_after(seconds=0)
    assert (untaken().get().taken_by, len(pager)) == ("", 2)
    assert FollowUp.objects.get(pk=closed.pk).taken_by == "clinician"
    assert AuditEntry.objects.get(action="free follow-up").detail.endswith("from clinician")

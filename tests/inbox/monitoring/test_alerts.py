from datetime import time, timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from config.environment import DailyHours
from inbox import retention
from inbox.alerts import technical
from inbox.alerts.channels import Alert
from inbox.models import Alarm, Heartbeat, Message, TechnicalAlert
from inbox.monitoring import alerts
from simulator.faults import Fault
from simulator.server import Simulator
from simulator.settings import pager_url
from survey.models import Form
from tests.support.driving import age, alert_round, command, send, work, work_to_the_end


@pytest.fixture(scope="module")
def webhook():
    with Simulator() as webhook:
        yield webhook


@pytest.fixture
def channel(simulator, webhook, configure):
    webhook.reset(speed=0)
    configure(ALERT_URLS=[pager_url(webhook.url)])
    return webhook


def watch(channel):
    """Two rounds, some time apart. Returns the alerts that they sent."""
    for _ in range(2):
        age(Message.objects.dead(), "finished_at", seconds=30)
        age(Alarm.objects.all(), "seen_at", seconds=30)
        alerts.watch()
        for _ in TechnicalAlert.objects.all():
            alert_round()
    sent, channel.alerts = channel.alerts, []
    return [alert["message"] for alert in sent]


def test_three_dead_messages_of_one_cause_are_one_alert_and_one_recovery(channel, tmp_path):
    for n in range(3):
        send(srvyDrawupNo=f"S-{n}", formCd="PAIN07")
    work_to_the_end()
    [onset] = watch(channel)
    assert onset.splitlines() == [
        "Form PAIN07 is not registered",
        "http://127.0.0.1:8000/admin/failures/",
        "3 messages in the inbox failed and are DEAD.",
    ]
    assert watch(channel) == []
    command("inbox_requeue", "--all-dead")
    [recovery] = watch(channel)
    assert recovery.startswith("Recovered: Form PAIN07")


def test_alerts_speak_the_language_of_their_setting(channel, configure):
    configure(ALERT_LANGUAGE="ko")
    send(formCd="PAIN07")
    work_to_the_end()
    [onset] = watch(channel)
    title, _, detail = onset.splitlines()
    assert "PAIN07" in title
    assert "등록되지 않은" in title
    assert detail == "수신함 메시지 1건이 최종 실패했습니다."
    command("inbox_requeue", "--all-dead")
    [recovery] = watch(channel)
    assert recovery.splitlines()[::2] == [f"[복구됨] {title}", "문제가 해소되었습니다."]


def test_a_change_of_the_alerts_language_repeats_no_alert(channel, configure):
    send(formCd="PAIN07")
    work_to_the_end()
    assert len(watch(channel)) == 1
    configure(ALERT_LANGUAGE="ko")
    assert watch(channel) == []


def test_an_old_backlog_is_alerted(channel):
    send()
    assert watch(channel) == []
    age(Message.objects.all(), "due_at", minutes=11)
    assert "1 open; the oldest has been due for 11 min" in watch(channel)[0]
    work()
    assert watch(channel)[0].startswith("Recovered")


def test_an_open_breaker_is_alerted(channel, simulator, configure):
    configure(HTTP_TRIES=1)
    simulator.faults["lookups"] = Fault("fail")
    for n in range(12):
        send(srvyDrawupNo=f"S-{n}")
    work()
    [onset] = watch(channel)
    assert onset.splitlines()[0].endswith("the breaker is open")
    assert "It answered HTTP 500. 2 messages are parked" in onset


def test_silence_is_alerted_in_working_hours_only(channel, configure):
    other_hour = (timezone.localtime().hour + 12) % 24
    configure(
        ALERT_SILENCE_MINUTES=30,
        ALERT_WORKING_HOURS=DailyHours(time(other_hour), time(other_hour, 59)),
    )
    assert watch(channel) == []
    configure(ALERT_WORKING_HOURS=None)
    assert "gone silent" in watch(channel)[0]
    send()
    assert watch(channel)[0].startswith("Recovered")


def test_under_the_rollback_switch_an_alert_does_not_pass_for_a_message(channel, configure):
    configure(ALERT_SILENCE_MINUTES=30, ALERT_WORKING_HOURS=None, INBOX_ENABLED=False)
    assert len(watch(channel) + watch(channel)) == 1


def test_an_alert_waits_while_its_channel_is_down_and_its_end_waits_behind_it(channel, configure):
    configure(ALERT_SILENCE_MINUTES=30, ALERT_WORKING_HOURS=None)
    channel.faults["alerts"] = Fault("fail")
    assert watch(channel) == []
    TechnicalAlert.objects.update(due_at=timezone.now() + timedelta(hours=1))
    channel.faults["alerts"] = Fault()
    send()
    assert watch(channel) == []
    age(TechnicalAlert.objects.all(), "due_at", hours=1)
    onset, end = (each for each in watch(channel) if "gone silent" in each)
    assert (onset.startswith("The feed"), end.startswith("Recovered")) == (True, True)


def test_an_alert_that_its_channel_refuses_blocks_no_other(channel, configure):
    configure(ALERT_SILENCE_MINUTES=30, ALERT_WORKING_HOURS=None)
    channel.faults["alerts"] = Fault("fail", only="silent")
    assert watch(channel) == []
    send(formCd="PAIN07")
    work_to_the_end()
    assert any("PAIN07" in each for each in watch(channel))


@pytest.mark.parametrize(("tried_for", "waits"), [(0, 0.5), (4, 4), (600, 15)], ids=str)
def test_a_silent_channel_is_tried_ever_more_rarely(channel, configure, tried_for, waits):
    configure(BREAKER_OPEN_SECONDS=30)
    technical.queue("any", Alert("info", "A title", "A body"))
    TechnicalAlert.objects.update(trying_since=timezone.now() - timedelta(minutes=tried_for))
    [batch] = technical.due()
    assert timedelta(minutes=waits) <= batch.silent_wait < timedelta(minutes=2 * waits)


def test_a_stalled_urgent_worker_is_alerted(channel):
    Heartbeat.objects.all().delete()
    alerts.watch()
    alert_round()
    assert channel.alerts[0]["message"].startswith("The urgent worker has stalled")


def test_an_alert_that_no_channel_takes_is_purged_after_a_week(channel):
    Heartbeat.objects.all().delete()
    alerts.watch()
    for days, left in ((6, 1), (2, 0)):
        age(TechnicalAlert.objects.all(), "queued_at", days=days)
        command("inbox_purge")
        assert TechnicalAlert.objects.count() == left


def test_a_poisoned_result_is_alerted_by_its_age_although_nothing_is_due(
    channel, simulator, configure
):
    configure(HTTP_TRIES=1, BREAKER_OPEN_SECONDS=3600)
    simulator.faults["results"] = Fault("fail")
    send()
    work()
    stuck = Message.objects.open().get()
    assert watch(channel) == []
    age(Message.objects.all(), "received_at", hours=2)
    [onset] = watch(channel)
    assert "Results to the hospital: a row has been open for too long" in onset
    assert f"the oldest, {stuck}, has been open for 12" in onset
    command("inbox_give_up", stuck.id, "--reason", "Poisoned")
    assert "Recovered: Results to the hospital: a row" in "".join(watch(channel))


def test_a_requeued_row_is_as_old_as_its_requeue(channel):
    send(formCd="NOPE")
    work_to_the_end()
    age(Message.objects.all(), "received_at", days=3)
    command("inbox_requeue", "--all-dead")
    assert watch(channel) == []


def test_a_purge_that_never_comes_is_alerted_until_one_is_done(channel):
    Heartbeat.objects.get_or_create(chore="inbox.purge")
    age(Heartbeat.objects.all(), "expected_since", hours=25)
    assert watch(channel) == []
    age(Heartbeat.objects.all(), "expected_since", hours=2)
    lines = watch(channel)[0].splitlines()
    assert lines[::2] == ["The nightly purge is late or failing", "It never went well."]
    command("inbox_purge")
    assert watch(channel)[0].startswith("Recovered")


def test_a_failed_purge_is_alerted_at_once(channel, monkeypatch):
    failing = retention.Step("lint removed", Form.objects.all(), lambda rows: 1 / 0)
    monkeypatch.setattr(retention, "RULES", [lambda: [failing]])
    with pytest.raises(CommandError, match="The other steps were done"):
        command("inbox_purge")
    assert "Unfinished: lint removed (ZeroDivisionError)." in watch(channel)[0]

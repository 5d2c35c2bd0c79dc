"""No phone is flooded."""

import pytest
from django.db import transaction

from inbox import ledger
from inbox.models import Message
from inbox.monitoring import alert_conditions
from simulator.faults import Fault
from survey.models import Notice, hashes
from survey.notices import scheduling
from tests.support.driving import age, command, notify, send, timeline, work, work_to_the_end
from tests.support.lives import NEW, OLD, sent
from tests.support.racing import race


def told():
    return [
        (each.title, each.detail.partition(".")[0]) for each in alert_conditions.find_present(set())
    ]


def surveys(count, first=0, **fields):
    for n in range(first, first + count):
        send(srvyDrawupNo=f"S-{n}", patno=f"P-{n}", **fields)


def let_pass(**how_long):
    age(Notice.objects.all(), "tried_at", "accepted_at", "remind_at", **how_long)


def test_one_dispatch_eight_times_is_one_message_and_one_more_after_the_interval(simulator):
    for _ in range(8):
        send()
        notify()
    assert len(sent(simulator)) == 1
    assert told() == [("NOTICE_MIN_INTERVAL_MINUTES holds notices back", "1 notice waits")]
    let_pass(minutes=10)
    assert (len(sent(simulator)), told()) == (2, [])


def test_a_number_gets_six_a_day_whoever_the_patients_are(simulator, viewer):
    surveys(15)
    surveys(1, first=15, mblNo=NEW)
    assert [phone for _, phone in sent(simulator)].count(OLD) == 6
    assert ("S-15", NEW) in sent(simulator)
    assert told() == [("NOTICE_DAILY_LIMIT holds notices back", "9 notices wait")]
    assert not Message.objects.open().exists()
    assert all(
        "its notices for the day" in viewer.get(each).text for each in ("/admin/", timeline("S-14"))
    )

    let_pass(hours=23)
    assert len(sent(simulator)) == 7
    let_pass(hours=1)
    assert len(sent(simulator)) == 13


def test_reminders_count_and_wait_too(simulator, configure):
    configure(REMINDER_HOURS=[1])
    surveys(4)
    notify()
    let_pass(hours=2)
    assert len(sent(simulator)) == 6
    assert told() == [("NOTICE_DAILY_LIMIT holds notices back", "2 notices wait")]
    let_pass(hours=24)
    assert len(sent(simulator)) == 8


def test_an_outage_of_days_saves_up_no_flood(simulator):
    simulator.faults["alimtalk"] = Fault("fail")
    surveys(7)
    for _ in range(2):
        notify()
        let_pass(hours=25)
    assert Notice.objects.count() == 6


def test_a_requeue_saves_up_no_flood(simulator):
    simulator.faults["alimtalk"] = Fault("code", code=-3003)
    surveys(7)
    for _ in range(2):
        notify()
        work_to_the_end()
    assert Message.objects.dead().count() == 7
    simulator.faults["alimtalk"] = Fault()
    command("inbox_requeue", "--all-dead", "--box", "outbox")
    assert len(sent(simulator)) == 6


@pytest.mark.django_db(transaction=True)
def test_two_beats_do_not_both_take_the_last_place(simulator, configure):
    configure(NOTICE_DAILY_LIMIT=1)
    surveys(2)
    work()

    def queue(number):
        @transaction.atomic
        def under_its_lock():
            ledger.lock(hashes.subject(number))
            scheduling._queue([hashes.subject(number)])

        return under_its_lock

    race(queue("S-0"), queue("S-1"))
    assert Notice.objects.count() == 1

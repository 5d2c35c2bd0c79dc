from datetime import time

import pytest
from django.utils import timezone

from config.environment import DailyHours
from inbox.models import Pause
from inbox.monitoring import alert_conditions
from survey.models import Schedule
from survey.notices import overdue
from tests.support.driving import age, notify, send, work


@pytest.fixture
def held_for_hours(simulator):
    Pause.objects.create(topic="notices")
    send()
    notify()
    assert alert_conditions.find_present(set()) == []
    age(Schedule.objects.all(), "due_at", hours=3)


def test_a_notice_that_is_held_for_long_is_alerted_and_shows_its_age(held_for_hours, viewer):
    [condition] = alert_conditions.find_present(set())
    assert condition.detail.endswith("Notices are paused.")
    assert "The oldest fell due 3 h ago." in viewer.get("/admin/").text


def test_quiet_hours_neither_raise_the_alert_nor_end_it(held_for_hours, configure):
    hour = timezone.localtime().hour
    configure(QUIET_HOURS=DailyHours(time(hour), time((hour + 2) % 24)))
    assert alert_conditions.find_present(set()) == []
    assert len(alert_conditions.find_present({overdue.KEY})) == 1


def test_waiting_out_the_least_interval_is_not_called_overdue(simulator, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=1000)
    send()
    notify()
    send()
    work()
    age(Schedule.objects.all(), "due_at", hours=3)
    [told] = alert_conditions.find_present(set())
    assert told.title == "NOTICE_MIN_INTERVAL_MINUTES holds notices back"

import pytest
from django.db import OperationalError, connection
from kombu.utils.imports import symbol_by_name

from config.celery import app
from standalone import beat_schedule


def refuse(*_):
    raise OperationalError("The database is away.")


@pytest.mark.django_db(transaction=True)
def test_beat_keeps_its_schedule_when_it_cannot_read_it_again(monkeypatch, settings):
    beat_schedule.write()
    scheduler = symbol_by_name(settings.CELERY_BEAT_SCHEDULER)(app)
    scheduler._finalize.cancel()  # it would save the schedule at exit, with no database
    chores = set(scheduler.schedule)
    monkeypatch.setattr("django_celery_beat.schedulers.SCHEDULE_SYNC_MAX_INTERVAL", 0)
    with connection.execute_wrapper(refuse):
        assert set(scheduler.schedule) == chores
    assert "inbox.sweep" in chores

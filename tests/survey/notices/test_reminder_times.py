from datetime import UTC, datetime, timedelta

import pytest

from survey.models import Assignment, Form, Notice
from survey.notices import reminder_times

FIRST_AT = datetime(2027, 1, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("hours", "sent_at_hour", "next_hour"),
    [
        ([48, 120], 48, 120),
        ([48, 120], 83.9, 120),
        ([48, 120], 84, None),
        ([120, 24, 48, 24], 50, 120),
        ([0.5, 1], 0.7, 1),
        ([0.5, 1], 0.8, None),
    ],
)
def test_a_reminder_is_skipped_if_the_last_went_more_than_halfway_to_it(
    monkeypatch, hours, sent_at_hour, next_hour
):
    first = Notice(accepted_at=FIRST_AT)
    monkeypatch.setattr(Notice.objects, "get", lambda pk: first)
    reminder = Notice(assignment=Assignment(form=Form(reminder_hours=hours)), reminds_of=first.pk)
    expected = FIRST_AT + timedelta(hours=next_hour) if next_hour else None
    assert reminder_times.next_after(reminder, FIRST_AT + timedelta(hours=sent_at_hour)) == expected

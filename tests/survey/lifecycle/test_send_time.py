import pytest

from survey.lifecycle import send_time
from survey.lifecycle.send_time import Timing


@pytest.mark.parametrize(
    ("text", "timing"),
    [
        ("2099-01-05", Timing.GIVEN),
        ("0001-01-01T00:00:00", Timing.BLANK),
        ("1900-01-01", Timing.BLANK),
        ("9999-12-31", Timing.NEVER),
        ("99999999", Timing.NEVER),
        ("29991231235959", Timing.NEVER),
        ("2099-12-31", Timing.NEVER),
        ("2207-03-01", Timing.UNREADABLE),
        ("0027-03-01", Timing.UNREADABLE),
        ("1901011210", Timing.UNREADABLE),  # seconds since 1970 that look like a day and an hour
        ("270301091000", Timing.UNREADABLE),
    ],
)
def test_a_year_far_from_ours_is_no_time_to_send_at(text, timing):
    assert send_time.read(text).timing == timing

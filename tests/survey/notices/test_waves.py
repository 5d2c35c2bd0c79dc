from datetime import datetime

from survey.notices import waves


def test_a_wave_is_five_seconds_in_any_time_zone():
    moments = ("09:00:04.999+09:00", "09:00:05+09:00", "00:00:09.999Z", "00:00:10Z")
    names = [waves.name_of(datetime.fromisoformat(f"2027-01-05T{each}")) for each in moments]
    assert names == [f"wave-20270105-0000{second}" for second in ("00", "05", "05", "10")]

from datetime import date

from survey.reporting.uptake import periods


def test_months_go_back_over_the_years_end():
    assert periods.up_to("month", date(2027, 1, 31))[::11] == [date(2026, 2, 1), date(2027, 1, 1)]
    assert periods.last_day_of("month", date(2028, 2, 1)) == date(2028, 2, 29)

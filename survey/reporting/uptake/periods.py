"""The days, weeks and months by which uptake is counted. Each of the three is a grain."""

from datetime import date, timedelta

# How many periods of each grain the screen shows.
SHOWN = {"day": 28, "week": 26, "month": 12}


def start_of(grain: str, day: date) -> date:
    days_in = {"day": 0, "week": day.weekday(), "month": day.day - 1}  # weeks begin on Monday
    return day - timedelta(days=days_in[grain])


def last_day_of(grain: str, start: date) -> date:
    following = start_of(grain, start + timedelta(days={"day": 1, "week": 7, "month": 31}[grain]))
    return following - timedelta(days=1)


def up_to(grain: str, last_day: date) -> list[date]:
    """List the first day of each period that is shown, oldest first."""
    starts = [start_of(grain, last_day)]
    while len(starts) < SHOWN[grain]:
        starts.append(start_of(grain, starts[-1] - timedelta(days=1)))
    return starts[::-1]

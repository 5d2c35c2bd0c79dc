from datetime import date, timedelta

# How many of each grain the screen shows.
SHOWN = {"day": 28, "week": 26, "month": 12}


def start_of(grain: str, day: date) -> date:
    """Weeks begin on Monday."""
    return day - timedelta(days={"day": 0, "week": day.weekday(), "month": day.day - 1}[grain])


def last_day_of(grain: str, start: date) -> date:
    following = start_of(grain, start + timedelta(days={"day": 1, "week": 7, "month": 31}[grain]))
    return following - timedelta(days=1)


def up_to(grain: str, last_day: date) -> list[date]:
    """The starts of those that are shown, oldest first."""
    starts = [start_of(grain, last_day)]
    while len(starts) < SHOWN[grain]:
        starts.append(start_of(grain, starts[-1] - timedelta(days=1)))
    return starts[::-1]

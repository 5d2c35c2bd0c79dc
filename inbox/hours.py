from datetime import datetime, time


def is_within(hours: tuple[time, time], local_moment: datetime) -> bool:
    """Hours that end before they start run over midnight."""
    start, end = hours
    now = local_moment.time()
    return start <= now < end if start < end else not end <= now < start

"""A wave is the notices sent within the same few seconds. A provider can list it in one call."""

from datetime import UTC, datetime, timedelta

LENGTH = timedelta(seconds=5)


def start_of(tried_at: datetime) -> datetime:
    return tried_at - (tried_at - datetime.fromtimestamp(0, UTC)) % LENGTH


def name_of(tried_at: datetime) -> str:
    return f"{start_of(tried_at).astimezone(UTC):wave-%Y%m%d-%H%M%S}"

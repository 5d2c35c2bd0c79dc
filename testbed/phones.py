"""Mobile numbers for invented patients. A notice masks the name, so it is known by its number."""

from collections.abc import Mapping
from typing import Any

PER_EXCHANGE = 7000  # the simulator gives some higher endings a behaviour of their own


def number(place: int) -> str:
    """Each place has its own number. Korea gives out no mobile number that begins with 010-0."""
    return f"010-{place // PER_EXCHANGE:04}-{place % PER_EXCHANGE:04}"


def of_message(message: Mapping[str, Any]) -> str:
    return str(message["mblNo"]).replace("-", "")


def of_notice(notice: Mapping[str, Any]) -> str:
    return str(notice["recipientNo"])

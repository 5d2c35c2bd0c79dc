"""Whom a patient calls for help."""

import re

import phonenumbers
from django.conf import settings

DIGITS = re.compile(r"\+?(?:\(\d+\)|\d)(?:[ .-]?(?:\(\d+\)|\d))*")


def emergency() -> dict[str, str]:
    """The setting's words, and the first number in them that can be dialled; a room's cannot."""
    words = settings.ENV.EMERGENCY_CONTACT
    numbers = (re.sub(r"\(0\)|[ ()]", "", each) for each in DIGITS.findall(words))
    return {"words": words, "number": next(filter(_can_be_dialled, numbers), "")}


def _can_be_dialled(digits: str) -> bool:
    region = settings.ENV.PHONE_REGION
    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return False
    is_short = phonenumbers.is_valid_short_number_for_region(number, region)
    return is_short or phonenumbers.is_possible_number(number)

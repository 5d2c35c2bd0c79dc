"""Whom a patient calls for help."""

import re

from django.conf import settings

DIGITS = re.compile(r"\+?(?:\(\d+\)|\d)(?:[ .-]?(?:\(\d+\)|\d))*")
SHORTEST_NUMBER = 3  # by length alone: lists of short numbers lack new helplines, such as 109


def emergency() -> dict[str, str]:
    """The setting's words, and the first number in them."""
    words = settings.ENV.EMERGENCY_CONTACT
    numbers = (re.sub(r"\(0\)|[ ()]", "", each) for each in DIGITS.findall(words))
    dialled = (each for each in numbers if len(each) >= SHORTEST_NUMBER)
    return {"words": words, "number": next(dialled, "")}

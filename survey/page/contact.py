"""Whom a patient calls for help."""

import re

from django.conf import settings

GROUP = r"(?:\(?\d+\)|\d+)"
# A space joins groups only before the first dash, and never the "24" of "119 24시간".
SPACED = r"(?<=\))\d+| (?:\(\d+\)|\d{3,}|\d+\b)"
DASHED = rf"[.\-\u2010-\u2015]{GROUP}| - \d{{3,}}"
DIGITS = re.compile(rf"\+?{GROUP}(?:{SPACED})*(?:{DASHED})*")
SHORTEST_NUMBER = 3  # by length alone: lists of short numbers lack new helplines, such as 109


def emergency() -> dict[str, str]:
    """The setting's words, and the first number in them."""
    words = settings.ENV.EMERGENCY_CONTACT
    found = DIGITS.findall(words.replace("(0)", ""))  # dialled only from within the country
    numbers = (re.sub("[\u2010-\u2015]", "-", re.sub("[ ()]", "", each)) for each in found)
    dialled = (each for each in numbers if len(each) >= SHORTEST_NUMBER)
    return {"words": words, "number": next(dialled, "")}

"""Finding the number to dial in the words of EMERGENCY_CONTACT."""

import re

GROUP = r"(?:\(?\d+\)|\d+)"
# A space joins groups only before the first dash, and never the "24" of "119 24시간".
SPACED = r"(?<=\))\d+| (?:\(\d+\)|\d{3,}|\d+\b)"
DASHED = rf"[.\-\u2010-\u2015]{GROUP}| - \d{{3,}}"
DIGITS = re.compile(rf"\+?{GROUP}(?:{SPACED})*(?:{DASHED})*")
SHORTEST_NUMBER = 3  # by length alone: lists of short numbers lack new helplines, such as 109


def first_number(words: str) -> str:
    """The first phone number in the words, for a `tel:` link. Blank if there is none."""
    for found in DIGITS.findall(words.replace("(0)", "")):  # "+82 (0)2" is dialled without the 0
        number = re.sub("[\u2010-\u2015]", "-", re.sub("[ ()]", "", found))
        if len(number) >= SHORTEST_NUMBER:
            return number
    return ""

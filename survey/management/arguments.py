"""Arguments that several commands take."""

from argparse import ArgumentTypeError
from datetime import date

from inbox.text import dates


def read_day(text: str) -> date:
    try:
        return dates.read_day(text)
    except dates.UnreadableDate as error:
        raise ArgumentTypeError(f"{text} {error.fault}.") from None

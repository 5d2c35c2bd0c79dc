"""A message as the hospital writes it, to be spoilt in one way at a time."""

import json

from tests.support.driving import MESSAGE

CLEAN = json.dumps(MESSAGE, ensure_ascii=False)


def with_member(text):
    return f"{CLEAN[:-1]}, {text}}}".encode()

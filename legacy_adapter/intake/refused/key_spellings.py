"""How a key may be written in a request."""

import base64
import re
from collections.abc import Iterator
from functools import cache
from html.entities import codepoint2name

from inbox.text import charsets
from legacy_adapter.formats.opening import FORMATS
from legacy_adapter.profile.routes import Route

SHORT_KEY = 8  # a shorter one may well be a part of a patient's number, and must not spoil that
LONGEST_KEY = 1000


def usual_spellings(key: str, route: Route) -> Iterator[bytes]:
    """For a sender's own key, which is too dear to compile into every spelling each time."""
    for charset in {"utf-8", route.charset} if len(key) <= LONGEST_KEY else ():
        escaped = {FORMATS[name].escape(key, charset) for name in (route.format, "form")}
        yield from (charsets.encode(each, charset, "replace") for each in {key, *escaped})


def exactly(spelling: bytes) -> re.Pattern[bytes]:
    return _whole_if_short(re.escape(spelling), len(spelling))


@cache
def in_any_spelling(key: str) -> re.Pattern[bytes]:
    """Each character plain or escaped in any of the formats, also in UTF-16; or all in Base64."""
    in_base64 = re.escape(base64.b64encode(key.encode()).decode().rstrip("="))
    rest = "".join(rf"\0{{0,3}}(?:{'|'.join(_forms_of(each))})" for each in key[1:])
    # Where every branch starts with a plain character, a search skips ahead quickly.
    branches = [*(first + rest for first in _forms_of(key[0])), in_base64]
    return _whole_if_short(f"(?:{'|'.join(branches)})".encode(), len(key))


def _forms_of(character: str) -> list[str]:
    code, plain = ord(character), re.escape(character)
    forms = [plain, f"%(?i:(?:25)?{code:02x})", rf"\\u(?i:{code:04x})"]
    forms.append(f"&#(?i:0*{code}|x0*{code:x});")
    if name := {**codepoint2name, ord("'"): "apos"}.get(code):
        forms.append(f"&{name};")
    if not character.isalnum():
        forms.append(r"\+" if character == " " else rf"\\{plain}")
    return forms


def _whole_if_short(pattern: bytes, length: int) -> re.Pattern[bytes]:
    if length < SHORT_KEY:
        pattern = rb"(?:(?<!\w)|(?<=%[0-9A-Fa-f]{2}))" + pattern + rb"(?!\w)"
    return re.compile(pattern)

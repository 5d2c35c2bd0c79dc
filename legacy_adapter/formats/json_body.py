"""From a request's bytes to the values of the fields that we know."""

import json
import re
from collections import defaultdict
from functools import cache
from typing import Any

from django.conf import settings

from inbox.text.charsets import decode
from legacy_adapter.refusal import Refusal

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
# How each format begins. No JSON begins so, whatever Content-Encoding says or leaves out.
COMPRESSIONS = {
    "gzip": (b"\x1f\x8b",),
    "deflate": (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"),
    "zstd": (b"\x28\xb5\x2f\xfd",),
}
FIELDS = (
    "srvyDrawupNo",
    "patno",
    "formCd",
    "srvyNo",
    "msgType",
    "sendYn",
    "sendDtm",
    "patNm",
    "mblNo",
    "msgId",
)


class _Members(list[tuple[str, Any]]):
    """A JSON object, in which a name may stand twice."""


def their_name(field: str) -> str:
    return str(settings.ENV.INTAKE_FIELD_NAMES.get(field, field))


def fold(name: str) -> str:
    return name.strip().replace("_", "").lower()


def read_fields(body: bytes, charset: str) -> defaultdict[str, set[str | None]]:
    """Each field's distinct values, trimmed. None stands for a value of another type."""
    ours = _by_folded_name(tuple(settings.ENV.INTAKE_FIELD_NAMES.items()))
    values: defaultdict[str, set[str | None]] = defaultdict(set)
    for name, value in _members(_text(body, charset)):
        if field := ours.get(fold(name)):
            text = "" if value is None else value
            values[field].add(text.strip() if isinstance(text, str) else None)
    return values


@cache
def _by_folded_name(renamed: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return {fold(dict(renamed).get(field, field)): field for field in FIELDS}


def _text(body: bytes, charset: str) -> str:
    for name, beginnings in COMPRESSIONS.items():
        if body.startswith(beginnings):
            detail = f"The body is compressed with {name}. Send it uncompressed."
            raise Refusal(400, "bad_encoding", detail)
    try:
        return decode(body, charset)
    except LookupError:
        raise Refusal(415, "unknown_charset", f"The charset {charset[:40]!a} is unknown.") from None
    except UnicodeDecodeError as error:
        raise Refusal(
            400,
            "bad_encoding",
            f"The body is not valid {charset} at byte {error.start}. Declare its charset in "
            "Content-Type, as in application/json; charset=EUC-KR.",
        ) from None


def _members(text: str) -> _Members:
    too_deep = Refusal(400, "too_deep", f"The body is nested over {MAX_DEPTH} levels deep.")
    try:
        document = _decoder.decode(text)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        detail = f"The body is not JSON: {error.msg} (character {error.pos})."
        raise Refusal(400, "bad_json", detail) from None
    if not isinstance(document, _Members):
        raise Refusal(400, "bad_json", "The body must be one JSON object.")
    if _depth(document) > MAX_DEPTH:
        raise too_deep
    return document


def _depth(document: _Members) -> int:
    depth = 0
    level: list[Any] = [document]
    while level := [node for node in level if isinstance(node, list)]:
        depth += 1
        level = [
            child[1] if isinstance(node, _Members) else child for node in level for child in node
        ]
    return depth


def _digits_if_whole(literal: str) -> str | float:
    whole = re.fullmatch(r"(-?\d+)\.0+", literal)
    return whole[1] if whole else float(literal)


# Numbers keep their digits as written. Not strict: a raw line break in a memo is no reason to
# refuse a message.
_decoder = json.JSONDecoder(
    object_pairs_hook=_Members, parse_int=str, parse_float=_digits_if_whole, strict=False
)

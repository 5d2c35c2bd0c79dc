"""Taking one patient out of the refused requests, and leaving the others in where it can."""

import html
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from inbox.text import charsets
from legacy_adapter import profile
from legacy_adapter.formats.document import Node
from legacy_adapter.intake import parsing
from legacy_adapter.intake.refused.capture import Capture
from legacy_adapter.models import RefusedRequest
from legacy_adapter.profile.fields import Unusable
from legacy_adapter.profile.paths import View
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal

ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\(/)|&#?\w{1,10};")


class Part(NamedTuple):
    patient_number: str  # blank if the route cannot read it
    text: str


def erase(patient_number: str, dry_run: bool) -> list[int]:
    """The ids of those that hold something of her. In the caller's transaction."""
    rows = RefusedRequest.objects.order_by("pk")
    found = []
    for pk in rows.values_list("pk", flat=True) if patient_number else ():
        one = rows.filter(pk=pk)  # one body in memory at a time
        # Only hers are locked, since a repeat of a locked one waits to be counted.
        if _holds(one.first(), patient_number) and _holds(
            row := one.select_for_update().first(), patient_number
        ):
            found.append(pk)
            if row and not dry_run:
                _take_out(row, patient_number)
    return found


def _holds(row: RefusedRequest | None, number: str) -> bool:
    if row is None:
        return False
    parts = _parts_of(row)
    return any(_is_hers(part, number) for part in parts) or _names_her_elsewhere(row, parts, number)


def _take_out(row: RefusedRequest, number: str) -> None:
    parts = _parts_of(row)
    others = [part for part in parts if not _is_hers(part, number)]
    if parts and not others:
        row.delete()
    else:
        RefusedRequest.objects.filter(pk=row.pk).reduce_to([*others] or None)


def _parts_of(row: RefusedRequest) -> list[Part]:
    """None at all, unless a route can tell whose they are."""
    if row.parts:
        return [Part(*part) for part in row.parts]
    capture = None if row.gap else Capture.of(row)
    if capture is None:
        return []
    current = profile.current()
    for route in current.routes_at(capture.head["path"]) or current.routes:
        view = View(route, capture.parcel)
        with suppress(Exception):  # no body, however odd, may keep a patient from being erased
            parts = [_part(route, view, node) for node in parsing.nodes_in(route, view)]
            if any(part.patient_number for part in parts):
                return parts
    return []


def _part(route: Route, view: View, node: Node) -> Part:
    values = {}
    for name, field in route.fields.items():  # a form's excerpt has only the fields that were read
        with suppress(Unusable, Refusal):
            values[name] = field.read(view, node)
    return Part(values.get("patno", ""), view.document.excerpt(node))


def _is_hers(part: Part, number: str) -> bool:
    if part.patient_number:
        return part.patient_number.lstrip("0") == number.lstrip("0")
    return _occurs(_with_any_zeros(number), part.text.encode(errors="replace"))


def _names_her_elsewhere(row: RefusedRequest, parts: list[Part], number: str) -> bool:
    """Beside the parts of other patients, only her number as it is written counts."""
    capture = Capture.of(row)
    if capture is None:
        return False
    pattern = _whole(re.escape(number), number) if parts else _with_any_zeros(number)
    if any(_occurs(pattern, part.text.encode(errors="replace")) for part in parts):
        return False  # such as another patient's order number
    head = capture.head
    beside = "\n".join([head["path"], head["query"], *head["headers"].values()])
    return _occurs(pattern, beside.encode() + b"\n" + capture.body, head["charset"])


def _with_any_zeros(number: str) -> re.Pattern[str]:
    return _whole(f"0*{re.escape(number.lstrip('0') or '0')}", number)


def _whole(pattern: str, number: str) -> re.Pattern[str]:
    """A letter may stand beside a number, as in PT0012, but not beside a letter."""
    before, after = ("0-9" if end.isdigit() else "0-9A-Za-z" for end in (number[0], number[-1]))
    return re.compile(f"(?<![{before}]){pattern}(?![{after}])")


def _occurs(pattern: re.Pattern[str], data: bytes, declared: str = "") -> bool:
    """The charset and the escapes may be the very reason for the refusal, so none is relied on."""
    codecs = {"utf-8"}
    if not pattern.pattern.isascii():
        for charset in (declared, *(route.charset for route in profile.current().routes)):
            with suppress(LookupError):
                codecs.add(charsets.encoding(charset).codec_info.name)
    plain = data.replace(b"\0", b"")  # which makes ASCII of UTF-16's digits
    texts = (
        spelling.decode(codec, "replace")
        for spelling in {plain, unquote_to_bytes(plain)}
        for codec in codecs
    )
    return any(
        pattern.search(text) or pattern.search(ESCAPE.sub(_unescaped, text)) for text in texts
    )


def _unescaped(escape: re.Match[str]) -> str:
    """Of JSON or XML."""
    return chr(int(escape[1], 16)) if escape[1] else escape[2] or html.unescape(escape[0])

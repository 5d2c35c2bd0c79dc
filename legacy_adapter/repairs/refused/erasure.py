"""Erasing one patient from the refused requests. Other patients' parts stay where possible."""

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
from legacy_adapter.profile.fields import UnusableValue
from legacy_adapter.profile.paths import View
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal
from survey.models import hashes

ESCAPE = re.compile(r"\\u(?P<code>[0-9a-fA-F]{4})|\\(?P<slash>/)|&#?\w{1,10};")


class Part(NamedTuple):
    """The text of one dispatch in a request."""

    patient_number: str  # blank if the route cannot read it
    text: str


def erase(patient_number: str, dry_run: bool) -> list[int]:
    """Erase the patient, in the caller's transaction. Returns the ids of the requests affected."""
    if not patient_number:
        return []
    found = []
    for pk in RefusedRequest.objects.order_by("pk").values_list("pk", flat=True):
        this_request = RefusedRequest.objects.filter(pk=pk)  # one body in memory at a time
        # Look before locking, because the answer to a repeat of a locked request has to wait.
        if not _holds_patient(this_request.first(), patient_number):
            continue
        row = this_request.select_for_update().first()
        if row and _holds_patient(row, patient_number):
            found.append(pk)
            if not dry_run:
                _take_out(row, patient_number)
    return found


def numbers_by_key() -> dict[str, str]:
    """The patient numbers that can be read in the refused requests, by their keyed hashes."""
    rows = RefusedRequest.objects.iterator(1)
    numbers = {part.patient_number for row in rows for part in _parts_of(row)}
    return {hashes.patient(number): number for number in numbers if number}


def _holds_patient(row: RefusedRequest | None, number: str) -> bool:
    if row is None:
        return False
    if hashes.patient(number) in (row.patient_keys or ()):
        return True  # even if today's profile can no longer read her number
    parts = _parts_of(row)
    return any(_is_about(part, number) for part in parts) or _is_outside_parts(number, row, parts)


def _take_out(row: RefusedRequest, number: str) -> None:
    parts = _parts_of(row)
    others = [part for part in parts if not _is_about(part, number)]
    if parts and not others:
        row.delete()
    else:
        RefusedRequest.objects.filter(pk=row.pk).wipe([*others] or None)


def _parts_of(row: RefusedRequest) -> list[Part]:
    """Split the request into its dispatches. Empty unless a route can read a patient number."""
    if row.parts:
        return [Part(*part) for part in row.parts]
    capture = Capture.of(row)
    if row.gap or capture is None:
        return []
    for route in capture.possible_routes:
        view = View(route, capture.parcel)
        with suppress(Exception):  # no body, however odd, may keep a patient from being erased
            parts = [_read_part(route, view, node) for node in parsing.nodes_in(route, view)]
            if any(part.patient_number for part in parts):
                return parts
    return []


def _read_part(route: Route, view: View, node: Node) -> Part:
    values = {}
    for name, field in route.fields.items():  # a form's excerpt has only the fields that were read
        with suppress(UnusableValue, Refusal):
            values[name] = field.read(view, node)
    return Part(values.get("patno", ""), view.document.excerpt(node))


def _is_about(part: Part, number: str) -> bool:
    if part.patient_number:
        return part.patient_number.lstrip("0") == number.lstrip("0")
    return _occurs(_with_any_zeros(number), part.text.encode(errors="replace"))


def _is_outside_parts(number: str, row: RefusedRequest, parts: list[Part]) -> bool:
    """Search the rest of the request. Leading zeros may differ only if it could not be split."""
    capture = Capture.of(row)
    if capture is None:
        return False
    pattern = _delimited(re.escape(number), number) if parts else _with_any_zeros(number)
    if any(_occurs(pattern, part.text.encode(errors="replace")) for part in parts):
        return False  # such as another patient's order number
    head = capture.head
    beside = "\n".join([head["path"], head["query"], *head["headers"].values()])
    return _occurs(pattern, beside.encode() + b"\n" + capture.body, head["charset"])


def occurs_in(number: str, data: bytes, charset: str) -> bool:
    return _occurs(_with_any_zeros(number), data, charset)


def _with_any_zeros(number: str) -> re.Pattern[str]:
    return _delimited(f"0*{re.escape(number.lstrip('0') or '0')}", number)


def _delimited(pattern: str, number: str) -> re.Pattern[str]:
    """Match no part of a longer number. A letter may touch a digit, as in PT0012."""
    before, after = ("0-9" if end.isdigit() else "0-9A-Za-z" for end in (number[0], number[-1]))
    return re.compile(f"(?<![{before}]){pattern}(?![{after}])")


def _occurs(pattern: re.Pattern[str], data: bytes, declared: str = "") -> bool:
    """Search in every likely charset and escaping, since a wrong one may be why it was refused."""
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
    """The character that an escape of JSON or XML stands for."""
    if escape["code"]:
        return chr(int(escape["code"], 16))
    return escape["slash"] or html.unescape(escape[0])

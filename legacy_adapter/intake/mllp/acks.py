"""What a message is answered with, by HL7's two modes of acknowledgement."""

import secrets
from typing import NamedTuple

from django.utils import timezone

from inbox.text import charsets
from legacy_adapter import language
from legacy_adapter.formats.hl7.header import Header
from legacy_adapter.intake.receiving import Reception
from legacy_adapter.refusal import Refusal

ON_SUCCESS, ON_FAILURE = ("AL", "SU"), ("AL", "ER")
CONDITIONS = ("AL", "NE", "ER", "SU")
USUAL_VERSION = "2.5.1"
MSA_TEXT_LENGTH, ERR_TEXT_LENGTH = 80, 250


class Fault(NamedTuple):
    application_code: str
    accept_code: str
    condition: tuple[str, str]  # of HL7's table 0357


SEQUENCE = ("100", "Segment sequence error")
MISSING = ("101", "Required field missing")
INTERNAL = ("207", "Application internal error")
BAD_CONTENT = Fault("AE", "CE", ("102", "Data type error"))
TRY_AGAIN = Fault("AR", "CE", INTERNAL)
# By a refusal's code. Any other is one of the two above.
FAULTS = {
    "bad_hl7": Fault("AR", "CR", SEQUENCE),
    "bad_hl7_header": Fault("AR", "CR", MISSING),
    "bad_hl7_version": Fault("AR", "CR", ("203", "Unsupported version id")),
    "unknown_charset": Fault("AR", "CR", ("103", "Table value not found")),
    "bad_key": Fault("AR", "CR", INTERNAL),
    "bad_hl7_processing": Fault("AE", "CR", ("202", "Unsupported processing id")),
    "bad_segment": Fault("AE", "CE", SEQUENCE),
    "no_dispatch": Fault("AE", "CE", SEQUENCE),
    "idempotency_key_reused": Fault("AE", "CE", ("205", "Duplicate key identifier")),
    "business_error": Fault("AE", "CE", INTERNAL),
    "too_large": Fault("AE", "CE", INTERNAL),
}


class Ack(NamedTuple):
    code: str  # its MSA-1
    body: bytes  # without the frame


def acks_for(reception: Reception) -> list[Ack]:
    """None, one or two, as the message asks. It needs no database."""
    header, charset = _header_of(reception)
    return [
        Ack(code, _written(header, charset, code, reception.refusal))
        for code in _codes(header, reception.refusal)
    ]


def is_never_answered(reception: Reception) -> bool:
    """Its sender then cannot tell a failure from a success."""
    header, _ = _header_of(reception)
    return _conditions(header) == ("NE", "NE")


def _header_of(reception: Reception) -> tuple[Header, str]:
    route = reception.route
    declared = route.charset if route.always_charset else ""
    return Header.as_far_as_readable(reception.view.parcel.body, declared, route.charset)


def _conditions(header: Header) -> tuple[str, str]:
    """When it wants the accept ACK, and when the application's. Original mode is NE and AL."""
    if header.code(9) == "ACK":
        return "NE", "NE"
    accept, application = header.code(15), header.code(16)
    if accept in CONDITIONS:
        return accept, application if application in CONDITIONS else "NE"
    return ("AL", application) if application in ("NE", "ER", "SU") else ("NE", "AL")


def _codes(header: Header, refusal: Refusal | None) -> list[str]:
    accept, application = _conditions(header)
    if refusal is None:
        return [code for code, when in (("CA", accept), ("AA", application)) if when in ON_SUCCESS]
    if accept in ON_FAILURE:  # what is not accepted never reaches the application
        return [_fault(refusal).accept_code]
    return [_fault(refusal).application_code] if application in ON_FAILURE else []


def _fault(refusal: Refusal) -> Fault:
    fault = FAULTS.get(refusal.code, TRY_AGAIN if refusal.outcome == "unavailable" else BAD_CONTENT)
    return fault._replace(condition=MISSING) if "is required" in refusal.detail else fault


def _written(header: Header, charset: str, code: str, refusal: Refusal | None) -> bytes:
    delimiters = header.delimiters
    segments = [_msh(header, charset), ["MSA", code, header.field(10)]]
    if refusal:
        detail = language.detail_of(refusal, "" if header.declares_ascii else charset)
        segments[1].append(delimiters.escaped(detail[:MSA_TEXT_LENGTH]))
        segments.append(_err(header, refusal, detail))
    text = "".join(delimiters.field.join(each).rstrip(delimiters.field) + "\r" for each in segments)
    return (
        charsets.encode(text, charset, "replace") if charset else text.encode("latin-1", "replace")
    )


def _msh(header: Header, charset: str) -> list[str]:
    theirs, version = header.field, header.version or (2, 5, 1)
    parts = 3 if version >= (2, 3, 1) else 2 if version >= (2, 2) else 1
    kind = ["ACK", header.code(9, 2), "ACK"][:parts]
    never = "NE" if header.code(15) in CONDITIONS or header.code(16) in CONDITIONS else ""
    fields = {
        2: "".join(header.delimiters[1:]),
        3: theirs(5),
        4: theirs(6),
        5: theirs(3),
        6: theirs(4),
        7: timezone.localtime().strftime("%Y%m%d%H%M%S%z"),
        9: header.delimiters.component.join(kind),
        10: secrets.token_hex(10),
        11: theirs(11) or "P",
        12: theirs(12) or USUAL_VERSION,
        15: never,
        16: never,
        18: theirs(18) if charset else "",
        20: theirs(20) if charset else "",
    }
    return ["MSH", *(fields.get(number, "") for number in range(2, 21))]


def _err(header: Header, refusal: Refusal, detail: str) -> list[str]:
    delimiters = header.delimiters
    number, name = _fault(refusal).condition
    reason = delimiters.escaped(detail[:ERR_TEXT_LENGTH])
    if header.version and header.version < (2, 5):  # it had one field then
        condition = delimiters.subcomponent.join([number, reason, "HL70357"])
        return ["ERR", delimiters.component * 3 + condition]
    condition = delimiters.component.join([number, name, "HL70357"])
    return ["ERR", "", "", condition, "E", delimiters.escaped(refusal.code), "", "", reason]

"""The hospital's message: what makes it acceptable, and what it means."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from legacy_adapter.formats.json_body import fold, read_fields, their_name
from legacy_adapter.formats.send_time import parse_send_time
from legacy_adapter.refusal import Refusal
from survey.notices import phone_numbers
from survey.registration import Dispatch

MAX_LENGTH = 200
MESSAGE_TYPES = ("SEND", "SUBMIT", "CANCEL")


@dataclass(frozen=True)
class LegacyMessage:
    survey_number: str
    patient_number: str
    form_code: str
    survey_code: str
    dispatch_id: str
    kind: str
    wants_notice: bool
    # These three never refuse a message. None: given, but unusable.
    name: str | None
    phone: str | None
    send_time: str | None

    @classmethod
    def parse(cls, body: bytes, charset: str) -> Self:
        """Raises Refusal for what could never succeed."""
        fields = read_fields(body, charset)

        def identifier(field: str, required: bool = False) -> str:
            return _identifier(field, fields[field], required)

        survey_number = identifier("srvyDrawupNo", required=True)
        patient_number = identifier("patno", required=True)
        form_code = identifier("formCd", required=True)
        return cls(
            survey_number,
            patient_number,
            form_code,
            survey_code=identifier("srvyNo") or form_code,
            dispatch_id=identifier("msgId"),
            kind=_choice("msgType", fields["msgType"], MESSAGE_TYPES),
            wants_notice=_choice("sendYn", fields["sendYn"], ("Y", "N")) == "Y",
            name=_optional(fields["patNm"]),
            phone=_optional(fields["mblNo"]),
            send_time=_optional(fields["sendDtm"]),
        )

    def as_dispatch(self, received_at: datetime) -> tuple[Dispatch, list[str]]:
        """The message in the survey's terms, and a remark on each value that was of no use."""
        phone = self.phone and phone_numbers.mobile_number(self.phone)
        send_time = parse_send_time(self.send_time) if self.send_time else None
        remarks = []
        if self.name is None:
            remarks.append(f"{their_name('patNm')} is unusable and was ignored.")
        if phone is None:
            remarks.append(f"{their_name('mblNo')} is not a usable mobile number.")
        if self.send_time != "" and send_time is None:
            remarks.append(f"{their_name('sendDtm')} is unreadable; the time of receipt was used.")
        dispatch = Dispatch(
            survey_number=self.survey_number,
            patient_number=self.patient_number,
            form_code=self.form_code,
            dispatch_id=self.dispatch_id,
            name=self.name or "",
            phone=phone,
            wants_notice=self.wants_notice,
            notice_due_at=max(send_time or received_at, received_at),
        )
        return dispatch, remarks


def _identifier(field: str, values: set[str | None], required: bool = False) -> str:
    if len(values) > 1:
        raise _refusal(field, "is given twice with different values")
    value = next(iter(values), "")
    if value is None:
        raise _refusal(field, "must be a string or a whole number")
    if required and not value:
        raise _refusal(field, "is required, and is missing or blank")
    if len(value) > MAX_LENGTH:
        raise _refusal(field, f"is over {MAX_LENGTH} characters")
    if not value.isprintable():
        raise _refusal(field, "must be printable text")
    return value


def _choice(field: str, values: set[str | None], choices: tuple[str, ...]) -> str:
    """The first choice is the default."""
    value = _identifier(field, {value and fold(value).upper() for value in values}) or choices[0]
    if value not in choices:
        raise _refusal(field, f"must be one of {', '.join(choices)}")
    return value


def _optional(values: set[str | None]) -> str | None:
    value = next(iter(values), "")
    if value is None or len(values) > 1:
        return None
    value = " ".join(value.split())
    return value if len(value) <= MAX_LENGTH and value.isprintable() else None


def _refusal(field: str, fault: str) -> Refusal:
    return Refusal(400, "bad_field", f"{their_name(field)} {fault}.")

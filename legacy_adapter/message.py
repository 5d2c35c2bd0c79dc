"""The hospital's message: what makes it acceptable, and what it means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from inbox.phrases import phrase
from inbox.topics import Reading
from legacy_adapter import profile
from legacy_adapter.formats.document import fold
from legacy_adapter.profile import their_name
from legacy_adapter.profile.fields import MISSING, none_of
from legacy_adapter.refusal import Refusal
from legacy_adapter.vocabulary import (
    CHOICES,
    FIELDS,
    MAX_LENGTH,
    MAX_VALID_DAYS,
    NEVER_REFUSING,
    REQUIRED,
    TERMS,
)
from survey.notices import phone_numbers, send_time
from survey.notices.send_time import SendTime, Timing
from survey.registration import Dispatch

Naming = Callable[[str], str]

TOO_LONG = phrase("is over {limit} characters", limit=MAX_LENGTH)


@dataclass(frozen=True)
class LegacyMessage:
    """`reading` has the fields that are not blank, and None for one that is given but unusable."""

    reading: Reading
    route: str = ""  # the identity of the route that it came by; blank for a file's row

    @classmethod
    def of(
        cls,
        values: Mapping[str, str | None],
        name_of: Naming = their_name,
        cancel_by_number: bool = False,
    ) -> Self:
        """From trimmed values by our fields' names. Raises Refusal for what could never succeed."""
        closes = as_choice(values.get("msgType") or "") in ("CANCEL", "SUBMIT")
        for field in ["srvyDrawupNo"] if closes and cancel_by_number else REQUIRED:
            if not values.get(field):
                raise bad_field(name_of(field), MISSING)
        reading: Reading = {}
        for field, value in values.items():
            if field in NEVER_REFUSING:
                value = _if_usable(value)
            elif value and field in CHOICES:
                value = as_choice(value)
            if value and (fault := _fault_of(field, value)):
                raise bad_field(name_of(field), fault)
            if value != "":
                reading[field] = value
        return cls(reading)

    @property
    def survey_number(self) -> str:
        return self.text("srvyDrawupNo")

    @property
    def patient_number(self) -> str:
        return self.text("patno")

    @property
    def form_code(self) -> str:
        return self.text("formCd")

    @property
    def survey_code(self) -> str:
        return self.text("srvyNo") or self.form_code

    @property
    def dispatch_id(self) -> str:
        return self.text("msgId")

    @property
    def kind(self) -> str:
        return self.text("msgType") or "SEND"

    @property
    def wants_notice(self) -> bool:
        return self.text("sendYn") != "N"

    @property
    def echoes(self) -> dict[str, str]:
        """The profile's own fields, and those of ours that only the dispatch can give a result."""
        results = profile.current().results
        wanted = (results.names if results else set()) - {*REQUIRED, "msgId"}
        return {
            field: value
            for field, value in self.reading.items()
            if value and (field in wanted or field not in (*FIELDS, *TERMS))
        }

    @property
    def send_time(self) -> SendTime:
        written = self.reading.get("sendDtm", "")
        if written is None:
            return SendTime(Timing.UNREADABLE, fault=phrase("is unusable"))
        return send_time.read(written)

    def name_of(self, field: str) -> str:
        """What the hospital calls the field on this message's route."""
        return their_name(field, self.route)

    def text(self, field: str) -> str:
        return self.reading.get(field) or ""

    def as_dispatch(self, received_at: datetime) -> tuple[Dispatch, list[str]]:
        """The message in the survey's terms, and a remark on each value that was of no use."""
        name, phone = self.reading.get("patNm", ""), self.reading.get("mblNo", "")
        phone = phone and phone_numbers.mobile_number(phone)
        time = self.send_time
        remarks: list[str] = []
        if name is None:
            remarks.append(
                phrase("{field} is unusable and was ignored.", field=self.name_of("patNm"))
            )
        if phone is None:
            remarks.append(
                phrase("{field} is not a usable mobile number.", field=self.name_of("mblNo"))
            )
        if time.fault:
            remarks.append(bad_field(self.name_of("sendDtm"), time.fault).detail)
        dispatch = Dispatch(
            survey_number=self.survey_number,
            patient_number=self.patient_number,
            form_code=self.form_code,
            dispatch_id=self.dispatch_id,
            name=name or "",
            phone=phone,
            wants_notice=self.wants_notice,
            notice_due_at=max(time.moment or received_at, received_at),
            echoes=self.echoes,
            timing=time.timing,
            unread_time=self.text("sendDtm") if time.fault else "",
        )
        return dispatch, remarks


def bad_field(name: str, fault: str) -> Refusal:
    # Translators: {fault} is a message such as "must be a number".
    return Refusal("bad_field", phrase("{name} {fault}.", name=name, fault=fault))


def as_choice(value: str) -> str:
    return fold(value).upper()


def _fault_of(field: str, value: str) -> str:
    if len(value) > MAX_LENGTH:
        return TOO_LONG
    if not value.isprintable():
        return phrase("must be printable text")
    if field in CHOICES and value not in CHOICES[field]:
        return none_of(CHOICES[field])
    if field == "validDays" and not _is_a_span(value):
        return phrase("must be a number of days up to {limit}", limit=MAX_VALID_DAYS)
    return ""


def _is_a_span(days: str) -> bool:
    return days.isascii() and days.replace(".", "", 1).isdigit() and float(days) <= MAX_VALID_DAYS


def _if_usable(value: str | None) -> str | None:
    if value is None:
        return None
    value = " ".join(value.split())
    return value if len(value) <= MAX_LENGTH and value.isprintable() else None

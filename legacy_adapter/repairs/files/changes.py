"""Where a row to be imported differs from the survey that we hold. A file changes no survey."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.utils import timezone

from inbox.phrases import counted
from legacy_adapter.intake.message import LegacyMessage, as_choice
from legacy_adapter.repairs.files import comparing, stored_surveys
from legacy_adapter.repairs.files.dispatches import Entry
from legacy_adapter.repairs.files.listing import Listing
from legacy_adapter.repairs.files.stored_surveys import Holding
from survey.lifecycle.send_time import SendTime, Timing
from survey.models import Assignment
from survey.notices.phone_numbers import mobile_number
from survey.patients import identity


class Change(NamedTuple):
    entry: Entry
    headings: tuple[str, ...]  # of the columns that differ
    concerns_a_notice: bool  # a notice or a reminder may still go as the row does not want it


def among(listing: Listing, entries: Iterable[Entry], ours: dict[str, Holding]) -> list[Change]:
    """A blank cell says nothing. A survey whose SEND still waits is compared with that SEND."""
    sends = (each.waiting_send for each in ours.values() if not each.survey)
    waiting = stored_surveys.readings_of(send.id for send in sends if send)
    # The entries have sendYn N under --no-notice too, which says nothing of other surveys.
    unwanted = {row.line for row in listing.rows if as_choice(row.values.get("sendYn", "")) == "N"}
    changes = []
    for entry in entries:
        holding = ours[entry.message.survey_number]
        if survey := holding.survey:
            fields = list(_against_survey(entry, survey))
            is_open = survey.task.takes_answers
            will_notify = survey.schedule.due_at is not None and not survey.schedule.notice_id
        elif (send := holding.waiting_send) and send.id in waiting:
            fields = list(against_message(entry, waiting[send.id]))
            is_open, will_notify = True, waiting[send.id].wants_notice
        else:
            continue
        if entry.is_send and entry.line in unwanted and will_notify:
            fields.append("sendYn")
        if fields:
            headings = tuple(map(listing.heading_of, fields))
            changes.append(Change(entry, headings, is_open and fields != ["patNm"]))
    return changes


def in_words(changes: Iterable[Change]) -> Iterator[tuple[str, list[Entry]]]:
    by_headings = defaultdict(list)
    for change in changes:
        by_headings[change.headings].append(change.entry)
    for headings, entries in by_headings.items():
        words = counted(
            "{count:,} row differs in {names} from the survey that we hold. A file cannot change "
            "a survey: ask the hospital to send it again.",
            "{count:,} rows differ in {names} from the surveys that we hold. A file cannot change "
            "a survey: ask the hospital to send them again.",
            len(entries),
            names=", ".join(headings),
        )
        yield words, entries


def against_message(entry: Entry, other: LegacyMessage) -> Iterator[str]:
    """The fields in which the row differs from another message about its survey."""
    message = entry.message
    for field in ("patno", "formCd"):
        if message.text(field) != other.text(field):
            yield field
    if entry.is_send:
        yield from _of_contact(message, mobile_number(other.text("mblNo")), other.text("patNm"))
        if entry.time.timing != Timing.BLANK and entry.time != other.send_time:
            yield "sendDtm"


def _against_survey(entry: Entry, survey: Assignment) -> Iterator[str]:
    message, recipient = entry.message, survey.recipient
    if not identity.is_hers(message.patient_number, survey):
        yield "patno"
    if message.form_code != survey.form.code:
        yield "formCd"
    if entry.is_send and not comparing.is_wiped(survey):
        yield from _of_contact(message, recipient.phone, recipient.name or "")
    if entry.is_send and _is_another_time(entry.time, survey):
        yield "sendDtm"


def _of_contact(message: LegacyMessage, phone: str | None, name: str) -> Iterator[str]:
    if message.text("mblNo") and mobile_number(message.text("mblNo")) != phone:
        yield "mblNo"
    if message.text("patNm") and not comparing.is_same_name(message.text("patNm"), name):
        yield "patNm"


def _is_another_time(theirs: SendTime, survey: Assignment) -> bool:
    """A survey that came after its time keeps the time of receipt, so any earlier time agrees."""
    schedule, now = survey.schedule, timezone.now()
    if theirs.timing == Timing.BLANK:
        return False
    if theirs.timing != schedule.timing:
        return True
    if theirs.moment is None:
        return False
    ours = schedule.opens_at or now
    return theirs.moment > ours or (ours > now and theirs.moment != ours)

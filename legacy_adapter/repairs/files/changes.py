"""Where a row to be imported differs from the survey that we hold. A file changes no survey."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.utils import timezone

from inbox.models import Message
from legacy_adapter.intake.message import LegacyMessage, as_choice
from legacy_adapter.repairs.files import comparing, remarks
from legacy_adapter.repairs.files.dispatches import Entry
from legacy_adapter.repairs.files.listing import Listing
from legacy_adapter.repairs.files.stored_surveys import StoredSurvey
from survey.lifecycle.send_time import SendTime, Timing
from survey.models import Assignment
from survey.notices.phone_numbers import mobile_number
from survey.patients import identity
from survey.plans import enrolments


class Change(NamedTuple):
    entry: Entry
    headings: tuple[str, ...]  # of the columns that differ
    concerns_a_notice: bool  # a notice or a reminder may still go as the row does not want it


def find(
    listing: Listing, entries: Iterable[Entry], stored: dict[str, StoredSurvey]
) -> list[Change]:
    """Compare each entry with its survey, or with the survey's SEND if that is still waiting."""
    sends = (each.waiting_send for each in stored.values() if not each.survey)
    rows = Message.objects.filter(id__in=[send.id for send in sends if send])
    waiting = {pk: LegacyMessage(read) for pk, read in rows.values_list("id", "reading") if read}
    # Taken from the rows, since --no-notice sets sendYn to N in every entry.
    unwanted = {row.line for row in listing.rows if as_choice(row.values.get("sendYn", "")) == "N"}
    changes = []
    for entry in entries:
        ours = stored[entry.message.survey_number]
        survey, send = ours.survey, ours.waiting_send
        if survey:
            fields = list(_compare_with_survey(entry, survey))
            is_open = survey.task.takes_answers
            will_notify = survey.schedule.due_at is not None and not survey.schedule.notice_id
        elif send and send.id in waiting:
            fields = list(compare_with_message(entry, waiting[send.id]))
            is_open, will_notify = True, waiting[send.id].wants_notice
        else:
            continue
        if entry.is_send and entry.line in unwanted and will_notify:
            fields.append("sendYn")
        if fields:
            headings = tuple(map(listing.heading_of, fields))
            changes.append(Change(entry, headings, is_open and fields != ["patNm"]))
    return changes


def describe(changes: Iterable[Change]) -> Iterator[str]:
    by_headings = defaultdict(list)
    for change in changes:
        by_headings[change.headings].append(change.entry)
    for headings, entries in by_headings.items():
        yield remarks.counted(
            "{count:,} row differs in {names} from the survey that we hold. A file cannot change "
            "a survey: ask the hospital to send it again.",
            "{count:,} rows differ in {names} from the surveys that we hold. A file cannot change "
            "a survey: ask the hospital to send them again.",
            entries,
            names=", ".join(headings),
        )


def compare_with_message(entry: Entry, other: LegacyMessage) -> Iterator[str]:
    """Yield the fields in which the entry differs from another message about its survey."""
    message = entry.message
    for field in ("patno", "formCd"):
        if message.text(field) != other.text(field):
            yield field
    if entry.is_send:
        phone = mobile_number(other.text("mblNo"))
        yield from comparing.compare_contact(message.reading, phone, other.text("patNm"))
        if entry.time.timing != Timing.BLANK and entry.time != other.send_time:
            yield "sendDtm"
        if message.event.is_named and message.event != other.event:
            yield "eventDtm"


def _compare_with_survey(entry: Entry, survey: Assignment) -> Iterator[str]:
    message, recipient = entry.message, survey.recipient
    if not identity.is_patient_of(message.patient_number, survey):
        yield "patno"
    if message.form_code != survey.ordered_code:
        yield "formCd"
    if entry.is_send and not comparing.is_wiped(survey):
        yield from comparing.compare_contact(message.reading, recipient.phone, recipient.name)
    if entry.is_send and survey.enrolment:
        if enrolments.would_move(survey.enrolment, message.event):
            yield message.event_field
    elif entry.is_send and _is_another_time(entry.time, survey):
        yield "sendDtm"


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
    return theirs.moment != ours if ours > now else theirs.moment > ours

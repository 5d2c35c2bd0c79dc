"""Signs that a file may message the wrong person, or at the wrong time. Each stops the import.

A person who has checked the doubts may import the file all the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise

from django.utils import timezone

from inbox.phrases import phrase
from inbox.text.cells import Faulty
from inbox.text.tables import column_name
from legacy_adapter import profile
from legacy_adapter.intake.message import as_choice
from legacy_adapter.profile import their_name
from legacy_adapter.repairs.files import changes, remarks
from legacy_adapter.repairs.files.dispatches import Entry, Skip
from legacy_adapter.repairs.files.listing import DECIDING, Listing, UnreadColumn
from legacy_adapter.repairs.files.plan import Plan
from survey.lifecycle import send_time
from survey.patients import numbers

LIKENESS = 0.75  # of two headings, as difflib measures it: sendDate is like sendDtm
KOREAN_FOR_SENDING = "발송"
COUNT_OF_DAYS = re.compile(r"\d{5}([.,]\d+)?")


def find(plan: Plan) -> list[str]:
    doubts = [
        *_check_rows_set_aside(plan),
        *_check_lost_zeros(plan),
        _check_merged_cells(plan, merged="mblNo", other="patno"),
        _check_merged_cells(plan, merged="patno", other="mblNo"),
        _check_twin_surveys(plan),
        *_check_unreadable_dates(plan),
        _check_old_dates(plan),
        *_check_events(plan),
        *_check_short_rows(plan),
        _check_last_cell(plan),
        *_check_repeated_sends(plan),
        _check_dismissed_sends(plan),
        *changes.describe(each for each in plan.changes if each.concerns_a_notice),
        _check_other_numbers(plan),
        *_check_unread_columns(plan),
    ]
    return [doubt for doubt in doubts if doubt]


def _check_rows_set_aside(plan: Plan) -> Iterator[str]:
    yield remarks.counted(
        "{count:,} row is hidden or filtered out, and would be imported like the others. "
        "Delete it, or show it.",
        "{count:,} rows are hidden or filtered out, and would be imported like the others. "
        "Delete them, or show them.",
        [entry for entry in plan.to_import if plan.rows[entry.line].record.is_hidden],
    )
    yield remarks.counted(
        "{count:,} row has a cell that is struck through, and would be imported like the others.",
        "{count:,} rows have a cell that is struck through, and would be imported like the others.",
        [entry for entry in plan.to_import if plan.rows[entry.line].record.is_struck],
    )


def _check_lost_zeros(plan: Plan) -> Iterator[str]:
    if profile.current().padded("patno", "1") != "1":  # the profile puts the zeros back
        return
    review = numbers.review({entry.message.patient_number for entry in plan.to_import})
    prior = numbers.review({entry.message.prior_number for entry in plan.about_patients} - {""})
    in_file = (entry.message.patient_number for entry in plan.entries)
    longest = max((len(number) for number in in_file if numbers.is_digits(number)), default=0)
    name = plan.listing.heading_of("patno")
    too_short = phrase("{name} is shorter than others in the file.", name=name)
    not_text = phrase("{name} is a number in the spreadsheet, and not text.", name=name)
    by_sign = defaultdict(list)
    for entry in plan.to_import:
        number = entry.message.patient_number
        if number in review.doubts:
            by_sign[review.doubts[number]].append(entry)
        elif entry.message.prior_number in prior.doubts:
            by_sign[prior.doubts[entry.message.prior_number]].append(entry)
        elif number in review.unchecked and len(number) < longest:
            by_sign[too_short].append(entry)
        elif number in review.unchecked and "patno" in plan.rows[entry.line].numeric:
            by_sign[not_text].append(entry)
    for sign, entries in by_sign.items():
        yield remarks.counted(
            "{count:,} row may have lost leading zeros, and so name another patient: {sign}",
            "{count:,} rows may have lost leading zeros, and so name another patient: {sign}",
            entries,
            sign=sign,
        )


def _check_merged_cells(plan: Plan, merged: str, other: str) -> str:
    """A merged cell may give one mobile number to two patients, or one patient to two numbers."""
    notified = {entry.line for entry in plan.notified}
    places = set(plan.listing.places_of(merged))
    return remarks.counted(
        "{count:,} row shares a merged {merged} with the row above, but has another {other}.",
        "{count:,} rows share a merged {merged} with the row above, but have another {other}.",
        [
            entry
            for above, entry in pairwise(plan.entries)
            if entry.line in notified
            and places.intersection(plan.rows[entry.line].record.inherited or ())
            and above.message.text(other) not in ("", entry.message.text(other))
        ],
        merged=plan.listing.heading_of(merged),
        other=plan.listing.heading_of(other),
    )


def _check_twin_surveys(plan: Plan) -> str:
    """0042 and 42 would be two surveys, with a notice each."""
    by_digits = defaultdict(list)
    for entries in plan.surveys:
        number = entries[0].message.survey_number
        if numbers.is_digits(number):
            by_digits[number.lstrip("0")].append(entries[0].line)
    twins = [line for lines in by_digits.values() if len(lines) > 1 for line in lines]
    sentence = phrase(
        "The file has the same {name} with more and with fewer zeros in front.",
        name=plan.listing.heading_of("srvyDrawupNo"),
    )
    return remarks.name_rows(sentence, twins)


def _check_unreadable_dates(plan: Plan) -> Iterator[str]:
    by_fault = defaultdict(list)
    for entry in plan.to_import:
        if entry.is_send and entry.time.fault and entry.message.form_code not in plan.plan_codes:
            by_fault[_explain_unreadable_date(plan, entry)].append(entry)
    for fault, entries in by_fault.items():
        yield remarks.counted(
            "In {count:,} row, {name} {fault}. "
            "If it is imported, its notice is held until an operator sets the time.",
            "In {count:,} rows, {name} {fault}. "
            "If they are imported, their notices are held until an operator sets the time.",
            entries,
            name=plan.listing.heading_of("sendDtm"),
            fault=fault,
        )


def _explain_unreadable_date(plan: Plan, entry: Entry) -> str:
    """Say first what a spreadsheet did to the date, which the reader of dates cannot know."""
    for place in plan.listing.places_of("sendDtm"):
        cell = plan.rows[entry.line].record.cell(place)
        if isinstance(cell, Faulty):
            return cell.fault
        if COUNT_OF_DAYS.fullmatch(cell):
            return phrase("is a spreadsheet's count of days. Give the column a date format")
    return entry.time.fault


def _check_old_dates(plan: Plan) -> str:
    today = timezone.localdate()
    old, oldest = [], today
    for entry in plan.notified:
        day = timezone.localdate(entry.time.moment) if entry.time.moment else today
        if day < today and entry.message.form_code not in plan.plan_codes:
            old.append(entry)
            oldest = min(oldest, day)
    return remarks.counted(
        "{count:,} row has an old date, back to {oldest}. That patient would be messaged now.",
        "{count:,} rows have an old date, back to {oldest}. Those patients would be messaged now.",
        old,
        oldest=oldest,
    )


def _check_events(plan: Plan) -> Iterator[str]:
    yield remarks.counted(
        "In {count:,} row, the time that the plan counts from cannot be used. It would fail.",
        "In {count:,} rows, the time that the plan counts from cannot be used. They would fail.",
        [entry for entry in plan.enrolling if entry.message.event.fault],
    )
    undated = (entry for entry in plan.enrolling if not entry.message.event.fault)
    yield remarks.counted(
        "{count:,} row starts a plan and has no {name}, so the plan would count from now.",
        "{count:,} rows start plans and have no {name}, so the plans would count from now.",
        [entry for entry in undated if entry.message.event.at is None],
        name=their_name("eventDtm"),
    )


def _check_short_rows(plan: Plan) -> Iterator[str]:
    by_field = defaultdict(list)
    for entry in plan.to_import:
        if lacking := plan.listing.lacking_in(plan.rows[entry.line].record):
            by_field[lacking[0]].append(entry)
    for field, entries in by_field.items():
        yield remarks.counted(
            "{count:,} row ends before the column {name}, which would count as blank.",
            "{count:,} rows end before the column {name}, which would count as blank.",
            entries,
            name=plan.listing.heading_of(field),
        )


def _check_last_cell(plan: Plan) -> str:
    """The file may break off within a deciding field, as 2030-01-1 does of 2030-01-15."""
    *others, last = plan.listing.table.rows
    place = len(last.cells) - 1
    fields = [field for field in DECIDING if place in plan.listing.places_of(field)]
    if not (plan.listing.table.ends_within_a_line and others and fields):
        return ""
    shapes = {re.sub(r"\d", "0", record.cell(place)) for record in others}
    last_shape = re.sub(r"\d", "0", last.cells[place])
    if not all(shape != last_shape and shape.startswith(last_shape) for shape in shapes):
        return ""
    sentence = phrase(
        "The file may be cut short: it ends without a line break, in a {name} that is "
        "shorter than all the others.",
        name=plan.listing.heading_of(fields[0]),
    )
    lines = [entry.line for entry in plan.to_import if entry.line == last.line]
    return remarks.name_rows(sentence, lines)


def _check_repeated_sends(plan: Plan) -> Iterator[str]:
    """Only a survey's last SEND goes in, and sorting a file changes which SEND that is."""
    last_sends = {entry.message.survey_number: entry for entry in plan.notified}
    by_field = defaultdict(list)
    for entry in plan.entries:
        last = last_sends.get(entry.message.survey_number)
        if last and plan.skipped.get(entry.line) == Skip.REPLACED and entry.is_send:
            for field in changes.compare_with_message(entry, last.message):
                if field != "patNm":
                    by_field[field].append(entry)
            if not entry.message.wants_notice:
                by_field["sendYn"].append(entry)
    for field, entries in by_field.items():
        yield remarks.counted(
            "{count:,} row has another {name} than a later row about its survey, "
            "and only the later row would count.",
            "{count:,} rows have another {name} than later rows about their surveys, "
            "and only the later rows would count.",
            entries,
            name=plan.listing.heading_of(field),
        )


def _check_dismissed_sends(plan: Plan) -> str:
    """An operator may have dropped the SEND on purpose, or resubmitted it under another number."""
    dismissed = []
    for entry in plan.notified:
        sends = [each for each in plan.stored_for(entry).messages if each.kind == "SEND"]
        if sends and sends[-1].is_dismissed:
            dismissed.append(entry)
    return remarks.counted(
        "{count:,} row would message a patient whose SEND an operator has dismissed or corrected.",
        "{count:,} rows would message patients whose SEND an operator has dismissed or corrected.",
        dismissed,
    )


def _check_other_numbers(plan: Plan) -> str:
    """An old list would send all of a patient's open surveys to the patient's old number."""
    return remarks.counted(
        "{count:,} row has another {name} than its patient has, here or in an earlier row. It "
        "would replace that number in all her open surveys.",
        "{count:,} rows have another {name} than their patients have, here or in earlier rows. "
        "They would replace those numbers in all their open surveys.",
        [entry for entry in plan.forecast.renumbering if entry.is_send],
        name=plan.listing.heading_of("mblNo"),
    )


def _check_unread_columns(plan: Plan) -> Iterator[str]:
    for column in plan.listing.unread_columns:
        if plan.notified and column.cells and _looks_deciding(column, plan.listing):
            yield phrase(
                "The column {column} is not read, but may say whether or when to message. "
                "Head it {names}, or delete it.",
                column=column.label,
                names=" / ".join(map(their_name, DECIDING)),
            )


def _looks_deciding(column: UnreadColumn, listing: Listing) -> bool:
    """Whether the column's heading or its cells look like those of a deciding field."""
    headings = [column_name(each) for each in (*DECIDING, *map(their_name, DECIDING))]
    is_alike = get_close_matches(column.name[:40], headings, cutoff=LIKENESS)
    if is_alike or KOREAN_FOR_SENDING in column.name:
        return True
    cells = set(column.cells)
    choices = {as_choice(cell) for cell in cells}
    if not listing.has("msgType") and choices & {"CANCEL", "DECEASED"}:
        return True
    if not listing.has("sendYn") and choices in ({"N"}, {"Y", "N"}):
        return True
    now = timezone.now()
    moments = (send_time.read(cell).moment for cell in cells)
    return not listing.has("sendDtm") and any(moment and moment > now for moment in moments)

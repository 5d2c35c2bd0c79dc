"""A file messages only whom its sender meant, and when. Each doubt about that stops the import.

This is the one list of doubts. A person who has checked them may import the file all the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import chain, pairwise

from django.utils import timezone

from inbox.phrases import counted, phrase
from inbox.text.cells import Faulty
from inbox.text.tables import column_name
from legacy_adapter import profile
from legacy_adapter.intake.message import as_choice
from legacy_adapter.profile import their_name
from legacy_adapter.repairs.files import changes
from legacy_adapter.repairs.files.dispatches import Entry, Skip
from legacy_adapter.repairs.files.listing import DECIDING, UnreadColumn
from legacy_adapter.repairs.files.plan import Plan, Remark, said_of_rows
from survey.lifecycle import send_time
from survey.patients import numbers

LIKENESS = 0.75  # of two headings, as difflib measures it: sendDate is like sendDtm
KOREAN_FOR_SENDING = "발송"
COUNT_OF_DAYS = re.compile(r"\d{5}([.,]\d+)?")


def about(plan: Plan) -> list[str]:
    kinds = (
        _on_rows_set_aside,
        _on_lost_zeros,
        _on_merged_contacts,
        _on_twin_surveys,
        _on_unreadable_dates,
        _on_old_dates,
        _on_short_rows,
        _on_repeated_sends,
        _on_dismissed_sends,
        _on_changes,
        _on_other_numbers,
    )
    of_rows = said_of_rows(remark for kind in kinds for remark in kind(plan))
    return [*of_rows, *_on_unread_columns(plan)]


def _on_rows_set_aside(plan: Plan) -> Iterator[Remark]:
    hidden = [entry for entry in plan.going if plan.rows[entry.line].record.is_hidden]
    words = counted(
        "{count:,} row is hidden or filtered out, and would be imported like the others. "
        "Delete it, or show it.",
        "{count:,} rows are hidden or filtered out, and would be imported like the others. "
        "Delete them, or show them.",
        len(hidden),
    )
    yield words, hidden
    struck = [entry for entry in plan.going if plan.rows[entry.line].record.is_struck]
    words = counted(
        "{count:,} row has a cell that is struck through, and would be imported like the others.",
        "{count:,} rows have a cell that is struck through, and would be imported like the others.",
        len(struck),
    )
    yield words, struck


def _on_lost_zeros(plan: Plan) -> Iterator[Remark]:
    if profile.current().padded("patno", "1") != "1":
        return
    review = numbers.review({entry.message.patient_number for entry in plan.going})
    prior = numbers.review({entry.message.prior_number for entry in plan.of_patients} - {""})
    in_file = filter(numbers.is_digits, (entry.message.patient_number for entry in plan.entries))
    longest = max(map(len, in_file), default=0)
    name = plan.listing.heading_of("patno")
    is_short = phrase("{name} is shorter than others in the file.", name=name)
    is_numeric = phrase("{name} is a number in the spreadsheet, and not text.", name=name)
    by_sign = defaultdict(list)
    for entry in plan.going:
        number = entry.message.patient_number
        if number in review.doubts:
            by_sign[review.doubts[number]].append(entry)
        elif entry.message.prior_number in prior.doubts:
            by_sign[prior.doubts[entry.message.prior_number]].append(entry)
        elif number in review.unchecked and len(number) < longest:
            by_sign[is_short].append(entry)
        elif number in review.unchecked and "patno" in plan.rows[entry.line].numeric:
            by_sign[is_numeric].append(entry)
    for sign, entries in by_sign.items():
        words = counted(
            "{count:,} row may have lost leading zeros, and so name another patient: {sign}",
            "{count:,} rows may have lost leading zeros, and so name another patient: {sign}",
            len(entries),
            sign=sign,
        )
        yield words, entries


def _on_merged_contacts(plan: Plan) -> Iterator[Remark]:
    """A merged cell may give one mobile number to two patients, or one patient to two numbers."""
    notified = {entry.line for entry in plan.notified}
    for merged, other in (("mblNo", "patno"), ("patno", "mblNo")):
        places = set(plan.listing.places_of(merged))
        entries = [
            entry
            for above, entry in pairwise(plan.entries)
            if entry.line in notified
            and not places.isdisjoint(plan.rows[entry.line].record.inherited or ())
            and above.message.text(other) not in ("", entry.message.text(other))
        ]
        words = counted(
            "{count:,} row shares a merged {merged} with the row above, but has another {other}.",
            "{count:,} rows share a merged {merged} with the row above, but have another {other}.",
            len(entries),
            merged=plan.listing.heading_of(merged),
            other=plan.listing.heading_of(other),
        )
        yield words, entries


def _on_twin_surveys(plan: Plan) -> Iterator[Remark]:
    """0042 and 42 would be two surveys, with a notice each."""
    by_digits = defaultdict(list)
    for first, *_ in plan.surveys:
        if numbers.is_digits(first.message.survey_number):
            by_digits[first.message.survey_number.lstrip("0")].append(first)
    twins = [entry for entries in by_digits.values() if len(entries) > 1 for entry in entries]
    words = phrase(
        "The file has the same {name} with more and with fewer zeros in front.",
        name=plan.listing.heading_of("srvyDrawupNo"),
    )
    yield words, twins


def _on_unreadable_dates(plan: Plan) -> Iterator[Remark]:
    places = plan.listing.places_of("sendDtm")
    by_fault = defaultdict(list)
    for entry in plan.going:
        if entry.is_send and entry.time.fault:
            cells = map(plan.rows[entry.line].record.cell, places)
            faults = filter(None, map(_fault_of_date_cell, cells))
            by_fault[next(faults, entry.time.fault)].append(entry)
    for fault, entries in by_fault.items():
        words = counted(
            "In {count:,} row, {name} {fault}. "
            "If it is imported, its notice is held until an operator sets the time.",
            "In {count:,} rows, {name} {fault}. "
            "If they are imported, their notices are held until an operator sets the time.",
            len(entries),
            name=plan.listing.heading_of("sendDtm"),
            fault=fault,
        )
        yield words, entries


def _fault_of_date_cell(cell: str) -> str:
    """What a spreadsheet did to the date, which the reader of dates cannot know."""
    if isinstance(cell, Faulty):
        return cell.fault
    if COUNT_OF_DAYS.fullmatch(cell):
        return phrase("is a spreadsheet's count of days. Give the column a date format")
    return ""


def _on_old_dates(plan: Plan) -> Iterator[Remark]:
    today = timezone.localdate()
    days = ((timezone.localdate(e.time.moment), e) for e in plan.notified if e.time.moment)
    if old := [(day, entry) for day, entry in days if day < today]:
        words = counted(
            "{count:,} row has an old date, back to {oldest}. That patient would be messaged now.",
            "{count:,} rows have an old date, back to {oldest}. "
            "Those patients would be messaged now.",
            len(old),
            oldest=min(day for day, _ in old),
        )
        yield words, [entry for _, entry in old]


def _on_short_rows(plan: Plan) -> Iterator[Remark]:
    by_field = defaultdict(list)
    for entry in plan.going:
        if lacking := plan.listing.lacking_in(plan.rows[entry.line].record):
            by_field[lacking[0]].append(entry)
    for field, entries in by_field.items():
        words = counted(
            "{count:,} row ends before the column {name}, which would count as blank.",
            "{count:,} rows end before the column {name}, which would count as blank.",
            len(entries),
            name=plan.listing.heading_of(field),
        )
        yield words, entries
    if field := _cut_within_its_last_cell(plan):
        words = phrase(
            "The file may be cut short: it ends without a line break, in a {name} that is "
            "shorter than all the others.",
            name=plan.listing.heading_of(field),
        )
        yield words, [e for e in plan.going if e.line == plan.listing.table.rows[-1].line]


def _cut_within_its_last_cell(plan: Plan) -> str:
    """The deciding field in which the file may break off, as 2030-01-1 does of 2030-01-15."""
    *others, last = plan.listing.table.rows
    place = len(last.cells) - 1
    if not (plan.listing.table.ends_within_a_line and others):
        return ""
    shapes = {re.sub(r"\d", "0", record.cell(place)) for record in others}
    cut = re.sub(r"\d", "0", last.cells[place])
    if not all(shape != cut and shape.startswith(cut) for shape in shapes):
        return ""
    return next((field for field in DECIDING if place in plan.listing.places_of(field)), "")


def _on_repeated_sends(plan: Plan) -> Iterator[Remark]:
    """Only a survey's last SEND goes in, and sorting a file changes which one that is."""
    last_of = {entry.message.survey_number: entry for entry in plan.notified}
    replaced = [e for e in plan.entries if e.is_send and plan.skipped.get(e.line) == Skip.REPLACED]
    by_field = defaultdict(list)
    for entry in replaced:
        if last := last_of.get(entry.message.survey_number):
            for field in _disagreements(entry, last):
                by_field[field].append(entry)
    for field, entries in by_field.items():
        words = counted(
            "{count:,} row has another {name} than a later row about its survey, "
            "and only the later row would count.",
            "{count:,} rows have another {name} than later rows about their surveys, "
            "and only the later rows would count.",
            len(entries),
            name=plan.listing.heading_of(field),
        )
        yield words, entries


def _disagreements(entry: Entry, last: Entry) -> Iterator[str]:
    yield from (field for field in changes.against_message(entry, last.message) if field != "patNm")
    if not entry.message.wants_notice:
        yield "sendYn"


def _on_dismissed_sends(plan: Plan) -> Iterator[Remark]:
    """An operator may have dropped the SEND on purpose, or resubmitted it under another number."""
    dismissed = []
    for entry in plan.notified:
        sends = [m for m in plan.ours[entry.message.survey_number].messages if m.kind == "SEND"]
        if sends and sends[-1].is_dismissed:
            dismissed.append(entry)
    words = counted(
        "{count:,} row would message a patient whose SEND an operator has dismissed or corrected.",
        "{count:,} rows would message patients whose SEND an operator has dismissed or corrected.",
        len(dismissed),
    )
    yield words, dismissed


def _on_changes(plan: Plan) -> Iterator[Remark]:
    return changes.in_words(each for each in plan.changes if each.concerns_a_notice)


def _on_other_numbers(plan: Plan) -> Iterator[Remark]:
    """An old list would send all her open surveys to her old number."""
    sends = [entry for entry in plan.forecast.renumbering if entry.is_send]
    words = counted(
        "{count:,} row has another {name} than its patient has, here or in an earlier row. It "
        "would replace that number in all her open surveys.",
        "{count:,} rows have another {name} than their patients have, here or in earlier rows. "
        "They would replace those numbers in all their open surveys.",
        len(sends),
        name=plan.listing.heading_of("mblNo"),
    )
    yield words, sends


def _on_unread_columns(plan: Plan) -> Iterator[str]:
    for column in plan.listing.unread_columns if plan.notified else ():
        if column.cells and _may_decide(column, plan):
            yield phrase(
                "The column {column} is not read, but may say whether or when to message. "
                "Head it {names}, or delete it.",
                column=column.label,
                names=" / ".join(map(their_name, DECIDING)),
            )


def _may_decide(column: UnreadColumn, plan: Plan) -> bool:
    """Whether its heading or its cells look like those of a deciding field."""
    headings = [column_name(each) for each in chain(DECIDING, map(their_name, DECIDING))]
    is_alike = get_close_matches(column.name[:40], headings, cutoff=LIKENESS)
    if is_alike or KOREAN_FOR_SENDING in column.name:
        return True
    cells = set(column.cells)
    if not plan.listing.has("msgType") and {"CANCEL", "DECEASED"} & {*map(as_choice, cells)}:
        return True
    if not plan.listing.has("sendYn") and {*map(as_choice, cells)} in ({"N"}, {"Y", "N"}):
        return True
    now = timezone.now()
    moments = (send_time.read(cell).moment for cell in cells)
    return not plan.listing.has("sendDtm") and any(each and each > now for each in moments)

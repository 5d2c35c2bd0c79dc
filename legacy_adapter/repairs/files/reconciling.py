"""Comparing the hospital's list of surveys with ours. It changes nothing and names no patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Collate

from inbox.access import audit
from inbox.models import Status
from inbox.phrases import counted, joined, phrase
from inbox.text.cells import UnreadableFile
from inbox.text.tables import MOST_ROWS
from legacy_adapter.intake.message import as_choice
from legacy_adapter.profile.fields import must_be_one_of
from legacy_adapter.repairs.files import comparing, stored_surveys
from legacy_adapter.repairs.files.comparing import STATES_MEANT
from legacy_adapter.repairs.files.listing import Listing, RowError
from legacy_adapter.repairs.files.stored_surveys import StoredSurvey
from survey.lifecycle import references
from survey.models import Assignment, Task, hashes
from survey.patients.numbers import is_digits


class Finding(NamedTuple):
    number: str
    line: int | None  # in the hospital's list
    what: str
    has_timeline: bool = True

    @property
    def subject(self) -> str:
        return hashes.subject(self.number)


@dataclass(frozen=True)
class Report:
    listed: int
    remarks: list[str]
    findings: dict[str, list[Finding]]  # under their titles

    @property
    def agrees(self) -> bool:
        return not any(self.findings.values())

    def __str__(self) -> str:
        listed = counted(
            "The list has {count:,} survey.", "The list has {count:,} surveys.", self.listed
        )
        counts = (
            phrase("{title}: {count:,}.", title=title, count=len(found))
            for title, found in self.findings.items()
        )
        return joined(" ", [listed, *counts])


def reconcile(
    data: bytes, encoding: str, since: date | None, until: date | None, actor: audit.Actor
) -> Report:
    """`since` and `until` limit the search for surveys that only we have. Raises UnreadableFile."""
    fields = ["srvyDrawupNo", *comparing.FIELDS]
    listing = Listing(data, encoding, fields, ["srvyDrawupNo"], MOST_ROWS)
    listing.errors += _find_errors(listing)
    if listing.errors:
        raise UnreadableFile(*listing.describe_errors())
    theirs = {row.values["srvyDrawupNo"]: row for row in listing.rows}  # the last row counts
    stored = stored_surveys.look_up(theirs)
    only_ours = list(_find_only_ours({hashes.subject(number) for number in theirs}, since, until))
    without_zeros = {each.number.lstrip("0") for each in only_ours}
    lacking, differing = [], []
    for number, row in theirs.items():
        survey = stored[number].survey
        if survey is None:
            has_twin = is_digits(number) and number.lstrip("0") in without_zeros
            lacking.append(_explain_lack(number, row.line, stored[number], has_twin))
        elif differences := list(comparing.describe_differences(listing, row, survey)):
            if any(each.is_open for each in stored[number].messages):
                differences.append(phrase("a message is still open"))
            differing.append(Finding(number, row.line, joined("; ", differences)))
    compared = ", ".join(listing.heading_of(field) for field in fields if listing.has(field))
    report = Report(
        len(theirs),
        [phrase("Compared: {names}.", names=compared), *listing.describe_unread_parts()],
        {
            phrase("We lack"): lacking,
            phrase("Only we have"): only_ours,
            phrase("Different"): differing,
        },
    )
    audit.record(actor, phrase("reconcile"), str(report))
    return report


def _find_errors(listing: Listing) -> Iterator[RowError]:
    for row in listing.rows:
        number = row.values["srvyDrawupNo"]
        if not number or not number.isprintable():
            fault = phrase("is blank, or is not printable text")
            yield RowError.in_column(row.line, listing.heading_of("srvyDrawupNo"), fault)
        for field in ("msgType", "state"):
            if row.values.get(field) and as_choice(row.values[field]) not in STATES_MEANT:
                yield RowError.in_column(
                    row.line, listing.heading_of(field), must_be_one_of(STATES_MEANT)
                )


def _explain_lack(number: str, line: int, stored: StoredSurvey, has_twin: bool) -> Finding:
    waiting = [each for each in stored.messages if each.is_open]
    dead = [each for each in stored.messages if each.is_dead]
    if waiting:
        why = phrase("still open (#{id})", id=waiting[0].id)
    elif dead and dead[-1].is_dismissed:
        why = phrase("DEAD and dismissed (#{id})", id=dead[-1].id)
    elif dead:
        why = phrase("DEAD (#{id})", id=dead[-1].id)
    elif has_twin:
        why = phrase("never arrived, though we have this number with other zeros in front")
    else:
        why = phrase("never arrived")
    return Finding(number, line, why, has_timeline=bool(waiting or dead))


def _find_only_ours(listed: set[str], since: date | None, until: date | None) -> Iterator[Finding]:
    """Yield a finding for each survey or unsettled message whose subject is not `listed`."""

    def within(column: str) -> Q:
        bounds = {f"{column}__date__gte": since, f"{column}__date__lte": until}
        return Q(**{lookup: day for lookup, day in bounds.items() if day})

    seen = set(listed)
    messages = list(
        stored_surveys.survey_messages()
        .filter(within("received_at"), dismissed_at=None)
        .exclude(status=Status.COMPLETED)
        .exclude(Exists(Assignment.objects.filter(subject=Collate(OuterRef("subject"), "default"))))
        .order_by("id")
        .values_list("subject", "reference", "status")
    )
    surveys = Assignment.objects.filter(within("registered_at")).order_by("id")
    surveys = surveys.exclude(task__status=Task.Status.WITHDRAWN)  # another survey has its number
    columns = ("subject", "number", "task__status")
    for subject, number, status in surveys.values_list(*columns).iterator():
        if subject not in seen:
            seen.add(subject)
            yield Finding(number, None, phrase("registered, and {state}", state=status))
    for subject, reference, status in messages:
        if subject not in seen:
            seen.add(subject)
            number = references.identify(reference).subject
            if status == Status.DEAD:
                yield Finding(number, None, phrase("not registered: DEAD"))
            else:
                yield Finding(number, None, phrase("not registered: still open"))

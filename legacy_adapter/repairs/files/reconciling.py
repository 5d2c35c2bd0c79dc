"""The hospital's list of surveys against ours. It changes nothing, and names no patient."""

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
from legacy_adapter.profile.fields import none_of
from legacy_adapter.repairs.files import comparing, stored_surveys
from legacy_adapter.repairs.files.listing import Listing, Row, RowError, in_words
from legacy_adapter.repairs.files.stored_surveys import Holding
from survey.lifecycle import references
from survey.models import Assignment, Task, hashes
from survey.patients.numbers import is_digits

NEVER_ARRIVED = phrase("never arrived")
ONLY_ITS_TWIN_ARRIVED = phrase(
    "never arrived, though we have this number with other zeros in front"
)


class Finding(NamedTuple):
    number: str
    line: int | None  # in the hospital's list
    what: str

    @property
    def subject(self) -> str:
        """Blank if it has no timeline."""
        return (
            ""
            if self.what in (NEVER_ARRIVED, ONLY_ITS_TWIN_ARRIVED)
            else hashes.subject(self.number)
        )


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
    """The days bound what only we have. Raises UnreadableFile, with a line for each cause."""
    fields = ["srvyDrawupNo", *comparing.FIELDS]
    listing = Listing(data, encoding, fields, ["srvyDrawupNo"], MOST_ROWS)
    if errors := [*listing.errors, *_errors_in(listing)]:
        raise UnreadableFile(*in_words(errors))
    theirs = {row.values["srvyDrawupNo"]: row for row in listing.rows}  # the last one counts
    ours = stored_surveys.of(theirs)
    only_ours = list(_only_ours({hashes.subject(number) for number in theirs}, since, until))
    bare = {each.number.lstrip("0") for each in only_ours}
    lacking, differing = [], []
    for number, row in theirs.items():
        if (survey := ours[number].survey) is None:
            has_twin = is_digits(number) and number.lstrip("0") in bare
            lacking.append(Finding(number, row.line, _why_lacking(ours[number], has_twin)))
        elif differences := list(comparing.differences(listing, row, survey)):
            if any(each.is_open for each in ours[number].messages):
                differences.append(phrase("a message is still open"))
            differing.append(Finding(number, row.line, joined("; ", differences)))
    compared = ", ".join(listing.heading_of(field) for field in fields if listing.has(field))
    report = Report(
        len(theirs),
        [phrase("Compared: {names}.", names=compared), *listing.remarks()],
        {
            phrase("We lack"): lacking,
            phrase("Only we have"): only_ours,
            phrase("Different"): differing,
        },
    )
    audit.record(actor, phrase("reconcile"), str(report))
    return report


def _errors_in(listing: Listing) -> Iterator[RowError]:
    for row in listing.rows:
        for field, fault in _faults_of(row):
            yield RowError.in_column(row.line, listing.heading_of(field), fault)


def _faults_of(row: Row) -> Iterator[tuple[str, str]]:
    if not (number := row.values["srvyDrawupNo"]) or not number.isprintable():
        yield "srvyDrawupNo", phrase("is blank, or is not printable text")
    for field in ("msgType", "state"):
        if row.values.get(field) and not comparing.states_meant_by(row.values[field]):
            yield field, none_of(comparing.STATES_MEANT)


def _why_lacking(ours: Holding, has_twin: bool) -> str:
    if waiting := [each for each in ours.messages if each.is_open]:
        return phrase("still open (#{id})", id=waiting[0].id)
    if dead := [each for each in ours.messages if each.is_dead]:
        if dead[-1].is_dismissed:
            return phrase("DEAD and dismissed (#{id})", id=dead[-1].id)
        return phrase("DEAD (#{id})", id=dead[-1].id)
    return ONLY_ITS_TWIN_ARRIVED if has_twin else NEVER_ARRIVED


def _only_ours(listed: set[str], since: date | None, until: date | None) -> Iterator[Finding]:
    def within(column: str) -> Q:
        bounds = {f"{column}__date__gte": since, f"{column}__date__lte": until}
        return Q(**{lookup: day for lookup, day in bounds.items() if day})

    seen = set(listed)
    unsettled = stored_surveys.inbox().exclude(status=Status.COMPLETED).filter(dismissed_at=None)
    messages = list(
        unsettled.filter(within("received_at"))
        .exclude(Exists(Assignment.objects.filter(subject=Collate(OuterRef("subject"), "default"))))
        .order_by("id")
        .values_list("subject", "reference", "status")
    )
    surveys = Assignment.objects.filter(within("registered_at")).order_by("id")
    surveys = surveys.exclude(task__status=Task.Status.WITHDRAWN)  # its number is another's now
    columns = ("subject", "number", "task__status")
    for subject, number, status in surveys.values_list(*columns).iterator():
        if subject not in seen:
            seen.add(subject)
            what = phrase("registered, and {state}", state=status)
            yield Finding(number, None, what)
    for subject, reference, status in messages:
        if subject not in seen:
            seen.add(subject)
            is_dead = status == Status.DEAD
            what = (
                phrase("not registered: DEAD") if is_dead else phrase("not registered: still open")
            )
            yield Finding(references.identify(reference).subject, None, what)

"""What importing a file would do. Making a plan stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from inbox.phrases import counted, joined, phrase
from inbox.text.tables import MOST_ROWS
from legacy_adapter.repairs.files import changes, dispatches, forecast, patient_rows, stored_surveys
from legacy_adapter.repairs.files.changes import Change
from legacy_adapter.repairs.files.dispatches import Entry, Skip
from legacy_adapter.repairs.files.forecast import Forecast
from legacy_adapter.repairs.files.listing import Listing, Row, RowError, some
from legacy_adapter.repairs.files.stored_surveys import Holding
from survey.lifecycle.send_time import Timing
from survey.models import Form

Remark = tuple[str, list[Entry]]  # what is said of some rows


@dataclass
class Plan:
    listing: Listing
    entries: list[Entry]  # every row that could be read
    ours: dict[str, Holding]
    surveys: list[list[Entry]] = field(default_factory=list)  # the rows that go in, by survey
    of_patients: list[Entry] = field(default_factory=list)  # those that name no survey
    skipped: dict[int, Skip] = field(default_factory=dict)  # by line

    @property
    def errors(self) -> list[RowError]:
        return self.listing.errors

    @cached_property
    def rows(self) -> dict[int, Row]:
        return {row.line: row for row in self.listing.rows}

    @cached_property
    def going(self) -> list[Entry]:
        return [*(entry for survey in self.surveys for entry in survey), *self.of_patients]

    @cached_property
    def forms(self) -> dict[str, Form]:
        return {form.code: form for form in Form.objects.all()}

    @cached_property
    def wanting_notices(self) -> list[Entry]:
        """The SENDs that ask for one, and that no later row closes."""
        lasts = (survey[-1] for survey in self.surveys)
        return [entry for entry in lasts if entry.is_send and entry.message.wants_notice]

    @cached_property
    def forecast(self) -> Forecast:
        return forecast.of(self.going)

    def wanting_notices_among(self, lines: set[int]) -> list[Entry]:
        return [entry for entry in self.wanting_notices if entry.line in lines]

    @cached_property
    def notified(self) -> list[Entry]:
        ahead = self.forecast
        left_out = ahead.dead | ahead.declined | ahead.wrong_number | ahead.no_number
        return [
            entry
            for entry in self.wanting_notices
            if entry.line not in left_out
            and entry.message.form_code in self.forms
            and entry.time.timing in (Timing.GIVEN, Timing.BLANK)
        ]

    @cached_property
    def changes(self) -> list[Change]:
        """What rows would change about surveys that we hold, if a file could."""
        current = (e for e in self.entries if self.skipped.get(e.line) != Skip.REPLACED)
        of_surveys = (entry for entry in current if not entry.message.is_about_patient)
        return changes.among(self.listing, of_surveys, self.ours)

    def headline(self) -> str:
        ahead = self.forecast
        messaged = [ahead.patients[entry.line] for entry in self.notified] + ahead.notified_anew
        notices = counted("{count:,} notice", "{count:,} notices", len(messaged))
        return counted(
            "{count:,} patient will be messaged, with {notices}.",
            "{count:,} patients will be messaged, with {notices}.",
            len(set(messaged)),
            notices=notices,
        )

    def counts(self) -> list[str]:
        lines = [self._total()]
        for why in Skip:
            if rows := [line for line, each in self.skipped.items() if each == why]:
                words = phrase("{count:,} will be skipped: {why}.", count=len(rows), why=why.value)
                lines.append(with_rows(words, rows))
        return lines

    def _total(self) -> str:
        kinds = Counter(entry.message.kind for entry in self.going)
        total = len(self.listing.table.rows)
        if not kinds:
            return counted(
                "0 of {count:,} row will be imported.",
                "0 of {count:,} rows will be imported.",
                total,
            )
        of_each = (
            phrase("{count:,} {kind}", count=count, kind=kind)
            for kind, count in sorted(kinds.items(), reverse=True)
        )
        return counted(
            "{going:,} of {count:,} row will be imported: {kinds}.",
            "{going:,} of {count:,} rows will be imported: {kinds}.",
            total,
            going=kinds.total(),
            kinds=joined(", ", of_each),
        )


def make_plan(
    data: bytes, encoding: str = "utf-8", notify: bool = True, most_rows: int = MOST_ROWS
) -> Plan:
    """Raises UnreadableFile."""
    listing, entries = dispatches.read(data, encoding, notify, most_rows)
    by_survey = defaultdict(list)
    for entry in entries:
        if not entry.message.is_about_patient:
            by_survey[entry.message.survey_number].append(entry)
    plan = Plan(listing, entries, stored_surveys.of(by_survey))
    plan.of_patients, repeated = patient_rows.sift(entries)
    plan.skipped |= dict.fromkeys(repeated, Skip.REPEATED)
    plan.skipped |= dict.fromkeys(listing.ignored, Skip.IGNORED)
    new = {number for number in by_survey if not plan.ours[number].is_sent}
    twins = stored_surveys.surveys_with_other_zeros(new)
    for number, own in by_survey.items():
        if number in twins:
            # Taken as it stands, it would be a second survey and a second notice.
            fault = phrase("is known with other zeros in front. Export the column as text")
            heading = listing.heading_of("srvyDrawupNo")
            plan.errors.append(RowError.in_column(own[0].line, heading, fault))
        plan.errors.extend(_contradictions(listing, own, is_new=number in new))
        going, skipped = dispatches.sift(own, plan.ours[number])
        plan.surveys += [going] if going else []
        plan.skipped |= skipped
    return plan


def _contradictions(listing: Listing, own: list[Entry], is_new: bool) -> Iterable[RowError]:
    first, *later = own
    for entry in later:
        for name in ("patno", "formCd"):
            if entry.message.text(name) != first.message.text(name):
                cause = phrase(
                    "row {line} has the same survey with another {name}.",
                    line=first.line,
                    name=listing.heading_of(name),
                )
                yield RowError(entry.line, cause)
    if is_new and not first.is_send and (send := next((e for e in later if e.is_send), None)):
        cause = phrase(
            "this {kind} stands above its SEND in row {line}. Put the older one first.",
            kind=first.message.kind,
            line=send.line,
        )
        yield RowError(first.line, cause)


def said_of_rows(remarks: Iterable[Remark]) -> list[str]:
    """Each remark that concerns any row, with the numbers of its rows."""
    return [with_rows(words, (row.line for row in rows)) for words, rows in remarks if rows]


def with_rows(words: str, lines: Iterable[int]) -> str:
    ordered = sorted(lines)
    return joined(
        " ", [words, counted("Row {lines}.", "Rows {lines}.", len(ordered), lines=some(ordered))]
    )

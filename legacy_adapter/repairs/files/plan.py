"""What importing a file would do. Making a plan stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from inbox.phrases import counted, joined, phrase
from inbox.text.tables import MOST_ROWS
from legacy_adapter.repairs.files import changes, dispatches, forecast, remarks, stored_surveys
from legacy_adapter.repairs.files.changes import Change
from legacy_adapter.repairs.files.dispatches import Entry, Skip
from legacy_adapter.repairs.files.forecast import Forecast
from legacy_adapter.repairs.files.listing import Listing, Row, RowError
from legacy_adapter.repairs.files.stored_surveys import StoredSurvey
from survey.lifecycle.send_time import Timing
from survey.models import Form, TimePoint


@dataclass
class Plan:
    listing: Listing
    entries: list[Entry]  # every row that could be read
    stored: dict[str, StoredSurvey]  # by survey number
    surveys: list[list[Entry]] = field(default_factory=list)  # the rows to import, by survey
    about_patients: list[Entry] = field(default_factory=list)  # rows to import with no survey
    skipped: dict[int, Skip] = field(default_factory=dict)  # by line

    @cached_property
    def rows(self) -> dict[int, Row]:
        return {row.line: row for row in self.listing.rows}

    @cached_property
    def to_import(self) -> list[Entry]:
        return [*(entry for survey in self.surveys for entry in survey), *self.about_patients]

    @cached_property
    def has_questions(self) -> dict[str, bool]:
        """Whether the form, or every form of the plan, has questions. A row may name these."""
        forms = Form.objects.values_list("code", "questionnaire")
        lacking = set(TimePoint.objects.filter(form__questionnaire=None).values_list("plan__code"))
        of_plans = {code: (code,) not in lacking for code in self.plan_codes}
        return of_plans | {code: bool(version) for code, version in forms}

    @cached_property
    def plan_codes(self) -> set[str]:
        """The codes of the plans of time points."""
        return set(TimePoint.objects.values_list("plan__code", flat=True))

    @cached_property
    def enrolling(self) -> list[Entry]:
        """The SENDs that put a patient on a plan of time points."""
        sends = (entry for entry in self.to_import if entry.is_send)
        return [entry for entry in sends if entry.message.form_code in self.plan_codes]

    @cached_property
    def wanting_notices(self) -> list[Entry]:
        """The SENDs that ask for a notice, and that no later row closes."""
        lasts = (survey[-1] for survey in self.surveys)
        return [entry for entry in lasts if entry.is_send and entry.message.wants_notice]

    @cached_property
    def forecast(self) -> Forecast:
        return forecast.predict(self.to_import)

    def stored_for(self, entry: Entry) -> StoredSurvey:
        return self.stored[entry.message.survey_number]

    def wanting_notices_among(self, lines: set[int]) -> list[Entry]:
        return [entry for entry in self.wanting_notices if entry.line in lines]

    @cached_property
    def notified(self) -> list[Entry]:
        """The SENDs whose patients will be messaged."""
        forecast = self.forecast
        left_out = forecast.dead | forecast.declined | forecast.wrong_number | forecast.no_number
        return [
            entry
            for entry in self.wanting_notices
            if entry.line not in left_out
            and entry.message.form_code in self.has_questions
            and self._has_a_time(entry)
        ]

    def _has_a_time(self, entry: Entry) -> bool:
        if entry.message.form_code in self.plan_codes:
            return not entry.message.event.fault
        return entry.time.timing in (Timing.GIVEN, Timing.BLANK)

    @cached_property
    def changes(self) -> list[Change]:
        """What rows would change about surveys that we hold, if a file could."""
        current = (each for each in self.entries if self.skipped.get(each.line) != Skip.REPLACED)
        about_surveys = (entry for entry in current if not entry.message.is_about_patient)
        return changes.find(self.listing, about_surveys, self.stored)

    def headline(self) -> str:
        messaged = [self.forecast.patients[entry.line] for entry in self.notified]
        messaged += self.forecast.notified_anew
        notices = counted("{count:,} notice", "{count:,} notices", len(messaged))
        return counted(
            "{count:,} patient will be messaged, with {notices}.",
            "{count:,} patients will be messaged, with {notices}.",
            len(set(messaged)),
            notices=notices,
        )

    def describe_counts(self) -> list[str]:
        lines = [self._describe_total()]
        for why in Skip:
            if rows := [line for line, each in self.skipped.items() if each == why]:
                words = phrase("{count:,} will be skipped: {why}.", count=len(rows), why=why.value)
                lines.append(remarks.name_rows(words, rows))
        return lines

    def _describe_total(self) -> str:
        kinds = Counter(entry.message.kind for entry in self.to_import)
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
    """A faulty row goes into the listing's errors. A faulty file raises UnreadableFile."""
    listing, entries = dispatches.read(data, encoding, notify, most_rows)
    by_survey = defaultdict(list)
    for entry in entries:
        if not entry.message.is_about_patient:
            by_survey[entry.message.survey_number].append(entry)
    plan = Plan(listing, entries, stored_surveys.look_up(by_survey))
    plan.about_patients, repeated = dispatches.sift_patient_rows(entries)
    plan.skipped |= dict.fromkeys(repeated, Skip.REPEATED)
    plan.skipped |= dict.fromkeys(listing.ignored, Skip.IGNORED)
    new = {number for number in by_survey if not plan.stored[number].has_send}
    twins = stored_surveys.find_twins(new)
    for number, survey_rows in by_survey.items():
        if number in twins:
            # Imported as it is, the row would bring a second survey and a second notice.
            fault = phrase("is known with other zeros in front. Export the column as text")
            heading = listing.heading_of("srvyDrawupNo")
            listing.errors.append(RowError.in_column(survey_rows[0].line, heading, fault))
        listing.errors.extend(_find_contradictions(listing, survey_rows, is_new=number in new))
        chosen, skipped = dispatches.sift_survey_rows(survey_rows, plan.stored[number])
        if chosen:
            plan.surveys.append(chosen)
        plan.skipped |= skipped
    return plan


def _find_contradictions(listing: Listing, rows: list[Entry], is_new: bool) -> Iterable[RowError]:
    first, *later = rows
    for entry in later:
        for name in ("patno", "formCd"):
            if entry.message.text(name) != first.message.text(name):
                cause = phrase(
                    "row {line} has the same survey with another {name}.",
                    line=first.line,
                    name=listing.heading_of(name),
                )
                yield RowError(entry.line, cause)
    later_sends = [entry for entry in later if entry.is_send]
    if is_new and later_sends and not first.is_send:
        cause = phrase(
            "this {kind} stands above its SEND in row {line}. Put the older one first.",
            kind=first.message.kind,
            line=later_sends[0].line,
        )
        yield RowError(first.line, cause)

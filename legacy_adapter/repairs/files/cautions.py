"""What an operator should know before an import, though it misdirects no notice.

Whatever may message the wrong person, or at the wrong time, belongs in `doubts` instead.
"""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from inbox.phrases import phrase
from legacy_adapter.repairs.files import changes, remarks
from legacy_adapter.repairs.files.listing import MOST_NAMED
from legacy_adapter.repairs.files.plan import Plan
from survey.lifecycle.send_time import Timing
from survey.notices import holds


def find(plan: Plan) -> list[str]:
    cautions = [
        *plan.listing.describe_unread_parts(),
        *_check_padding(plan),
        *_check_dates(plan),
        *_check_patients(plan),
        *_check_details(plan),
        *_check_forms(plan),
        *_check_surveys(plan),
        *changes.describe(each for each in plan.changes if not each.concerns_a_notice),
    ]
    if plan.notified and (hold := holds.why_all_wait()):
        cautions.append(phrase("The notices will wait. {hold}.", hold=hold))
    return [caution for caution in cautions if caution]


def _check_padding(plan: Plan) -> Iterator[str]:
    for field in ("patno", "srvyDrawupNo"):
        yield remarks.counted(
            "{count:,} row had lost the zeros in front of {name}, which the profile puts back.",
            "{count:,} rows had lost the zeros in front of {name}, which the profile puts back.",
            [entry for entry in plan.to_import if field in plan.rows[entry.line].padded],
            name=plan.listing.heading_of(field),
        )


def _check_dates(plan: Plan) -> Iterator[str]:
    too_far = timezone.now() + timedelta(days=366)
    yield remarks.counted(
        "{count:,} row has a date over a year from now, and its notice will wait until then.",
        "{count:,} rows have a date over a year from now, and their notices will wait until then.",
        [entry for entry in plan.notified if entry.time.moment and entry.time.moment >= too_far],
    )
    yield remarks.counted(
        "{count:,} row has a date that means never, so that patient will not be messaged.",
        "{count:,} rows have a date that means never, so those patients will not be messaged.",
        [entry for entry in plan.wanting_notices if entry.time.timing == Timing.NEVER],
    )


def _check_patients(plan: Plan) -> Iterator[str]:
    yield remarks.counted(
        "{count:,} row is of a patient who has declined, and who will not be messaged.",
        "{count:,} rows are of patients who have declined, and who will not be messaged.",
        plan.wanting_notices_among(plan.forecast.declined),
    )
    yield remarks.counted(
        "{count:,} row is of a patient who has died, and who will not be messaged.",
        "{count:,} rows are of patients who have died, and who will not be messaged.",
        plan.wanting_notices_among(plan.forecast.dead),
    )
    yield remarks.counted(
        "{count:,} row has a number that was reported as wrong, and will not be messaged.",
        "{count:,} rows have numbers that were reported as wrong, and will not be messaged.",
        plan.wanting_notices_among(plan.forecast.wrong_number),
    )
    yield remarks.counted(
        "{count:,} row changes a mobile number. That patient's open surveys are notified anew.",
        "{count:,} rows change mobile numbers. Those patients' open surveys are notified anew.",
        [entry for entry in plan.forecast.renumbering if not entry.is_send],
    )


def _check_details(plan: Plan) -> Iterator[str]:
    yield remarks.counted(
        "{count:,} row has a {name} that cannot be read for sure, and will be imported without it.",
        "{count:,} rows have a {name} that cannot be read for sure, "
        "and will be imported without it.",
        [entry for entry in plan.to_import if entry.message.birth_date is None],
        name=plan.listing.heading_of("birthDt"),
    )
    if plan.listing.has("mblNo"):
        yield remarks.counted(
            "{count:,} row has no usable {name}, so that patient will not be messaged.",
            "{count:,} rows have no usable {name}, so those patients will not be messaged.",
            plan.wanting_notices_among(plan.forecast.no_number),
            name=plan.listing.heading_of("mblNo"),
        )
    else:
        yield remarks.counted(
            "{count:,} row has no column {name}, so that patient will not be messaged.",
            "{count:,} rows have no column {name}, so those patients will not be messaged.",
            plan.wanting_notices_among(plan.forecast.no_number),
            name=plan.listing.heading_of("mblNo"),
        )
    yield remarks.counted(
        "{count:,} row has a {name} that is too long or not plain text, "
        "and will be imported without it.",
        "{count:,} rows have a {name} that is too long or not plain text, "
        "and will be imported without it.",
        [entry for entry in plan.to_import if entry.message.reading.get("patNm", "") is None],
        name=plan.listing.heading_of("patNm"),
    )


def _check_forms(plan: Plan) -> Iterator[str]:
    sends = [entry for entry in plan.to_import if entry.is_send]
    unknown = [entry for entry in sends if entry.message.form_code not in plan.has_questions]
    codes = sorted({entry.message.form_code for entry in unknown})
    if len(codes) > MOST_NAMED:
        codes = [*codes[:MOST_NAMED], "…"]
    yield remarks.counted(
        "{count:,} row names a form that is not registered: {forms}. "
        "It will fail, and is not counted as messaged, until you add the form.",
        "{count:,} rows name a form that is not registered: {forms}. "
        "They will fail, and are not counted as messaged, until you add it.",
        unknown,
        forms=", ".join(codes),
    )
    yield remarks.counted(
        "{count:,} row names a form that has no questions, and its notice will wait until it has.",
        "{count:,} rows name a form that has no questions, "
        "and their notices will wait until it has.",
        [each for each in plan.notified if not plan.has_questions[each.message.form_code]],
    )
    yield remarks.counted(
        "{count:,} row starts a plan. It counts as one notice above, but brings one for each time "
        "point whose window has not passed.",
        "{count:,} rows start plans. Each counts as one notice above, but brings one for each time "
        "point whose window has not passed.",
        plan.enrolling,
    )


def _check_surveys(plan: Plan) -> Iterator[str]:
    firsts = [entries[0] for entries in plan.surveys]
    yield remarks.counted(
        "{count:,} row closes a survey that we do not have, and will fail.",
        "{count:,} rows close a survey that we do not have, and will fail.",
        [entry for entry in firsts if not entry.is_send and not plan.stored_for(entry).has_send],
    )
    yield remarks.counted(
        "{count:,} row is about a survey that has failed before, and will be tried afresh.",
        "{count:,} rows are about a survey that has failed before, and will be tried afresh.",
        [entry for entry in firsts if entry.is_send and plan.stored_for(entry).messages],
    )

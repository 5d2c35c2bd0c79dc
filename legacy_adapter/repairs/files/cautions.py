"""What an operator should know before an import, though it misdirects no notice.

Whatever may message the wrong person, or at the wrong time, belongs in `doubts` instead.
"""

from collections.abc import Iterator

from django.utils import timezone

from inbox.phrases import counted, phrase
from legacy_adapter.repairs.files import changes
from legacy_adapter.repairs.files.listing import MOST_NAMED
from legacy_adapter.repairs.files.plan import Plan, Remark, said_of_rows
from survey.lifecycle.send_time import Timing
from survey.notices import holds


def about(plan: Plan) -> list[str]:
    kinds = (
        _on_padding,
        _on_dates,
        _on_declines,
        _on_patients,
        _on_phones,
        _on_names,
        _on_forms,
        _on_surveys,
        _on_changes,
    )
    cautions = said_of_rows(remark for kind in kinds for remark in kind(plan))
    if plan.notified and (hold := holds.hold_on_all()):
        cautions.append(phrase("The notices will wait. {hold}.", hold=hold))
    return [*plan.listing.remarks(), *cautions]


def _on_padding(plan: Plan) -> Iterator[Remark]:
    for field in ("patno", "srvyDrawupNo"):
        lines = {row.line for row in plan.listing.rows if field in row.padded}
        padded = [entry for entry in plan.going if entry.line in lines]
        words = counted(
            "{count:,} row had lost the zeros in front of {name}, which the profile puts back.",
            "{count:,} rows had lost the zeros in front of {name}, which the profile puts back.",
            len(padded),
            name=plan.listing.heading_of(field),
        )
        yield words, padded


def _on_dates(plan: Plan) -> Iterator[Remark]:
    now = timezone.now()
    far = [e for e in plan.notified if e.time.moment and (e.time.moment - now).days > 365]
    words = counted(
        "{count:,} row has a date over a year from now, and its notice will wait until then.",
        "{count:,} rows have a date over a year from now, and their notices will wait until then.",
        len(far),
    )
    yield words, far
    never = [entry for entry in plan.wanting_notices if entry.time.timing == Timing.NEVER]
    words = counted(
        "{count:,} row has a date that means never, so that patient will not be messaged.",
        "{count:,} rows have a date that means never, so those patients will not be messaged.",
        len(never),
    )
    yield words, never


def _on_declines(plan: Plan) -> Iterator[Remark]:
    declined = plan.wanting_notices_among(plan.forecast.declined)
    words = counted(
        "{count:,} row is of a patient who has declined, and who will not be messaged.",
        "{count:,} rows are of patients who have declined, and who will not be messaged.",
        len(declined),
    )
    yield words, declined


def _on_patients(plan: Plan) -> Iterator[Remark]:
    dead = plan.wanting_notices_among(plan.forecast.dead)
    words = counted(
        "{count:,} row is of a patient who has died, and who will not be messaged.",
        "{count:,} rows are of patients who have died, and who will not be messaged.",
        len(dead),
    )
    yield words, dead
    blocked = plan.wanting_notices_among(plan.forecast.wrong_number)
    words = counted(
        "{count:,} row has a number that was reported as wrong, and will not be messaged.",
        "{count:,} rows have numbers that were reported as wrong, and will not be messaged.",
        len(blocked),
    )
    yield words, blocked
    updates = [entry for entry in plan.forecast.renumbering if not entry.is_send]
    words = counted(
        "{count:,} row changes a mobile number. That patient's open surveys are notified anew.",
        "{count:,} rows change mobile numbers. Those patients' open surveys are notified anew.",
        len(updates),
    )
    yield words, updates
    unread = [entry for entry in plan.going if entry.message.birth_date is None]
    words = counted(
        "{count:,} row has a {name} that cannot be read for sure, and is left out.",
        "{count:,} rows have a {name} that cannot be read for sure, and is left out.",
        len(unread),
        name=plan.listing.heading_of("birthDt"),
    )
    yield words, unread


def _on_phones(plan: Plan) -> Iterator[Remark]:
    unreachable = plan.wanting_notices_among(plan.forecast.no_number)
    name = plan.listing.heading_of("mblNo")
    if plan.listing.has("mblNo"):
        words = counted(
            "{count:,} row has no usable {name}, so that patient will not be messaged.",
            "{count:,} rows have no usable {name}, so those patients will not be messaged.",
            len(unreachable),
            name=name,
        )
    else:
        words = counted(
            "{count:,} row has no column {name}, so that patient will not be messaged.",
            "{count:,} rows have no column {name}, so those patients will not be messaged.",
            len(unreachable),
            name=name,
        )
    yield words, unreachable


def _on_names(plan: Plan) -> Iterator[Remark]:
    nameless = [entry for entry in plan.going if entry.message.reading.get("patNm", "") is None]
    words = counted(
        "{count:,} row has a {name} that is too long or not plain text, and is left out.",
        "{count:,} rows have a {name} that is too long or not plain text, and is left out.",
        len(nameless),
        name=plan.listing.heading_of("patNm"),
    )
    yield words, nameless


def _on_forms(plan: Plan) -> Iterator[Remark]:
    unknown = [e for e in plan.going if e.is_send and e.message.form_code not in plan.forms]
    codes = sorted({entry.message.form_code for entry in unknown})
    words = counted(
        "{count:,} row names a form that is not registered: {forms}. "
        "It will fail, and is not counted as messaged, until you add the form.",
        "{count:,} rows name a form that is not registered: {forms}. "
        "They will fail, and are not counted as messaged, until you add it.",
        len(unknown),
        forms=", ".join(codes[:MOST_NAMED]) + ", …" * (len(codes) > MOST_NAMED),
    )
    yield words, unknown
    empty = [e for e in plan.notified if not plan.forms[e.message.form_code].questionnaire_id]
    words = counted(
        "{count:,} row names a form that has no questions, and its notice will wait until it has.",
        "{count:,} rows name a form that has no questions, "
        "and their notices will wait until it has.",
        len(empty),
    )
    yield words, empty


def _on_surveys(plan: Plan) -> Iterator[Remark]:
    firsts = [(own[0], plan.ours[own[0].message.survey_number]) for own in plan.surveys]
    orphans = [entry for entry, ours in firsts if not entry.is_send and not ours.is_sent]
    words = counted(
        "{count:,} row closes a survey that we do not have, and will fail.",
        "{count:,} rows close a survey that we do not have, and will fail.",
        len(orphans),
    )
    yield words, orphans
    again = [entry for entry, ours in firsts if entry.is_send and ours.messages]
    words = counted(
        "{count:,} row is about a survey that has failed before, and will be tried afresh.",
        "{count:,} rows are about a survey that has failed before, and will be tried afresh.",
        len(again),
    )
    yield words, again


def _on_changes(plan: Plan) -> Iterator[Remark]:
    return changes.in_words(each for each in plan.changes if not each.concerns_a_notice)

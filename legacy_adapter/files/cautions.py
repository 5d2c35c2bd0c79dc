"""What an operator should know before an import runs. None of it stops the import."""

from collections import defaultdict
from collections.abc import Iterator

from django.utils import timezone

from inbox.phrases import counted, phrase
from legacy_adapter import profile
from legacy_adapter.files import holdings
from legacy_adapter.files.dispatches import Entry
from legacy_adapter.files.listing import MOST_NAMED
from legacy_adapter.files.plan import Plan, with_rows
from legacy_adapter.formats.send_time import parse_send_time
from survey import keys
from survey.notices import holds

Caution = tuple[str, list[Entry]]  # what is said of some rows


def about(plan: Plan) -> list[str]:
    kinds = (
        _on_padding,
        _on_lost_zeros,
        _on_dates,
        _on_phones,
        _on_names,
        _on_forms,
        _on_surveys,
        _on_conflicts,
    )
    cautions = [
        with_rows(words, (row.line for row in rows))
        for kind in kinds
        for words, rows in kind(plan)
        if rows
    ]
    if plan.notified and (hold := holds.hold_on_all()):
        cautions.append(phrase("The notices will wait. {hold}.", hold=hold))
    return [*plan.listing.remarks(), *cautions]


def _on_padding(plan: Plan) -> Iterator[Caution]:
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


def _on_lost_zeros(plan: Plan) -> Iterator[Caution]:
    if profile.current().padded("patno", "1") != "1":
        return
    numbers = set(filter(holdings.is_digits, (e.message.patient_number for e in plan.entries)))
    width = max(map(len, numbers), default=0)
    bare = {number for number in numbers if not number.startswith("0")}
    known = holdings.patients_only_with_more_zeros(bare)
    numeric = {row.line for row in plan.listing.rows if "patno" in row.numeric}
    name = plan.listing.heading_of("patno")
    is_known = phrase("{name} is known to us only with zeros in front.", name=name)
    is_short = phrase("{name} is shorter than others in the file.", name=name)
    is_numeric = phrase("{name} is a number in the spreadsheet, and not text.", name=name)
    by_sign = defaultdict(list)
    for entry in plan.going:
        number = entry.message.patient_number
        if number in known:
            by_sign[is_known].append(entry)
        elif number in bare and len(number) < width:
            by_sign[is_short].append(entry)
        elif entry.line in numeric:
            by_sign[is_numeric].append(entry)
    for sign, entries in by_sign.items():
        words = counted(
            "{count:,} row may have lost leading zeros, and so name another patient: {sign}",
            "{count:,} rows may have lost leading zeros, and so name another patient: {sign}",
            len(entries),
            sign=sign,
        )
        yield words, entries


def _on_dates(plan: Plan) -> Iterator[Caution]:
    today = timezone.localdate()
    moments = ((parse_send_time(entry.message.text("sendDtm")), entry) for entry in plan.notified)
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    dated = [(moment, entry) for moment, entry in moments if moment]
    if old := [(moment, entry) for moment, entry in dated if moment < midnight]:
        words = counted(
            "{count:,} row has an old date, back to {oldest}. That patient will be messaged now.",
            "{count:,} rows have an old date, back to {oldest}. "
            "Those patients will be messaged now.",
            len(old),
            oldest=min(moment for moment, _ in old).date(),
        )
        yield words, [entry for _, entry in old]
    far = [entry for moment, entry in dated if (moment.date() - today).days > 365]
    words = counted(
        "{count:,} row has a date over a year from now, and its notice will wait until then.",
        "{count:,} rows have a date over a year from now, and their notices will wait until then.",
        len(far),
    )
    yield words, far


def _on_phones(plan: Plan) -> Iterator[Caution]:
    reachable = {entry.line for entry in plan.reachable}
    unreachable = [entry for entry in plan.wanting_notices if entry.line not in reachable]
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


def _on_names(plan: Plan) -> Iterator[Caution]:
    nameless = [entry for entry in plan.going if entry.message.reading.get("patNm", "") is None]
    words = counted(
        "{count:,} row has a {name} that is too long or not plain text, and is left out.",
        "{count:,} rows have a {name} that is too long or not plain text, and is left out.",
        len(nameless),
        name=plan.listing.heading_of("patNm"),
    )
    yield words, nameless


def _on_forms(plan: Plan) -> Iterator[Caution]:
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


def _on_surveys(plan: Plan) -> Iterator[Caution]:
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


def _on_conflicts(plan: Plan) -> Iterator[Caution]:
    others = [
        entry
        for entry in plan.entries
        if (survey := plan.ours[entry.message.survey_number].survey)
        and (survey.patient_key, survey.form.code)
        != (keys.patient(entry.message.patient_number), entry.message.form_code)
    ]
    words = counted(
        "{count:,} row cannot change its survey, which is registered with another patient or form.",
        "{count:,} rows cannot change their survey, "
        "which is registered with another patient or form.",
        len(others),
    )
    yield words, others

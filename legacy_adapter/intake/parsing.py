"""From a request to its dispatches, as a route reads it. It needs no database."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from inbox.intake import LARGEST_BATCH
from inbox.phrases import phrase
from legacy_adapter.formats import fhir_bundles
from legacy_adapter.formats.document import MAX_STORED, Literal, Node
from legacy_adapter.formats.hl7 import safeguards
from legacy_adapter.intake.message import TOO_LONG, LegacyMessage, as_choice, bad_field
from legacy_adapter.profile.fields import NOT_A_VALUE, Conflicting, Unusable
from legacy_adapter.profile.paths import View, is_from_the_top, split
from legacy_adapter.profile.routes import Conditions, Route
from legacy_adapter.refusal import Refusal
from legacy_adapter.vocabulary import (
    CHOICES,
    FIELDS,
    HAS_DIED,
    IGNORE,
    MAX_LENGTH,
    NEVER_REFUSING,
    is_read_by,
)

KEY_LEFT_OUT = "***"
OF_THE_PATIENT = ("mblNo", "patNm", "patno", "birthDt", "priorPatno")


@dataclass(frozen=True)
class Found:
    """One dispatch of a request."""

    message: LegacyMessage
    payload: bytes  # its own part of the request
    charset: str
    retry_key: str  # blank if nothing would tell a retry from a resend


def is_meant_for(route: Route, view: View) -> bool:
    return all(_conditions_met(route.only, view))


def dispatches_in(
    route: Route, view: View, corrections: Mapping[int, Mapping[str, str]] | None = None
) -> list[Found]:
    """Without those that are to be ignored. Raises Refusal if any could never succeed.

    `corrections` has what an operator typed, by the dispatch's place (from 1) and our field's name.
    """
    if any(_conditions_met(route.ignore, view)):
        return []
    nodes = nodes_in(route, view)
    found, size = [], 0
    for place, node in enumerate(nodes, start=1):
        try:
            if message := message_at(route, view, node, (corrections or {}).get(place, {})):
                found.append(_found(route, view, node, message))
                size += len(found[-1].payload)
        except Refusal as refusal:
            raise _naming_its_place(refusal, place, len(nodes)) from None
        if size > MAX_STORED:  # each part repeats what it inherits, such as XML's namespaces
            detail = phrase("Its dispatches come to over {limit} MiB.", limit=MAX_STORED >> 20)
            raise Refusal("too_large", detail)
    if found:
        _require_own_patient(route, view, nodes, found)
    if found and route.format == "hl7":
        tested = [path for path in route.only if not split(path)[0]]
        safeguards.require_live(view.document, tested)
    return _with_distinct_keys(found)


def nodes_in(route: Route, view: View) -> list[Node]:
    if not route.dispatches:
        return [view.document.as_one()]
    nodes = view.document.nodes(route.dispatches)
    if not nodes:
        detail = phrase("The request holds no dispatch at {path}.", path=route.dispatches)
        raise Refusal("no_dispatch", detail)
    if len(nodes) > LARGEST_BATCH:
        detail = phrase(
            "The request holds {count} dispatches. The most is {limit}.",
            count=len(nodes),
            limit=LARGEST_BATCH,
        )
        raise Refusal("too_large", detail)
    return nodes


def _naming_its_place(refusal: Refusal, place: int, count: int) -> Refusal:
    if count == 1:
        return refusal
    detail = phrase(
        "Dispatch {place} of {count}: {detail}", place=place, count=count, detail=refusal.detail
    )
    return Refusal(refusal.code, detail)


def _require_own_patient(route: Route, view: View, nodes: list[Node], found: list[Found]) -> None:
    """A path from the top, such as //mobile, would give one patient's number to another."""
    paths = {name: route.fields[name].paths for name in OF_THE_PATIENT if name in route.fields}
    fault = phrase("is read from the top of a request that has several patients")
    if from_the_top := [name for name in paths if any(map(is_from_the_top, paths[name]))]:
        patients = {each.message.patient_number for each in found}
        for node in nodes if len(nodes) > len(found) else ():  # it may be an ignored order's
            with suppress(Refusal):
                patients.add(value_at(route, "patno", view, node) or "")
        if len(patients - {""}) > 1:
            raise bad_field(route.names[from_the_top[0]], fault)
    from_outside = [name for name in paths if any(_leaves_dispatch(route, x) for x in paths[name])]
    if from_outside and fhir_bundles.is_about_several_patients(view.document):
        raise bad_field(route.names[from_outside[0]], fault)


def _leaves_dispatch(route: Route, path: str) -> bool:
    return not route.dispatches or is_from_the_top(path) or path.startswith(("..", "ancestor"))


def _conditions_met(conditions: Conditions, view: View, node: Node = None) -> Iterator[bool]:
    for path, patterns in conditions.items():
        value = view.first(path, node).upper()
        yield any(fnmatchcase(value, pattern.upper()) for pattern in patterns)


def message_at(
    route: Route, view: View, node: Node, typed: Mapping[str, str]
) -> LegacyMessage | None:
    """None if the dispatch is ignored. A value in `typed` takes the place of the request's own."""
    has_died = route.format == "hl7" and safeguards.patient_has_died(view.document, node)
    known: dict[str, str | None] = dict(typed)
    if _is_ignored(route, view, node, typed):
        if not has_died:
            return None  # whatever else it lacks
        death = {
            "msgType": "DECEASED",
            "patno": typed.get("patno") or value_at(route, "patno", view, node),
        }
        return replace(LegacyMessage.of(death, route.name_of), route=route.identity)
    if "msgType" in route.fields and "msgType" not in known:
        known["msgType"] = value_at(route, "msgType", view, node)
    kind = as_choice(known.get("msgType") or "SEND")
    if kind != "SEND" and "sendYn" in route.fields and "sendYn" not in known:
        known["sendYn"] = ""  # to refuse a cancel for the lack of it would let the notice go
        with suppress(Refusal):
            known["sendYn"] = value_at(route, "sendYn", view, node)
    values = {
        name: known[name] if name in known else value_at(route, name, view, node)
        for name in route.fields
        if is_read_by(kind, name)
    }
    if has_died:
        values[HAS_DIED] = "Y"
    message = LegacyMessage.of(values, route.name_of, route.cancel_by_number)
    return replace(message, route=route.identity)


def _is_ignored(route: Route, view: View, node: Node, typed: Mapping[str, str]) -> bool:
    is_wanted = all(_conditions_met(route.only_dispatches, view, node))
    if not is_wanted or any(_conditions_met(route.ignore_dispatches, view, node)):
        return True
    field = route.fields.get("msgType")
    if field is None or "msgType" in typed or not (field.codes or field.default):
        return False
    return as_choice(value_at(route, "msgType", view, node) or "") == IGNORE


def value_at(route: Route, name: str, view: View, node: Node) -> str | None:
    """None for an unusable value that refuses nothing. Raises Refusal for any other."""
    field = route.fields[name]
    try:
        value = field.read_time(view, node) if name == "sendDtm" else field.read(view, node)
        if isinstance(value, Literal) and name in FIELDS:
            raise Unusable(NOT_A_VALUE)
    except Unusable as fault:
        if name in NEVER_REFUSING and not field.required:
            return None
        if isinstance(fault, Conflicting) and name in CHOICES and not field.codes:
            first, *others = {each and as_choice(each) for each in fault.values}
            if not others and first is not None:
                return first
        raise bad_field(route.names[name], str(fault)) from None
    return value


def _found(route: Route, view: View, node: Node, message: LegacyMessage) -> Found:
    document, holds_key = view.document, bool(route.key and route.key.field)
    if route.dispatches or route.wrapped_in or holds_key:
        text = document.excerpt(node)
        if route.key and holds_key and (key := route.key.given(view)):
            for spelling in (document.escape(key, document.charset), key):
                text = text.replace(spelling, KEY_LEFT_OUT)
        payload, charset = text.encode(errors="backslashreplace"), "utf-8"
    else:
        payload, charset = view.parcel.body, document.charset
    return Found(message, payload, charset, _retry_key(route, view, node, message))


def _retry_key(route: Route, view: View, node: Node, message: LegacyMessage) -> str:
    """One for each dispatch, so that it is erased with its patient, and a retry may add others."""
    parts = [_in_it_or_at_the_top(view, path, node) for path in route.retry]
    if not parts or not parts[-1]:
        return ""
    if route.retry_repeats == "dispatches":
        if max(map(len, parts)) > MAX_LENGTH:
            raise bad_field(phrase("The id for retries"), TOO_LONG)
        parts += [message.survey_number, message.patient_number, message.form_code, message.kind]
    return "\n".join(parts)


def _in_it_or_at_the_top(view: View, path: str, node: Node) -> str:
    try:
        value = view.first(path, node)
    except Refusal:  # a form's field that stands once for all
        value = ""
    return value or view.first(path)


def _with_distinct_keys(found: list[Found]) -> list[Found]:
    """A batch may send a survey, cancel it and send it again."""
    seen: Counter[str] = Counter()
    for place, each in enumerate(found):
        if each.retry_key and seen[each.retry_key]:
            found[place] = replace(each, retry_key=f"{each.retry_key}\n{seen[each.retry_key]}")
        seen[each.retry_key] += 1
    return found

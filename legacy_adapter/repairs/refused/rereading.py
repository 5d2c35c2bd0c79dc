"""Reading a refused request again, by today's profile, as far as it can be read."""

from dataclasses import dataclass

from inbox.phrases import phrase
from legacy_adapter import profile
from legacy_adapter.formats.document import Node
from legacy_adapter.intake import parsing, receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.intake.message import as_choice
from legacy_adapter.intake.receiving import Reception
from legacy_adapter.intake.refused.capture import Capture, headers_read_by
from legacy_adapter.models import RefusedRequest
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal
from legacy_adapter.vocabulary import CHOICES


class Unreadable(Exception):
    """The argument says why, and names no patient."""


@dataclass(frozen=True)
class FaultyDispatch:
    """A dispatch for which its request is refused."""

    place: int  # in the request, from 1
    node: Node
    values: dict[str, str | None]  # by our fields' names; None where the route cannot read one
    cause: str


def read_again(row: RefusedRequest) -> Reception:
    """Read the request as if it had just come with a valid key. Raises Unreadable."""
    capture = Capture.of(row)
    if row.gap or capture is None:
        raise Unreadable(row.get_gap_display())
    return receiving.read(_routes_for(capture), Arrival(capture.parcel, is_admitted=True))


def faulty_dispatches(reception: Reception) -> list[FaultyDispatch]:
    """There are none unless the request is refused for the value of a field."""
    return _sorted_out(reception)[1]


def values_in(reception: Reception) -> list[dict[str, str | None]]:
    """What can be read of each dispatch that is not ignored, in the request's order."""
    if not reception.refusal:
        return [each.message.reading for each in reception.found]
    values, faulty = _sorted_out(reception)
    return values if faulty else []


def _sorted_out(reception: Reception) -> tuple[list[dict[str, str | None]], list[FaultyDispatch]]:
    """The values of every dispatch, and the faulty dispatches among them."""
    route, view = reception.route, reception.view
    if reception.refusal is None or reception.refusal.code != "bad_field":
        return [], []
    try:
        nodes = parsing.nodes_in(route, view)
    except Refusal:
        return [], []
    every, faulty = [], []
    for place, node in enumerate(nodes, start=1):
        try:
            if message := parsing.message_at(route, view, node, {}):
                every.append(message.reading)
        except Refusal as refusal:
            values = {name: _value(reception, name, node) for name in route.fields}
            every.append(values)
            faulty.append(FaultyDispatch(place, node, values, refusal.detail))
    return every, faulty


def _value(reception: Reception, name: str, node: Node) -> str | None:
    try:
        value = parsing.value_at(reception.route, name, reception.view, node)
    except Refusal:
        return None
    if value and not value.isprintable():
        return None
    if value and name in CHOICES:
        return as_choice(value) if as_choice(value) in CHOICES[name] else None
    return value


def _routes_for(capture: Capture) -> list[Route]:
    head = capture.head
    routes = profile.current().routes_at(head["path"])
    if not routes:
        raise Unreadable(phrase("The profile has no route at its path."))
    if routes[0].path and routes[0].method != head["method"]:
        raise Unreadable(phrase("Its route takes only {method}.", method=routes[0].method))
    if lost := set(head["left_out"]) & set().union(*map(headers_read_by, routes)):
        raise Unreadable(
            phrase("Its route now reads the header {name}, which was not kept.", name=min(lost))
        )
    return routes

"""Evaluating one expression within bounds of work and size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from inbox.phrases import phrase
from survey.questions.fhirpath import elements, parsing, work
from survey.questions.fhirpath.elements import Element, Values
from survey.questions.fhirpath.faults import Unevaluable, failure, require_small
from survey.questions.fhirpath.functions import CLOCKS, FUNCTIONS, Formula
from survey.questions.fhirpath.lenient import LENIENT
from survey.questions.fhirpath.moments import Moment
from survey.questions.fhirpath.operators import OPERATORS
from survey.questions.fhirpath.syntax import Node

LARGEST_MAGNITUDE = 10**15
PLACES = 9
ROUNDING_ERROR = Decimal("1e-18")
TOO_LARGE = phrase("a number grows too large")


@dataclass
class _Stop:
    """A collection that a walk has reached, with what each step from there has found."""

    values: Values
    onward: dict[str, Values] = field(default_factory=dict)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each link id stands, so that picking a question costs the same in any form."""
        places: dict[str, list[int]] = {}
        for place, value in enumerate(self.values):
            for link_id in _link_ids_of([value]):
                places.setdefault(link_id, []).append(place)
        return places


@dataclass
class Shared:
    """What the expressions on one response have in common."""

    now: Moment
    is_lenient: bool = False
    # A long instrument starts with `%resource.repeat(item)` for each of its questions.
    stops: dict[int, _Stop] = field(default_factory=dict)  # by the `id` of their values
    # The link ids that a test of `linkId` has looked for, and those that it has met.
    sought: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)


class _Focus(NamedTuple):
    this: Values
    position: int | None = None
    total: Values | None = None


def evaluate(
    expression: str,
    focus: Element,
    look_up: Callable[[str], Values],
    shared: Shared,
    allowance: work.Allowance,
) -> Values:
    """Evaluate an expression, or raise Unevaluable. `look_up` gives a variable's value."""
    try:
        return _Run(look_up, shared, allowance).values(
            parsing.parse(expression).tree, _Focus([focus])
        )
    except ArithmeticError:
        raise failure(TOO_LARGE) from None
    except RecursionError:
        raise Unevaluable(phrase("is nested too deeply")) from None
    except (AttributeError, KeyError, TypeError):
        raise failure(phrase("it reads a part of the file that is not shaped as R4 says")) from None


@dataclass(frozen=True)
class _Run:
    look_up: Callable[[str], Values]
    shared: Shared
    allowance: work.Allowance

    def values(self, node: Node, focus: _Focus) -> Values:
        self.allowance.spend(1)
        if link_ids := node.tested_link_ids:
            return self._has_link_id(link_ids, focus.this)
        if node.source is None:
            return _collection(self._without_source(node, focus))
        given = self.values(node.source, focus)
        return self._walk(node, given, focus) if node.walk_step else self._step(node, given, focus)

    def _without_source(self, node: Node, focus: _Focus) -> Any:
        if node.listed_texts:
            return node.listed_texts
        if node.kind == "operator":
            left, right = node.arguments
            sides = [self.values(left, focus), self.values(right, focus)]
            self.allowance.spend_on_reading(node.name, sides)
            return OPERATORS[node.name](*sides)
        if node.kind == "variable":
            return self.look_up(node.name)
        if node.kind == "literal":
            return node.value
        if node.name == "$index":
            return focus.position
        return focus.total if node.name == "$total" else focus.this

    def _step(self, node: Node, given: Values, focus: _Focus) -> Values:
        if node.kind == "function":
            found = _collection(self._call(node, given, focus))
        else:
            self.allowance.spend(len(given))
            found = _collection(elements.children_of_all(given, node.name))
        self.allowance.spend(len(found))
        return found

    def _walk(self, node: Node, given: Values, focus: _Focus) -> Values:
        """Take a step only once from each collection, whichever expression asks for it."""
        stop = self.shared.stops.get(id(given))
        if stop is None:
            self.allowance.spend(len(given))
            stop = self.shared.stops[id(given)] = _Stop(given)
        link_ids = node.picked_link_ids
        if node.walk_step not in stop.onward:
            found = self._pick(link_ids, stop) if link_ids else self._step(node, given, focus)
            stop.onward[node.walk_step] = found
        if link_ids and given:
            self.allowance.spend(len(link_ids))
            self.shared.sought |= link_ids
            self.shared.found.update(each for each in link_ids if each in stop.places)
        return stop.onward[node.walk_step]

    def _call(self, node: Node, given: Values, focus: _Focus) -> Any:
        function = FUNCTIONS[node.name]
        formulas = [self._formula(each, focus) for each in node.arguments[: function.formulas]]
        others = [self.values(each, focus) for each in node.arguments[function.formulas :]]
        self.allowance.spend_on_reading(node.name, [given, *others])
        run = LENIENT.get(node.name, function.run) if self.shared.is_lenient else function.run
        return run([self.shared.now] if node.name in CLOCKS else given, *formulas, *others)

    def _formula(self, node: Node, outer: _Focus) -> Formula:
        def formula(this: Values, index: int | None = None, total: Values | None = None) -> Values:
            position = outer.position if index is None else index
            return self.values(
                node, _Focus(this, position, outer.total if total is None else total)
            )

        return formula

    def _pick(self, link_ids: frozenset[str], stop: _Stop) -> Values:
        places = sorted(place for link_id in link_ids for place in stop.places.get(link_id, ()))
        self.allowance.spend(len(places))
        return [stop.values[place] for place in places]

    def _has_link_id(self, sought: frozenset[str], values: Values) -> Values:
        """Evaluate a test of `linkId` directly, since most of the work is this one test."""
        link_ids = _link_ids_of(values)
        self.shared.sought |= sought
        if is_found := len(link_ids) == 1 and link_ids[0] in sought:
            self.shared.found.add(link_ids[0])
        return [is_found] if link_ids else []


def _link_ids_of(values: Values) -> list[str]:
    contents = (each.data for each in values if isinstance(each, Element))
    return [each["linkId"] for each in contents if type(each) is dict and "linkId" in each]


def _collection(result: Any) -> Values:
    if isinstance(result, list):
        require_small(len(result))
        return result
    return [] if result is None else [_tidy(result)]


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        require_small(len(value))
    elif isinstance(value, int | Decimal) and not -LARGEST_MAGNITUDE < value < LARGEST_MAGNITUDE:
        raise failure(TOO_LARGE)
    elif isinstance(value, Decimal) and int(value.as_tuple().exponent) < -PLACES:
        rounded = round(value, PLACES)
        if abs(value - rounded) < ROUNDING_ERROR:
            return rounded.normalize()  # 10 / 6 * 9 is 15, and must not be rounded up to 16
    return value

"""Following an expression's paths through FHIR's types, without any answers.

A mistyped element finds nothing and raises no error, so a score would be low or a question
would never be asked.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from inbox.phrases import phrase
from survey.questions.fhirpath import elements, parsing
from survey.questions.fhirpath.elements import ITEM
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.functions import ANSWER, BY_POSITION, FUNCTIONS
from survey.questions.fhirpath.syntax import Node

Types = frozenset[str]  # of the elements that a collection may hold. Plain values have none.

PLAIN: Types = frozenset()
CONTAINED = frozenset({"ValueSet", "CodeSystem", "Questionnaire", "QuestionnaireResponse"})
# These mark a collection that went through `|`, which drops duplicates and so may lower a sum.
MERGED_ANSWERS = frozenset({"merged answers"})
MERGED_VALUES = frozenset({"merged values"})
MERGED = MERGED_ANSWERS | MERGED_VALUES
TO_WEIGHTS = ("weight", "ordinal", "extension")


@dataclass(frozen=True)
class _Scope:
    this: Types
    variables: dict[str, Types]
    do_options_differ: bool
    total: Types = PLAIN
    is_tentative: bool = False  # `this` may yet gain the type that has a missing element


@lru_cache(maxsize=2048)
def check(
    expression: str,
    focus: str,
    variables: tuple[tuple[str, Types], ...],
    do_options_differ: bool = False,
) -> Types:
    """The types of the expression's result. Raises Unevaluable if a path names no element.

    `do_options_differ` says that no two options that it reads are equal, so `|` drops no weight.
    """
    scope = _Scope(frozenset({focus}), dict(variables), do_options_differ)
    return _types(parsing.parse(expression).tree, scope)


def _types(node: Node, scope: _Scope) -> Types:
    if node.source:
        given = _types(node.source, scope)
        if node.name in TO_WEIGHTS and scope.do_options_differ:
            given -= MERGED_ANSWERS
        is_element = node.kind == "element"
        return _of_element(node.name, given, scope) if is_element else _of_call(node, given, scope)
    if node.kind == "operator":
        left, right = (_types(side, scope) for side in node.arguments)
        return _of_union(node, left, right) if node.name == "|" else PLAIN
    if node.kind == "variable":
        return scope.variables[node.name]
    if node.kind == "literal" or node.name == "$index":
        return PLAIN
    return scope.total if node.name == "$total" else scope.this


def _of_element(name: str, parents: Types, scope: _Scope) -> Types:
    if name in parents and name[0].isupper():
        return frozenset({name})
    found = {
        kind
        for parent in _with_contained(parents)
        for kind in elements.elements_of(parent).get(name, {}).values()
    }
    if not found and not scope.is_tentative:
        raise Unevaluable(phrase("names the element `{name}`, which is not there", name=name))
    return frozenset(found) | (parents & MERGED)


def _of_call(node: Node, given: Types, scope: _Scope) -> Types:
    function, source = FUNCTIONS[node.name], node.source
    is_unordered = source and source.kind == "function" and source.name in WALKS
    if node.name in BY_POSITION and is_unordered:
        raise Unevaluable(phrase("picks by position among elements that have no order"))
    if node.name in ("sum", "avg") and given & MERGED:
        raise Unevaluable(phrase("sums after `|`, which drops equal answers; use combine()"))
    if node.name == "repeat":
        return _of_repeat(node.arguments[0], given, scope)
    inner = replace(scope, this=given, total=given if node.name == "aggregate" else scope.total)
    arguments = PLAIN
    for position, argument in enumerate(node.arguments):
        arguments |= _types(argument, inner if position < function.formulas else scope)
    if node.name in ("weight", "ordinal"):
        return given & MERGED
    if node.name == "union":
        return _of_union(node, given, arguments)
    if node.name in ("first", "min", "max"):  # the same, whether or not equal ones were dropped
        return given - MERGED
    if function.gives == "others":
        return _reached(node, given)
    by_origin = {"input": given, "arguments": arguments, "both": given | arguments}
    return by_origin.get(function.gives, PLAIN)


def _of_union(node: Node, left: Types, right: Types) -> Types:
    """Mark the union as merged, unless it joins items or a literal, where no answer is dropped."""
    sides = filter(None, (node.source, *node.arguments))
    has_literal = any(side.kind == "literal" for side in sides)
    both = left | right
    if ITEM in both or has_literal:
        return both
    return both | (MERGED_ANSWERS if _are_answers(left) and _are_answers(right) else MERGED_VALUES)


def _are_answers(types: Types) -> bool:
    """Whether these are whole answers or their codings, and not parts such as a weight."""
    values = elements.elements_of(ANSWER)["value"].values()
    return bool(types & {ANSWER, "Coding"}) and types - MERGED <= {ANSWER, *values}


def _reached(node: Node, given: Types) -> Types:
    if node.name in WALKS:
        return WALKS[node.name](given)
    if node.name == "answers":
        return frozenset({ANSWER})
    name = "Extension" if node.name == "extension" else node.arguments[0].value.rpartition(".")[2]
    return frozenset({name}) | (given & MERGED)


def _of_repeat(step: Node, start: Types, scope: _Scope) -> Types:
    """In `repeat(item | answer.item)`, only what `item` finds has an `answer`."""
    tentative = replace(scope, is_tentative=True)
    found = _repeated(lambda this: _types(step, replace(tentative, this=this)) - MERGED, start)
    return _types(step, replace(scope, this=start | found))


def _repeated(step: Callable[[Types], Types], start: Types) -> Types:
    found = step(start)
    while further := step(start | found) - found:
        found |= further
    return found


def _with_contained(types: Types) -> Types:
    return types | CONTAINED if "Resource" in types else types


@cache
def _children(parents: Types) -> Types:
    return frozenset(
        kind
        for parent in _with_contained(parents)
        for keys in elements.elements_of(parent).values()
        for kind in keys.values()
    )


WALKS: dict[str, Callable[[Types], Types]] = {
    "children": _children,
    "descendants": lambda parents: _repeated(_children, parents),
}

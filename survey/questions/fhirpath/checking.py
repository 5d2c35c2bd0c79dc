"""Following an expression's paths through FHIR's types, without any answers.

A mistyped element finds nothing and raises no error, so a score would be low or a question
would never be asked.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from inbox.phrases import phrase
from survey.questions.fhirpath import elements, parsing
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.functions import ANSWER, BY_POSITION, FUNCTIONS
from survey.questions.fhirpath.syntax import Node

Types = frozenset[str]  # of the elements that a collection may hold. Plain values have none.

PLAIN: Types = frozenset()
ITEM = "QuestionnaireResponse.item"
CONTAINED = frozenset({"ValueSet", "CodeSystem", "Questionnaire", "QuestionnaireResponse"})
# Stands among the types of answers that went through `|`, which keeps one of two that are equal.
MERGED = frozenset({"merged"})


@dataclass(frozen=True)
class _Scope:
    this: Types
    variables: dict[str, Types]
    total: Types = PLAIN


@lru_cache(maxsize=2048)
def check(expression: str, focus: str, variables: tuple[tuple[str, Types], ...]) -> Types:
    """The types of its result. Raises Unevaluable."""
    try:
        return _types(parsing.parse(expression).tree, _Scope(frozenset({focus}), dict(variables)))
    except RecursionError:
        raise Unevaluable(phrase("is nested too deeply")) from None


def _types(node: Node, scope: _Scope) -> Types:
    if node.source:
        given = _types(node.source, scope)
        is_element = node.kind == "element"
        return _of_element(node.name, given) if is_element else _of_call(node, given, scope)
    if node.kind == "operator":
        both = _types(node.arguments[0], scope) | _types(node.arguments[1], scope)
        return _of_union(node, both) if node.name == "|" else PLAIN
    if node.kind == "variable":
        return scope.variables[node.name]
    if node.kind == "literal" or node.name == "$index":
        return PLAIN
    return scope.total if node.name == "$total" else scope.this


def _of_element(name: str, parents: Types) -> Types:
    if name in parents and name[0].isupper():
        return frozenset({name})
    found = {
        kind
        for parent in _with_contained(parents)
        for kind in elements.elements_of(parent).get(name, {}).values()
    }
    if not found:
        raise Unevaluable(phrase("names the element `{name}`, which is not there", name=name))
    return frozenset(found) | (parents & MERGED)


def _of_call(node: Node, given: Types, scope: _Scope) -> Types:
    function, source = FUNCTIONS[node.name], node.source
    is_unordered = source and source.kind == "function" and source.name in WALKS
    if node.name in BY_POSITION and is_unordered:
        raise Unevaluable(phrase("picks by position among elements that have no order"))
    if node.name in ("sum", "avg") and given & MERGED:
        raise Unevaluable(phrase("sums after `|`, which drops equal answers; use combine()"))
    inner = replace(scope, this=given, total=given if node.name == "aggregate" else scope.total)
    arguments = PLAIN
    for position, argument in enumerate(node.arguments):
        arguments |= _types(argument, inner if position < function.formulas else scope)
    if node.name in ("weight", "ordinal"):
        return given & MERGED
    if node.name == "union":
        return _of_union(node, given | arguments)
    if function.gives == "others":
        return _reached(node, given, scope)
    by_origin = {"input": given, "arguments": arguments, "both": given | arguments}
    return by_origin.get(function.gives, PLAIN)


def _of_union(node: Node, both: Types) -> Types:
    """Two items are never equal, and a literal is no answer."""
    sides = filter(None, (node.source, *node.arguments))
    has_literal = any(side.kind == "literal" for side in sides)
    return both if ITEM in both or has_literal else both | MERGED


def _reached(node: Node, given: Types, scope: _Scope) -> Types:
    if node.name in WALKS:
        return WALKS[node.name](given)
    if node.name == "repeat":
        return _repeated(lambda this: _types(node.arguments[0], replace(scope, this=this)), given)
    if node.name == "answers":
        return frozenset({ANSWER})
    name = "Extension" if node.name == "extension" else node.arguments[0].value.rpartition(".")[2]
    return frozenset({name}) | (given & MERGED)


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

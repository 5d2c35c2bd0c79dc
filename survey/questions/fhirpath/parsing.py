"""An expression's tree, with notes on what it uses and how it picks its questions."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from inbox.phrases import phrase
from survey.questions.fhirpath import syntax
from survey.questions.fhirpath.elements import is_number
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.syntax import IMPLIED, Node

LONGEST_EXPRESSION = 20_000
TESTS_OF_PRESENCE = ("exists", "empty", "count", "hasValue")
PARTS_OF_A_VALUE = re.compile(r"value\w*|code|display|weight|ordinal|\$this")
TO_ITEMS = ("item", "repeat", "children", "descendants", "answers")
ON_THE_WAY = (*TO_ITEMS, "answer", "|", "union", "combine")


@dataclass
class Parsed:
    tree: Node = IMPLIED
    calls: set[str] = field(default_factory=set)  # functions and operators
    variables: set[str] = field(default_factory=set)
    elements: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    numbers: set[Decimal] = field(default_factory=set)
    link_ids: set[str] = field(default_factory=set)  # the texts in `linkId = '…'`
    # Whether it asks if a question was answered. Counting the answers that are "yes" does not.
    tests_presence: bool = False
    tested_variables: set[str] = field(default_factory=set)
    filters_by_value: bool = False  # anywhere in it
    alternatives: set[frozenset[str]] = field(default_factory=set)  # link ids joined by `or`
    reads_unnamed: bool = False  # it can read a question that no `linkId = '…'` names
    skips_follow_ups: bool = False  # it has a `repeat()` that does not go through answers

    def include(self, other: "Parsed") -> None:
        """Add what another expression uses, such as a variable's."""
        notes = vars(self)
        for name, note in vars(other).items():
            if note and name != "tree":
                notes[name] |= note  # in place, or a sum of many variables would cost their square


@lru_cache(maxsize=2048)
def parse(expression: str) -> Parsed:
    if len(expression) > LONGEST_EXPRESSION:
        raise Unevaluable(
            phrase("is longer than {most} characters", most=f"{LONGEST_EXPRESSION:,}")
        )
    parsed = Parsed(syntax.tree_of(expression))
    for node in parsed.tree.all_nodes():
        _note(node, parsed)
    parsed.alternatives = _alternatives(parsed.tree)
    parsed.reads_unnamed = _reads_unnamed(parsed.tree)
    return parsed


def picks_by_value(node: Node) -> bool:
    """Whether the node's last step keeps only the answers with certain values."""
    if node.kind != "function" or node.name not in ("where", "exists"):
        return False
    return any(
        PARTS_OF_A_VALUE.fullmatch(each.name)
        for criteria in node.arguments
        for each in criteria.all_nodes()
    )


def _note(node: Node, parsed: Parsed) -> None:
    if node.kind == "variable":
        parsed.variables.add(node.name)
    elif node.kind == "element":
        parsed.elements.add(node.name)
    elif node.kind in ("function", "operator"):
        parsed.calls.add(node.name)
    elif isinstance(node.value, str):
        parsed.texts.add(node.value)
    elif is_number(node.value):
        parsed.numbers.add(Decimal(node.value))
    if node.link_id:
        parsed.link_ids.add(node.link_id)
    if node.kind == "function" and node.name == "repeat":
        steps = {each.name for each in node.arguments[0].all_nodes()}
        parsed.skips_follow_ups |= "answer" not in steps
    parsed.filters_by_value |= picks_by_value(node)
    if node.kind == "function" and node.name in TESTS_OF_PRESENCE and (tested := node.source):
        if tested.kind == "variable":
            parsed.tested_variables.add(tested.name)
        elif tested.name != "$total" and not (picks_by_value(tested) or picks_by_value(node)):
            parsed.tests_presence = True


def _alternatives(tree: Node) -> set[frozenset[str]]:
    """The link ids of each `linkId = 'a' or linkId = 'b'`. A lone test gives a set of one."""
    found, pending = set(), [tree]
    while pending:
        sides = pending.pop().sides("or")
        found.add(frozenset(side.link_id for side in sides if side.link_id))
        pending += (part for side in sides for part in (side.source, *side.arguments) if part)
    return found - {frozenset()}


def _reads_unnamed(tree: Node) -> bool:
    """Whether a path goes among the items, and is not narrowed to those with given link ids."""
    pending = [(tree, False)]
    while pending:
        node, is_narrowed = pending.pop()
        if node.kind != "variable" and node.name in TO_ITEMS:
            is_narrowed = is_narrowed or _is_under_named(node)
            if not is_narrowed:
                return True
        is_narrowed = is_narrowed and node.name in ON_THE_WAY
        pending += ((each, is_narrowed) for each in node.arguments)
        if node.source:
            pending.append((node.source, is_narrowed or _narrows(node)))
    return False


def _is_under_named(node: Node) -> bool:
    source = node.source
    while source and source.name in (*TO_ITEMS, "answer"):
        source = source.source
    return source is not None and _narrows(source)


def _narrows(node: Node) -> bool:
    if node.kind != "function" or node.name != "where":
        return False
    conditions = node.arguments[0].sides("and")
    return any(all(side.link_id for side in each.sides("or")) for each in conditions)

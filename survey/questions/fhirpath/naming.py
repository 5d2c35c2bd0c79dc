"""How an expression picks its questions: by `linkId = '…'`, or in some other way."""

from survey.questions.fhirpath.syntax import Node

TO_ITEMS = ("item", "repeat", "children", "descendants", "answers")
ON_THE_WAY = (*TO_ITEMS, "answer", "|", "union", "combine")


def alternatives(tree: Node) -> set[frozenset[str]]:
    """The link ids of each `linkId = 'a' or linkId = 'b'`. A lone test gives a set of one."""
    found, pending = set(), [tree]
    while pending:
        sides = _sides(pending.pop(), "or")
        found.add(frozenset(side.link_id for side in sides if side.link_id))
        pending += (part for side in sides for part in (side.source, *side.arguments) if part)
    return found - {frozenset()}


def reads_unnamed(tree: Node) -> bool:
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
    conditions = _sides(node.arguments[0], "and")
    return any(all(side.link_id for side in _sides(each, "or")) for each in conditions)


def _sides(node: Node, operator: str) -> list[Node]:
    """The `a`, `b` and `c` of `a or b or c`. Any other node is its own only side."""
    sides, pending = [], [node]
    while pending:
        each = pending.pop()
        if each.kind == "operator" and each.name == operator:
            pending += each.arguments
        else:
            sides.append(each)
    return sides

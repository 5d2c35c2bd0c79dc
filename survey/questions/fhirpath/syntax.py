"""From an expression's text to its tree. The grammar and its parser are fhirpathpy's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Literal

from antlr4 import CommonTokenStream, InputStream, ParserRuleContext, TerminalNode
from antlr4.error.ErrorListener import ErrorListener
from fhirpathpy.parser.generated.FHIRPathLexer import FHIRPathLexer
from fhirpathpy.parser.generated.FHIRPathParser import FHIRPathParser

from inbox.phrases import counted, phrase
from survey.questions.fhirpath import elements
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.functions import FUNCTIONS, TYPE_TESTS
from survey.questions.fhirpath.moments import Moment
from survey.questions.fhirpath.quantities import Quantity

INVALID = phrase("is not valid FHIRPath")
WRAPPERS = ("TermExpression", "InvocationTerm", "LiteralTerm", "ParenthesizedTerm")
PATHS = ("TermExpression", "InvocationExpression", "IndexerExpression")
QUOTED = r"(?:\\.|[^'\\])*"
NAMES_AND_TEXTS = re.compile(
    rf"//[^\n]*|/\*.*?(?:\*/|$)|`[^`]*`|[%\d]\s*'{QUOTED}'"  # comments, quoted names and units stay
    rf"|%(?P<name>[A-Za-z_][A-Za-z0-9_]*)|'(?P<text>{QUOTED})'",
    re.DOTALL,
)
ESCAPES = {"f": "\f", "n": "\n", "r": "\r", "t": "\t", **{each: each for each in "`'\"\\/"}}


@dataclass(frozen=True)
class Node:
    kind: Literal["literal", "variable", "element", "function", "operator", "focus"]
    name: str = ""  # a focus is `$this`, `$index` or `$total`
    source: "Node | None" = None  # what stands before the dot
    arguments: tuple["Node", ...] = ()  # an operator's are its two sides
    value: Any = None  # of a literal; None for `{}`

    def all_nodes(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += filter(None, (node.source, *node.arguments))

    @cached_property
    def link_id(self) -> str | None:
        """The link id that this node tests for, if the node is `linkId = '…'`."""
        if self.kind == "operator" and self.name == "=" and self.arguments[0] == LINK_ID:
            text = self.arguments[1].value
            return text if isinstance(text, str) else None
        return None

    @cached_property
    def listed_texts(self) -> list[str]:
        """The value of `'a' | 'b' | 'c'`, worked out once. Any other node has none."""
        if self.kind != "operator" or self.name != "|":
            return []
        texts = [side.value for side in reversed(self.sides("|"))]
        return list(dict.fromkeys(texts)) if all(isinstance(each, str) for each in texts) else []

    @cached_property
    def tested_link_ids(self) -> frozenset[str]:
        """The link ids of `linkId = 'a'`, or of `linkId in ('a' | 'b')` either way round."""
        if self.kind == "operator" and self.name in ("in", "contains"):
            member, among = self.arguments if self.name == "in" else self.arguments[::-1]
            return frozenset(among.listed_texts if member == LINK_ID else ())
        return frozenset([self.link_id] if self.link_id else ())

    @cached_property
    def picked_link_ids(self) -> frozenset[str]:
        """The link ids of a `where(linkId = 'a' or linkId = 'b')`. Any other node has none."""
        if self.kind != "function" or self.name != "where":
            return frozenset()
        tested = [side.tested_link_ids for side in self.arguments[0].sides("or")]
        return frozenset().union(*tested) if all(tested) else frozenset()

    @cached_property
    def walk_step(self) -> str:
        """Names the last step of a walk, or is blank for any other node.

        A walk goes down from a variable, and picks by link id at most. What one of its steps finds
        depends only on the step's input, so it can be kept.
        """
        if not self.source or not (self.source.kind == "variable" or self.source.walk_step):
            return ""
        if self.kind == "element":
            return self.name
        if self.picked_link_ids:
            return f"where({sorted(self.picked_link_ids)})"
        if self.name in ("children", "descendants", "repeat"):
            parts = [part for each in self.arguments for part in each.all_nodes()]
            if all(part.kind == "element" or part.name == "|" or part == IMPLIED for part in parts):
                return f"{self.name}({self.arguments})"
        return ""

    def sides(self, operator: str) -> list["Node"]:
        """The `c`, `b` and `a` of `a or b or c`. Any other node is its own only side."""
        sides, pending = [], [self]
        while pending:
            each = pending.pop()
            if each.kind == "operator" and each.name == operator:
                pending += each.arguments
            else:
                sides.append(each)
        return sides


IMPLIED = Node("focus")  # `$this`, where a path begins without it
LINK_ID = Node("element", "linkId", IMPLIED)
RESOURCE = Node("variable", "resource")


class _RefuseBadSyntax(ErrorListener):  # type: ignore[misc]
    def syntaxError(self, *details: object) -> None:  # noqa: N802 (ANTLR's name)
        raise Unevaluable(INVALID)


def tree_of(expression: str) -> Node:
    """The parser is slow, and a long form's expressions differ mostly in their names and texts.

    So those are taken out, and what is left is parsed once for all expressions of that shape.
    """
    taken: dict[str, str] = {}  # by what stands in their place

    def take_out(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        stand_in = f"taken{len(taken)}"
        taken[stand_in] = found[found.lastgroup]
        return f"'{stand_in}'" if found.lastgroup == "text" else f"%{stand_in}"

    try:
        return _with_taken(_parse(NAMES_AND_TEXTS.sub(take_out, expression)), taken)
    except RecursionError:
        raise Unevaluable(phrase("is nested too deeply")) from None


def _with_taken(node: Node, taken: dict[str, str]) -> Node:
    if node.kind == "variable" and node.name in taken:
        return Node("variable", taken[node.name])
    if isinstance(node.value, str) and node.value in taken:
        return Node("literal", value=_text(taken[node.value]))
    if node.source is None and not node.arguments:
        return node
    source = node.source and _with_taken(node.source, taken)
    arguments = tuple(_with_taken(each, taken) for each in node.arguments)
    return Node(node.kind, node.name, source, arguments)


@lru_cache(maxsize=512)
def _parse(expression: str) -> Node:
    """The library's own entry point passes over bad syntax, so its parser is set up here."""
    lexer = FHIRPathLexer(InputStream(expression))
    parser = FHIRPathParser(CommonTokenStream(lexer))
    for recognizer in (lexer, parser):
        recognizer.removeErrorListeners()
        recognizer.addErrorListener(_RefuseBadSyntax())
    return _node(parser.entireExpression().expression())


def _rule_of(parsed: ParserRuleContext) -> str:
    return type(parsed).__name__.removesuffix("Context")


def _children_of(parsed: ParserRuleContext) -> list[ParserRuleContext]:
    return [each for each in parsed.children if not isinstance(each, TerminalNode)]


def _marks_of(parsed: ParserRuleContext) -> list[str]:
    return [each.getText() for each in parsed.children if isinstance(each, TerminalNode)]


def _node(parsed: ParserRuleContext, source: Node = IMPLIED) -> Node:
    children, marks = _children_of(parsed), _marks_of(parsed)
    match _rule_of(parsed):
        case kind if kind in WRAPPERS:
            return _node(children[0])
        case kind if kind.endswith("Literal"):
            return Node("literal", value=_literal(parsed))
        case "ExternalConstantTerm":
            return Node("variable", _variable_name(children[0]))
        case "ThisInvocation" | "IndexInvocation" | "TotalInvocation":
            if source is not IMPLIED:
                raise Unevaluable(INVALID)
            return Node("focus", marks[0])
        case "InvocationExpression":
            return _node(children[1], _node(children[0]))
        case "MemberInvocation":
            name = children[0].getText().strip("`")
            # At an item this root would find nothing, and it can only mean the response.
            is_root = name == "QuestionnaireResponse" and source is IMPLIED
            return RESOURCE if is_root else Node("element", name, source)
        case "FunctionInvocation":
            identifier, *lists = _children_of(children[0])
            return _call(identifier.getText(), source, _children_of(lists[0]) if lists else [])
        case "IndexerExpression":
            return _call("[]", _node(children[0]), children[1:])
        case "TypeExpression":
            if _rule_of(children[0]) not in PATHS:  # editions of the standard bind it differently
                raise Unevaluable(phrase("needs brackets before `{name}`", name=marks[0]))
            return _call(marks[0], _node(children[0]), children[1:])
        case "PolarityExpression":
            sign = Node("literal", value=-1 if marks == ["-"] else 1)
            return Node("operator", "*", arguments=(_node(children[0]), sign))
        case "UnionExpression":
            while _rule_of(children[0]) == "UnionExpression":
                children[:1] = _children_of(children[0])
            return _union([_node(each) for each in children])
    return Node("operator", marks[0], arguments=(_node(children[0]), _node(children[1])))


def _union(parts: list[Node]) -> Node:
    """Join by halves, so that a list of all the link ids of a long form is not nested deeply."""
    if half := len(parts) // 2:
        return Node("operator", "|", arguments=(_union(parts[:half]), _union(parts[half:])))
    return parts[0]


def _variable_name(constant: ParserRuleContext) -> str:
    """The parser gives `%'name'` as a text after the sign, and `%name` as a child."""
    _sign, *quoted = _marks_of(constant)
    name: str = quoted[0] if quoted else _children_of(constant)[0].getText()
    return name.strip("`'")


def _call(name: str, source: Node, arguments: list[ParserRuleContext]) -> Node:
    if name not in FUNCTIONS:
        raise Unevaluable(phrase("calls {name}(), which is not supported", name=name))
    if not FUNCTIONS[name].fewest <= len(arguments) <= FUNCTIONS[name].most:
        raise Unevaluable(
            counted(
                "calls {name}() with {count} argument",
                "calls {name}() with {count} arguments",
                len(arguments),
                name=name,
            )
        )
    read = _type_specifier if name in TYPE_TESTS else _node
    return Node("function", name, source, tuple(read(each) for each in arguments))


def _type_specifier(parsed: ParserRuleContext) -> Node:
    specifier = parsed.getText().replace("`", "")
    namespace, _, name = specifier.rpartition(".")
    is_known = name in elements.SYSTEM_NAMES or elements.is_fhir_type(name)
    if not is_known or namespace not in ("", "FHIR", "System"):
        raise Unevaluable(phrase("names the type `{name}`, which does not exist", name=specifier))
    return Node("literal", value=specifier)


def _literal(parsed: ParserRuleContext) -> Any:
    text = parsed.getText()
    match _rule_of(parsed):
        case "BooleanLiteral":
            return text == "true"
        case "NumberLiteral":
            return Decimal(text) if "." in text else int(Decimal(text))
        case "StringLiteral":
            return _text(text[1:-1])
        case "QuantityLiteral":
            [number] = _marks_of(_children_of(parsed)[0])
            return Quantity(Decimal(number), text.removeprefix(number).strip("'"))
        case "DateTimeLiteral":
            return _moment(text[1:], "DateTime" if "T" in text else "Date")
        case "TimeLiteral":
            return _moment(text[2:], "Time")
    return None


def _text(escaped: str) -> str:
    """Join the escapes that are halves of one character. A lone half could not be stored."""
    text = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, escaped)
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise Unevaluable(INVALID) from None


def _unescaped(found: re.Match[str]) -> str:
    """The backslash of an unknown escape stays, as a regular expression's `\\d` needs it."""
    escape = found[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else ESCAPES.get(escape, found[0])


def _moment(text: str, kind: str) -> Moment:
    moment = Moment.read(text, kind)
    if moment is None:
        raise Unevaluable(INVALID)
    return moment

"""Parsing an expression strictly, and noting what it uses. The library passes over bad syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from antlr4 import BailErrorStrategy, CommonTokenStream, InputStream, ParseTreeWalker
from antlr4.error.Errors import ParseCancellationException, RecognitionException
from fhirpathpy.parser import recover
from fhirpathpy.parser.ASTPathListener import ASTPathListener
from fhirpathpy.parser.generated.FHIRPathLexer import FHIRPathLexer
from fhirpathpy.parser.generated.FHIRPathParser import FHIRPathParser

from inbox.phrases import counted, phrase
from survey.questions.answers import Json
from survey.questions.fhirpath import functions

LONGEST_EXPRESSION = 20_000
TESTS_OF_PRESENCE = ("exists", "empty", "count", "hasValue")
PARTS_OF_A_VALUE = re.compile(r"value\w*|code|display|weight|ordinal|\$this")


class Unevaluable(Exception):
    """Its words can quote answers, so they are shown only for an import's made-up ones."""


@dataclass
class Parsed:
    tree: Json = field(default_factory=dict)
    calls: set[str] = field(default_factory=set)  # functions and operators
    variables: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    link_ids: set[str] = field(default_factory=set)  # the texts in `linkId = '…'`
    # To count the answers that are "yes" is no test of whether she answered.
    tests_presence: bool = False
    tested_variables: set[str] = field(default_factory=set)
    picks_by_value: bool = False


@lru_cache(maxsize=2048)
def parse(expression: str) -> Parsed:
    if len(expression) > LONGEST_EXPRESSION:
        raise Unevaluable(
            phrase("is longer than {most} characters", most=f"{LONGEST_EXPRESSION:,}")
        )
    lexer = FHIRPathLexer(InputStream(expression))
    lexer.recover = recover
    parser = FHIRPathParser(CommonTokenStream(lexer))
    parser._errHandler = BailErrorStrategy()
    lexer.removeErrorListeners()
    parser.removeErrorListeners()
    listener = ASTPathListener()
    try:
        ParseTreeWalker().walk(listener, parser.entireExpression().expression())
        [tree] = listener.parentStack[0]["children"]
        parsed = Parsed(tree, picks_by_value=_picks_by_value(tree))
        for node in _nodes(tree):
            _note(node, parsed)
    except (ParseCancellationException, RecognitionException):
        raise Unevaluable(phrase("is not valid FHIRPath")) from None
    except RecursionError:
        raise Unevaluable(phrase("is nested too deeply")) from None
    return parsed


def variable_in(node: Json) -> str:
    [constant] = node["children"]
    [name] = constant["terminalNodeText"][1:] or [constant["children"][0]["text"]]
    return str(name.strip("`'"))


def link_id_in(node: Json) -> str | None:
    """If the node is `linkId = '…'`."""
    if node["type"] != "EqualityExpression" or node["terminalNodeText"] != ["="]:
        return None
    left, right = (child.get("text", "") for child in node["children"])
    return right[1:-1] if left == "linkId" and re.fullmatch(r"'[^'\\]*'", right) else None


def _nodes(node: Json) -> Iterator[Json]:
    yield node
    for child in node.get("children", []):
        yield from _nodes(child)


def _note(node: Json, parsed: Parsed) -> None:
    match node["type"]:
        case "ExternalConstantTerm":
            parsed.variables.add(variable_in(node))
        case "Functn":
            parsed.calls.add(_known_function(*node["children"]))
        case "StringLiteral":
            parsed.texts.add(node["text"][1:-1])
        case "MultiplicativeExpression":
            parsed.calls.update(node["terminalNodeText"])
        case "UnionExpression" if node["children"][1].get("text", "").startswith("%"):
            parsed.calls.add("|")
        case "EqualityExpression" if link_id := link_id_in(node):
            parsed.link_ids.add(link_id)
        case "InvocationExpression" if _function_called(node) in TESTS_OF_PRESENCE:
            tested = node["children"][0]
            if re.fullmatch(r"%\w+", tested["text"]):
                parsed.tested_variables.add(tested["text"][1:])
            elif tested["text"] != "$total" and not any(map(_picks_by_value, (tested, node))):
                parsed.tests_presence = True


def _function_called(node: Json) -> str:
    """The last in a path."""
    if (
        node["type"] != "InvocationExpression"
        or node["children"][1]["type"] != "FunctionInvocation"
    ):
        return ""
    return str(node["children"][1]["children"][0]["children"][0]["text"])


def _picks_by_value(node: Json) -> bool:
    if _function_called(node) not in ("where", "exists"):
        return False
    names = (
        each["text"] if each["type"] == "Identifier" else "".join(each["terminalNodeText"])
        for each in _nodes(node["children"][1])
    )
    return any(map(PARTS_OF_A_VALUE.fullmatch, names))


def _known_function(identifier: Json, parameters: Json | None = None) -> str:
    name: str = identifier["text"]
    if name not in functions.ALL:
        raise Unevaluable(phrase("calls {name}(), which is not supported", name=name))
    function, count = functions.ALL[name], len(parameters["children"]) if parameters else 0
    if "variadic" not in function and count not in function.get("arity", [0]):
        raise Unevaluable(
            counted(
                "calls {name}() with {count} argument",
                "calls {name}() with {count} arguments",
                count,
                name=name,
            )
        )
    return name

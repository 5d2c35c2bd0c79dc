"""Parsing one expression strictly, and evaluating it within bounds of time and size.

The library has neither. So two kinds of node are added to its trees: one around each step, and one
for a variable. Its evaluator is called directly, as its front door unwraps what our functions need.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from antlr4 import BailErrorStrategy, CommonTokenStream, InputStream, ParseTreeWalker
from antlr4.error.Errors import ParseCancellationException, RecognitionException
from fhirpathpy.engine import do_eval
from fhirpathpy.engine.evaluators import evaluators
from fhirpathpy.engine.nodes import ResourceNode
from fhirpathpy.engine.util import get_data
from fhirpathpy.parser import recover
from fhirpathpy.parser.ASTPathListener import ASTPathListener
from fhirpathpy.parser.generated.FHIRPathLexer import FHIRPathLexer
from fhirpathpy.parser.generated.FHIRPathParser import FHIRPathParser

from survey.questions.answers import Json
from survey.questions.fhirpath import functions
from survey.questions.fhirpath.functions import Values

LONGEST_EXPRESSION = 20_000
LARGEST_MAGNITUDE = 10**30


class Unevaluable(Exception):
    """Its words can quote answers, so they are shown only for an import's made-up ones."""


class TooSlow(Unevaluable):
    pass


@dataclass
class Parsed:
    tree: Json = field(default_factory=dict)
    calls: set[str] = field(default_factory=set)  # functions and operators
    variables: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    link_ids: set[str] = field(default_factory=set)  # the texts in `linkId = '…'`


@lru_cache(maxsize=2048)
def parse(expression: str) -> Parsed:
    if len(expression) > LONGEST_EXPRESSION:
        raise Unevaluable(f"is longer than {LONGEST_EXPRESSION:,} characters")
    lexer = FHIRPathLexer(InputStream(expression))
    lexer.recover = recover
    parser = FHIRPathParser(CommonTokenStream(lexer))
    parser._errHandler = BailErrorStrategy()
    lexer.removeErrorListeners()
    parser.removeErrorListeners()
    listener, parsed = ASTPathListener(), Parsed()
    try:
        ParseTreeWalker().walk(listener, parser.entireExpression().expression())
        parsed.tree = _prepared(listener.parentStack[0]["children"][0], parsed)
    except (ParseCancellationException, RecognitionException):
        raise Unevaluable("is not valid FHIRPath") from None
    except RecursionError:
        raise Unevaluable("is nested too deeply") from None
    return parsed


def evaluate(
    expression: str, focus: Any, look_up: Callable[[str], Values], now: str, until: float
) -> Values:
    """`until` is a `time.thread_time()`, so that a busy machine costs no patient her score."""
    from fhirpathpy.models import models  # 7 MB, which workers do without

    context = {
        "dataRoot": [focus],
        "model": models["r4"],
        "userInvocationTable": functions.OURS,
        "look_up": look_up,
        "now": now,
        "until": until,
    }
    try:
        return list(do_eval(context, [focus], parse(expression).tree))
    except Unevaluable:
        raise
    except Exception as error:  # the library raises nothing narrower
        raise Unevaluable(f"fails ({str(error)[:120] or type(error).__name__})") from None


def _prepared(node: Json, parsed: Parsed) -> Json:
    """Notes in `parsed` what the node uses."""
    kind, children = node["type"], node.get("children", [])
    if kind == "ExternalConstantTerm":
        [constant] = children
        name = constant["terminalNodeText"][1:] or [constant["children"][0]["text"]]
        parsed.variables.add(name[0].strip("`'"))
        return {"type": "Variable", "name": name[0].strip("`'")}
    if kind == "Functn":
        parsed.calls.add(_known_function(*children))
    elif kind == "StringLiteral":
        parsed.texts.add(node["text"][1:-1])
    elif kind == "MultiplicativeExpression":
        parsed.calls.update(node["terminalNodeText"])
    elif kind == "EqualityExpression" and children[0].get("text") == "linkId":
        parsed.link_ids.update(
            text[1:-1] for text in [children[1].get("text", "")] if text[:1] == "'"
        )
    if children:
        node = node | {"children": [_prepared(child, parsed) for child in children]}
    if not kind.endswith("Expression"):
        return node
    # The library reads the name of a type from `text`.
    return {"type": "Step", "text": node.get("text"), "step": node}


def _known_function(identifier: Json, parameters: Json | None = None) -> str:
    name: str = identifier["text"]
    if name not in functions.ALL:
        raise Unevaluable(f"calls {name}(), which is not supported")
    function, count = functions.ALL[name], len(parameters["children"]) if parameters else 0
    if "variadic" not in function and count not in function.get("arity", [0]):
        raise Unevaluable(f"calls {name}() with {count} argument(s)")
    return name


def _step(context: Json, focus: Values, node: Json) -> Values:
    if time.thread_time() > context["until"]:
        raise TooSlow("takes too long")
    step = node["step"]
    # The library leaves `$this` at the last item that an inner `where` has looked at.
    outer: Json = {name: context[name] for name in ("$this", "$index") if name in context}
    if step["type"] == "PolarityExpression":  # the library's takes no answer, and alters variables
        sign = -1 if step["terminalNodeText"] == ["-"] else 1
        values = [+get_data(each) * sign for each in do_eval(context, focus, step["children"][0])]
    else:
        values = evaluators[step["type"]](context, focus, step)
    context.pop("$this", None)
    context |= outer
    functions.require_small(len(values))
    if len(values) == 1 and not isinstance(values[0], ResourceNode):
        _require_modest(values[0])
    return values


def _require_modest(value: Any) -> None:
    if isinstance(value, str):
        functions.require_small(len(value))
    elif isinstance(value, int | Decimal) and not -LARGEST_MAGNITUDE < value < LARGEST_MAGNITUDE:
        raise OverflowError("a number grows too large")


evaluators["Step"] = _step
evaluators["Variable"] = lambda context, _, node: list(context["look_up"](node["name"]))

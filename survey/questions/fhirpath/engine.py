"""Evaluating one expression within bounds of time and size.

The library has no bounds, so nodes of our own are put into its trees, one around each step. Its
evaluator is called directly, because its front door unwraps the nodes that our functions need.
"""

import re
import time
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from fhirpathpy.engine import do_eval
from fhirpathpy.engine.evaluators import evaluators
from fhirpathpy.engine.util import get_data

from inbox.phrases import Phrase, phrase
from survey.questions.answers import Json
from survey.questions.fhirpath import functions, parsing
from survey.questions.fhirpath.functions import Values
from survey.questions.fhirpath.parsing import Unevaluable

LARGEST_MAGNITUDE = 10**15
ROUNDING_ERROR = Decimal("1e-18")
# A long instrument starts with one of these for each of its questions.
WALKS = re.compile(r"%resource(\.item)*\.(repeat\(item\)|descendants\(\))")


class TooSlow(Unevaluable):
    pass


def evaluate(
    expression: str, focus: Any, look_up: Callable[[str], Values], shared: Json, until: float
) -> Values:
    """`shared` holds `now`, and the `walks` through one resource.

    `until` is a `time.thread_time()`, so that a busy machine costs no patient her score.
    """
    from fhirpathpy.models import models  # 7 MB, which workers do without

    context = shared | {
        "dataRoot": [focus],
        "model": models["r4"],
        "userInvocationTable": functions.OURS,
        "look_up": look_up,
        "until": until,
    }
    try:
        return list(do_eval(context, [focus], _tree(expression)))
    except Unevaluable:
        raise
    except Exception as error:  # the library raises nothing narrower
        words = str(error)
        cause = words if isinstance(words, Phrase) else words[:120] or type(error).__name__
        raise Unevaluable(phrase("fails ({cause})", cause=cause)) from None


@lru_cache(maxsize=2048)
def _tree(expression: str) -> Json:
    return _with_our_nodes(parsing.parse(expression).tree)


def _with_our_nodes(node: Json) -> Json:
    if node["type"] == "ExternalConstantTerm":
        return {"type": "Variable", "name": parsing.variable_in(node)}
    if link_id := parsing.link_id_in(node):
        return {"type": "HasLinkId", "link_id": link_id}
    if children := node.get("children"):
        node = node | {"children": [_with_our_nodes(child) for child in children]}
    if not node["type"].endswith("Expression"):
        return node
    text = node.get("text", "")  # the library reads the name of a type from it
    return {"type": "Walk" if WALKS.fullmatch(text) else "Step", "text": text, "step": node}


def _step(context: Json, focus: Values, node: Json) -> Values:
    if time.thread_time() > context["until"]:
        raise TooSlow(phrase("takes too long"))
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
    return [_tidy(values[0])] if len(values) == 1 else values


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        functions.require_small(len(value))
    elif isinstance(value, int | Decimal) and not -LARGEST_MAGNITUDE < value < LARGEST_MAGNITUDE:
        raise OverflowError(phrase("a number grows too large"))
    elif isinstance(value, Decimal) and 0 < abs(value - round(value, 9)) < ROUNDING_ERROR:
        return round(value, 9)  # 10 / 6 * 9 is 15, and must not be rounded up to 16
    return value


def _walk(context: Json, focus: Values, node: Json) -> Values:
    if node["text"] not in context["walks"]:
        context["walks"][node["text"]] = _step(context, focus, node)
    return list(context["walks"][node["text"]])


def _has_link_id(_: Json, focus: Values, node: Json) -> Values:
    """Most of what is evaluated is this, and the library takes seven steps over it."""
    found = [
        each["linkId"]
        for each in map(get_data, focus)
        if isinstance(each, dict) and "linkId" in each
    ]
    return [found == [node["link_id"]]] if found else []


evaluators["Step"] = _step
evaluators["Walk"] = _walk
evaluators["HasLinkId"] = _has_link_id
evaluators["Variable"] = lambda context, _, node: list(context["look_up"](node["name"]))

"""A form's expressions, evaluated on one set of answers."""

import time
from functools import cached_property, partial
from typing import Any

from django.utils import timezone
from fhirpathpy.engine.nodes import ResourceNode
from fhirpathpy.engine.util import get_data

from inbox.phrases import phrase
from survey.questions.answers import Answer, Answers, Json
from survey.questions.fhirpath import engine, values
from survey.questions.fhirpath.engine import TooSlow
from survey.questions.fhirpath.functions import Values
from survey.questions.fhirpath.parsing import Unevaluable
from survey.questions.fhirpath.scopes import CODE_SYSTEMS, FILE, RESPONSE, Scopes
from survey.questions.items import Definition, Item
from survey.questions.response_items import ResponseItems

SECONDS_EACH = 0.5
SECONDS_IN_ALL = 4.0


class Budget:
    """The time of one set of answers, however often they are gone through."""

    def __init__(self) -> None:
        self._end = time.thread_time() + SECONDS_IN_ALL
        self.now = timezone.localtime().isoformat(timespec="seconds")
        self.too_slow: set[str] = set()

    def deadline(self, expression: str) -> float:
        return (
            0 if expression in self.too_slow else min(time.thread_time() + SECONDS_EACH, self._end)
        )


class Evaluator:
    def __init__(self, definition: Definition, answers: Answers, budget: Budget) -> None:
        self._definition = definition
        self._answers = answers
        self._budget = budget
        self._variables: dict[int, Values] = {}
        self._shared = {"now": budget.now, "walks": {}}

    def holds(self, item: Item) -> bool:
        """Its enableWhenExpression. Raises Unevaluable."""
        match self._values(item.enabled_if, item):
            case []:
                return False
            case [bool(result)]:
                return result
        raise Unevaluable(phrase("gives something other than true or false"))

    def hangs_on(self, item: Item) -> set[str]:
        """The link ids that its enableWhenExpression names, unless it tests for answers itself."""
        used = self._scopes.used_by(item.enabled_if, item)
        return set() if used.tests_presence else used.texts

    def calculate(self, item: Item) -> list[Answer]:
        """Raises Unevaluable."""
        results = [each for each in self._values(item.calculation, item) if each != ""]
        if len(results) > 1 and not item.repeats:
            raise Unevaluable(phrase("gives several values where one is expected"))
        return [values.as_answer(item, each) for each in results]

    def _values(self, expression: str, item: Item) -> Values:
        self._scopes.used_by(expression, item)  # parses it all before the clock starts
        try:
            results = self._evaluate(expression, item, self._budget.deadline(expression))
        except TooSlow:
            self._budget.too_slow.add(expression)
            raise
        return [get_data(each) for each in results]

    def _evaluate(
        self, expression: str, item: Item | None, until: float, within: tuple[int, ...] = ()
    ) -> Values:
        """`within` are the variables that are waiting for this value."""
        focus = self._resource if item is None else self._entry(item)

        def look_up(name: str) -> Values:
            if given := self._given(name, item, focus):
                return [given]
            variable, owner = self._scopes.variable(name, item)
            key = id(variable)
            if key in within:
                raise Unevaluable(
                    phrase("fails ({variable} depends on itself)", variable=f"%{name}")
                )
            if key not in self._variables:
                value = self._evaluate(variable.expression, owner, until, (*within, key))
                self._variables[key] = value
            return self._variables[key]

        return engine.evaluate(expression, focus, look_up, self._shared, until)

    def _given(self, name: str, item: Item | None, focus: Any) -> Any:
        if name in RESPONSE:
            return self._resource
        if name == "context":
            return focus
        if name == "qitem" and item:
            return ResourceNode(_source_of(item, self._file), "Questionnaire.item")
        if name in FILE:
            return self._file
        return CODE_SYSTEMS.get(name)

    def _entry(self, item: Item) -> ResourceNode:
        entry = self._response.by_link_id.get(item.link_id, {"linkId": item.id_in_file})
        return ResourceNode(entry, "QuestionnaireResponse.item")

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self._definition)

    @cached_property
    def _file(self) -> Json:
        return dict(values.with_decimals(self._definition.file))

    @cached_property
    def _response(self) -> ResponseItems:
        write = partial(values.from_answer, weight_url=self._definition.weight_url)
        return ResponseItems(self._definition, self._answers, write)

    @cached_property
    def _resource(self) -> Json:
        return {
            "resourceType": "QuestionnaireResponse",
            "authored": self._budget.now,
            "item": self._response.top,
        }


def _source_of(item: Item, element: Json) -> Json:
    if element.get("linkId") == item.id_in_file:
        return element
    return next(filter(None, (_source_of(item, each) for each in element.get("item", []))), {})

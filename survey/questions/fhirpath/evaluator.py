"""A form's expressions, evaluated on one set of answers."""

import time
from collections.abc import Set
from datetime import datetime
from functools import cached_property, partial

from django.utils import timezone

from inbox.phrases import phrase
from survey.questions.answers import Answer, Answers, Json
from survey.questions.fhirpath import engine, values
from survey.questions.fhirpath.elements import Element, Values, plain
from survey.questions.fhirpath.faults import TooSlow, Unevaluable, lacking
from survey.questions.fhirpath.moments import SECOND, Moment
from survey.questions.fhirpath.scopes import CODE_SYSTEMS, FILE, GIVEN, Scopes, type_of_given
from survey.questions.items import Definition, Item
from survey.questions.response_items import ResponseItems

SECONDS_EACH = 0.5
SECONDS_IN_ALL = 4.0


class Budget:
    """The processor time that one set of answers may use, over all passes through the form."""

    def __init__(self) -> None:
        self._end = time.thread_time() + SECONDS_IN_ALL
        # By way of text, to get an offset in place of a zone: FHIRPath's times have only that.
        local = datetime.fromisoformat(timezone.localtime().isoformat(timespec="seconds"))
        self.now = Moment("DateTime", local, SECOND)
        self.too_slow: set[str] = set()

    def deadline(self, expression: str) -> float:
        if expression in self.too_slow:
            return 0
        return min(time.thread_time() + SECONDS_EACH, self._end)


class Evaluator:
    def __init__(
        self,
        definition: Definition,
        answers: Answers,
        budget: Budget,
        failed: Set[str] = frozenset(),
        is_lenient: bool = False,
    ) -> None:
        """`failed` are the items whose calculation failed. An expression that uses one fails too.

        A lenient evaluator takes what an import refuses, so its results may be wrong.
        """
        self._failed = failed
        self._definition = definition
        self._answers = answers
        self._budget = budget
        self._variables: dict[int, Values] = {}
        self.shared = engine.Shared(budget.now, is_lenient)

    def holds(self, item: Item) -> bool | None:
        """The value of the item's enableWhenExpression, if it has a value. Raises Unevaluable."""
        match self._values(item.enabled_if, item):
            case []:
                return None
            case [bool(result)]:
                return result
        raise Unevaluable(phrase("gives something other than true or false"))

    def hangs_on(self, item: Item) -> set[str]:
        """The link ids in the item's enableWhenExpression, unless that tests for blanks itself."""
        used = self._scopes.used_by(item.enabled_if, item)
        return set() if used.tests_presence else used.texts

    def calculate(self, item: Item) -> list[Answer]:
        """The value of the item's calculatedExpression. Raises Unevaluable."""
        results = [each for each in self._values(item.calculation, item) if each != ""]
        if len(results) > 1 and not item.repeats:
            raise Unevaluable(phrase("gives several values where one is expected"))
        return [values.as_answer(item, each) for each in results]

    def missed_questions(self) -> set[str]:
        """The answered questions that the last expression looked for, and did not find."""
        return (self.shared.sought - self.shared.found) & self._answers.keys()

    def _values(self, expression: str, item: Item) -> Values:
        # Either way all is parsed before the clock starts.
        read = self._scopes.used_by if self.shared.is_lenient else self._scopes.checked
        used = read(expression, item)
        if needed := used.texts & self._failed - {item.link_id}:
            raise lacking(min(needed))
        self.shared.sought, self.shared.found = set(), set()
        try:
            results = self._evaluate(expression, item, self._budget.deadline(expression))
        except TooSlow:
            self._budget.too_slow.add(expression)
            raise
        return [plain(each) for each in results]

    def _evaluate(self, expression: str, item: Item | None, until: float) -> Values:
        def look_up(name: str) -> Values:
            if name in GIVEN:
                return [CODE_SYSTEMS.get(name) or self._given(name, item)]
            variable, owner = self._scopes.variable(name, item)
            if id(variable) not in self._variables:
                self._variables[id(variable)] = self._evaluate(variable.expression, owner, until)
            return self._variables[id(variable)]

        return engine.evaluate(
            expression, self._given("context", item), look_up, self.shared, until
        )

    def _given(self, name: str, item: Item | None) -> Element:
        if name == "context" and item:
            data = self._response.by_link_id.get(item.link_id, {"linkId": item.id_in_file})
        elif name == "qitem" and item:
            data = _source_of(item, self._file)
        else:
            data = self._file if name in FILE else self._resource
        return Element(data, type_of_given(name, item))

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
            "authored": str(self._budget.now),
            "item": self._response.top,
        }


def _source_of(item: Item, element: Json) -> Json:
    if element.get("linkId") == item.id_in_file:
        return element
    for child in element.get("item", []):
        if found := _source_of(item, child):
            return found
    return {}

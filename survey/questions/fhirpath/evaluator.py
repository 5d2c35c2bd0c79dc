"""A form's expressions, evaluated on one set of answers."""

from collections.abc import Iterator, Set
from datetime import datetime
from functools import cached_property, partial

from django.utils import timezone

from inbox.phrases import phrase
from survey.questions.answers import Answer, Answers, Json
from survey.questions.fhirpath import engine, values, work
from survey.questions.fhirpath.elements import Element, Values, plain
from survey.questions.fhirpath.faults import TooSlow, Unevaluable, lacking
from survey.questions.fhirpath.moments import SECOND, Moment
from survey.questions.fhirpath.scopes import (
    CODE_SYSTEMS,
    FILE,
    GIVEN,
    RESPONSE,
    Scopes,
    type_of_given,
)
from survey.questions.items import Definition, Item
from survey.questions.response_items import ResponseItems

STEPS_EACH = 200_000
STEPS_IN_ALL = 3_000_000


class Budget:
    """The work that one set of answers may cause, over all passes through the form."""

    def __init__(self) -> None:
        self.steps = STEPS_IN_ALL  # that are left
        # By way of text, to get an offset in place of a zone: FHIRPath's times have only that.
        local = datetime.fromisoformat(timezone.localtime().isoformat(timespec="seconds"))
        self.now = Moment("DateTime", local, SECOND)
        self.too_slow: set[str] = set()
        self.patterns: set[str] = set()

    def steps_for(self, expression: str) -> int:
        return 0 if expression in self.too_slow else min(STEPS_EACH, self.steps)


class Evaluator:
    def __init__(
        self,
        definition: Definition,
        answers: Answers,
        budget: Budget,
        failed: Set[str] = frozenset(),
        is_lenient: bool = False,
        scopes: Scopes | None = None,
    ) -> None:
        """`failed` are the items whose calculation failed. An expression that uses one fails too.

        A lenient evaluator takes what an import refuses, so its results may be wrong.
        Evaluators of one form can share its `scopes`, so that each expression is checked once.
        """
        self._failed = failed
        self._definition = definition
        self._answers = answers
        self._budget = budget
        self._scopes = scopes or Scopes(definition)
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
        read = self._scopes.used_by if self.shared.is_lenient else self._scopes.checked
        used = read(expression, item)
        if needed := (used.texts & self._failed) - {item.link_id}:
            raise lacking(min(needed))
        self.shared.sought, self.shared.found = set(), set()
        steps = self._budget.steps_for(expression)
        allowance = work.Allowance(steps, self._budget.patterns)
        try:
            results = self._evaluate(expression, item, allowance)
        except TooSlow:
            self._budget.too_slow.add(expression)
            raise
        finally:
            self._budget.steps -= steps - max(allowance.steps, 0)
        return [plain(each) for each in results]

    def _evaluate(self, expression: str, item: Item | None, allowance: work.Allowance) -> Values:
        def look_up(name: str) -> Values:
            if name in RESPONSE:
                return self._whole_response
            if name in FILE and name != "qitem":
                return self._whole_file
            if name in GIVEN:
                return [CODE_SYSTEMS.get(name) or self._given(name, item)]
            variable, owner = self._scopes.variable(name, item)
            if id(variable) not in self._variables:
                self._variables[id(variable)] = self._evaluate(
                    variable.expression, owner, allowance
                )
            return self._variables[id(variable)]

        return engine.evaluate(
            expression, self._given("context", item), look_up, self.shared, allowance
        )

    def _given(self, name: str, item: Item | None) -> Element:
        if name == "context" and item:
            data = self._response.by_link_id.get(item.link_id, {"linkId": item.id_in_file})
        elif name == "qitem" and item:
            data = self._sources.get(item.id_in_file, {})
        else:
            data = self._file if name in FILE else self._resource
        return Element(data, type_of_given(name, item))

    @cached_property
    def _whole_response(self) -> Values:
        """The same collection each time, so that the walks from it are kept."""
        return [self._given("resource", None)]

    @cached_property
    def _whole_file(self) -> Values:
        return [self._given("questionnaire", None)]

    @cached_property
    def _sources(self) -> dict[str, Json]:
        """The file's items, by link id."""
        sources: dict[str, Json] = {}
        for source in _with_descendants(self._file):
            sources.setdefault(source.get("linkId", ""), source)
        return sources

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


def _with_descendants(element: Json) -> Iterator[Json]:
    yield element
    for child in element.get("item", []):
        yield from _with_descendants(child)

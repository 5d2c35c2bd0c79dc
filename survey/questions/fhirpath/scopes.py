"""Which variable a name means at an item, and so what an expression uses in all."""

from inbox.phrases import phrase
from survey.questions.fhirpath import checking, parsing
from survey.questions.fhirpath.checking import ITEM, Types
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.parsing import Parsed
from survey.questions.items import Definition, Item, Variable

CODE_SYSTEMS = {
    "ucum": "http://unitsofmeasure.org",
    "loinc": "http://loinc.org",
    "sct": "http://snomed.info/sct",
}
RESPONSE = {"resource", "rootResource", "QuestionnaireResponse"}
FILE = {"questionnaire", "Questionnaire", "qitem"}
GIVEN = {"context", *RESPONSE, *FILE, *CODE_SYSTEMS}


class Scopes:
    """An item of None is the questionnaire itself."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._parents = definition.parents()
        self._link_ids = {item.id_in_file for item in definition.by_link_id().values()}
        self._types: dict[int, Types] = {}  # by variable

    def variable(self, name: str, item: Item | None) -> tuple[Variable, Item | None]:
        """The nearest, and where it is defined."""
        for variable in (item or self._definition).variables:
            if variable.name == name:
                return variable, item
        if item is None:
            raise Unevaluable(
                phrase("needs {variable}, which is data that we do not have", variable=f"%{name}")
            )
        return self.variable(name, self._parents.get(item.link_id))

    def used_by(self, expression: str, item: Item | None) -> Parsed:
        """With all that its variables use. Raises Unevaluable if no answers can make it work."""
        used, pending = Parsed(), [(expression, item)]
        seen: set[int] = set()
        while pending:
            text, place = pending.pop()
            parsed = parsing.parse(text)
            used.calls |= parsed.calls
            used.variables |= parsed.variables
            used.elements |= parsed.elements
            used.texts |= parsed.texts
            used.numbers |= parsed.numbers
            used.link_ids |= parsed.link_ids
            used.tests_presence |= parsed.tests_presence
            used.filters_by_value |= parsed.filters_by_value
            for name in sorted(parsed.variables - GIVEN):
                variable, owner = self.variable(name, place)
                if name in parsed.tested_variables:
                    tree = parsing.parse(variable.expression).tree
                    used.tests_presence |= not parsing.picks_by_value(tree)
                if id(variable) not in seen:
                    seen.add(id(variable))
                    pending.append((variable.expression, owner))
        unknown = used.link_ids - self._link_ids
        if unknown and "contained" not in used.elements:  # another resource has its own link ids
            raise Unevaluable(phrase("names {item}, which is no question here", item=min(unknown)))
        try:
            self._check(expression, item, within=())
        except RecursionError:
            raise Unevaluable(phrase("is nested too deeply")) from None
        return used

    def _check(self, expression: str, item: Item | None, within: tuple[int, ...]) -> Types:
        """`within` are the variables that are waiting for this one's types."""
        names = sorted(parsing.parse(expression).variables)
        variables = tuple((name, self._types_of(name, item, within)) for name in names)
        return checking.check(expression, _focus_at(item), variables)

    def _types_of(self, name: str, item: Item | None, within: tuple[int, ...]) -> Types:
        if name in CODE_SYSTEMS:
            return checking.PLAIN
        if name in GIVEN:
            return frozenset({type_of_given(name, item)})
        variable, owner = self.variable(name, item)
        key = id(variable)
        if key in within:
            raise Unevaluable(phrase("fails ({variable} depends on itself)", variable=f"%{name}"))
        if key not in self._types:
            self._types[key] = self._check(variable.expression, owner, (*within, key))
        return self._types[key]


def type_of_given(name: str, item: Item | None) -> str:
    if name in FILE:
        return "Questionnaire.item" if name == "qitem" and item else "Questionnaire"
    return _focus_at(item if name == "context" else None)


def _focus_at(item: Item | None) -> str:
    return ITEM if item else "QuestionnaireResponse"

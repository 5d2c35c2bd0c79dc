"""Which variable a name means at an item, and so what an expression uses in all."""

from inbox.phrases import phrase
from survey.questions.fhirpath import parsing
from survey.questions.fhirpath.parsing import Parsed, Unevaluable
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
        """With all that its variables use."""
        used, pending = Parsed(), [(expression, item)]
        seen: set[int] = set()
        while pending:
            expression, item = pending.pop()
            parsed = parsing.parse(expression)
            used.calls |= parsed.calls
            used.variables |= parsed.variables
            used.texts |= parsed.texts
            used.link_ids |= parsed.link_ids
            used.tests_presence |= parsed.tests_presence
            for name in sorted(parsed.variables - GIVEN):
                variable, owner = self.variable(name, item)
                if name in parsed.tested_variables:
                    used.tests_presence |= not parsing.parse(variable.expression).picks_by_value
                if id(variable) not in seen:
                    seen.add(id(variable))
                    pending.append((variable.expression, owner))
        return used

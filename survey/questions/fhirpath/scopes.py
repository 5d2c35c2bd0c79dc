"""Which variable a name means at an item, and so what an expression uses in all."""

from inbox.phrases import phrase
from survey.questions.fhirpath import checking, comparing, parsing
from survey.questions.fhirpath.checking import Types
from survey.questions.fhirpath.elements import ITEM
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.parsing import Parsed
from survey.questions.items import NUMERIC, QUESTIONS, Definition, Item, Variable

CODE_SYSTEMS = {
    "ucum": "http://unitsofmeasure.org",
    "loinc": "http://loinc.org",
    "sct": "http://snomed.info/sct",
}
RESPONSE = {"resource", "rootResource", "QuestionnaireResponse"}
FILE = {"questionnaire", "Questionnaire", "qitem"}
GIVEN = {"context", *RESPONSE, *FILE, *CODE_SYSTEMS}

Place = tuple[str, str | None]  # an expression, and its item's link id


class Scopes:
    """The variables of one form. Where a method takes an item, None means the form itself."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._parents = definition.parents()
        self._items = list(definition.by_link_id().values())
        self._positions: dict[str, list[int]] = {}  # of the items, by their id in the file
        for position, item in enumerate(self._items):
            self._positions.setdefault(item.id_in_file, []).append(position)
        self._types: dict[tuple[int, bool], Types] = {}  # by variable, and whether options differ
        self._variables: dict[str | None, dict[str, Variable]] = {}  # by their item's link id
        self._used: dict[Place, Parsed] = {}
        self._checked: set[Place] = set()

    def variable(self, name: str, item: Item | None) -> tuple[Variable, Item | None]:
        """The nearest variable of that name, and the item that defines it."""
        owner = item.link_id if item else None
        if owner not in self._variables:
            last_first = reversed((item or self._definition).variables)
            self._variables[owner] = {each.name: each for each in last_first}
        if name in self._variables[owner]:
            return self._variables[owner][name], item
        if item is None:
            raise Unevaluable(
                phrase("needs {variable}, which is data that we do not have", variable=f"%{name}")
            )
        return self.variable(name, self._parents.get(item.link_id))

    def used_by(self, expression: str, item: Item | None) -> Parsed:
        """All that an expression and its variables use. Raises Unevaluable if one is unreadable."""
        place = _place(expression, item)
        if place not in self._used:
            self._used[place] = self._gather_uses(expression, item)
        return self._used[place]

    def _gather_uses(self, expression: str, item: Item | None) -> Parsed:
        used, pending = Parsed(), [(expression, item)]
        seen: set[int] = set()
        while pending:
            text, place = pending.pop()
            parsed = parsing.parse(text)
            used.include(parsed)
            for name in sorted(parsed.variables - GIVEN):
                variable, owner = self.variable(name, place)
                if name in parsed.tested_variables:
                    tree = parsing.parse(variable.expression).tree
                    used.tests_presence |= not parsing.picks_by_value(tree)
                if id(variable) not in seen:
                    seen.add(id(variable))
                    pending.append((variable.expression, owner))
        return used

    def checked(self, expression: str, item: Item | None) -> Parsed:
        """As `used_by`, but it also raises if the expression may give a wrong value."""
        used, place = self.used_by(expression, item), _place(expression, item)
        if place in self._checked:
            return used
        for link_id in sorted(self.absent_from_form(used)):
            if self._may_be_mistyped(link_id, used, item):
                raise Unevaluable(phrase("names {item}, which is no question here", item=link_id))
        do_options_differ = bool(used.calls & {"|", "union"}) and self._do_options_differ(used)
        try:
            self._check(expression, item, do_options_differ, within=())
        except RecursionError:
            raise Unevaluable(phrase("is nested too deeply")) from None
        self._checked.add(place)
        return used

    def absent_from_form(self, used: Parsed) -> set[str]:
        """The link ids that the form lacks. None count if a contained resource may have them."""
        if "contained" in used.elements:
            return set()
        return {link_id for link_id in used.link_ids if link_id not in self._positions}

    def questions_read(self, used: Parsed) -> list[Item]:
        """The questions that an expression names, or all if it also picks them in another way."""
        positions = (each for text in used.texts for each in self._positions.get(text, ()))
        named = [self._items[position] for position in sorted(positions)]
        tops = named if named and not used.reads_unnamed else self._items
        within = {each.link_id: each for item in tops for each in (item, *item.descendants())}
        return [item for item in within.values() if item.kind in QUESTIONS]

    def _may_be_mistyped(self, link_id: str, used: Parsed, item: Item | None) -> bool:
        """A short form may keep the long form's `linkId = 'q1' or linkId = 'q2' or …`.

        An id in such a list is no typo if the form has no further question that could be meant.
        """
        for listed in (each for each in used.alternatives if link_id in each):
            sorts = {_sort_of(each) for each in self._items if each.id_in_file in listed}
            others = (each for each in self._items if each.id_in_file not in listed)
            if not sorts or any(_sort_of(each) in sorts for each in others if each is not item):
                return True
        return False

    def _do_options_differ(self, used: Parsed) -> bool:
        scored = (item for item in self.questions_read(used) if item.is_scored)
        answers = [option.answer for item in scored for option in item.options]
        return len(comparing.distinct(answers)) == len(answers)

    def _check(
        self, expression: str, item: Item | None, do_options_differ: bool, within: tuple[int, ...]
    ) -> Types:
        """`within` are the variables that are waiting for this one's types."""
        variables = tuple(
            (name, self._types_of(name, item, do_options_differ, within))
            for name in sorted(parsing.parse(expression).variables)
        )
        return checking.check(expression, _focus_at(item), variables, do_options_differ)

    def _types_of(
        self, name: str, item: Item | None, do_options_differ: bool, within: tuple[int, ...]
    ) -> Types:
        if name in CODE_SYSTEMS:
            return checking.PLAIN
        if name in GIVEN:
            return frozenset({type_of_given(name, item)})
        variable, owner = self.variable(name, item)
        if id(variable) in within:
            raise Unevaluable(phrase("fails ({variable} depends on itself)", variable=f"%{name}"))
        key, waiting = (id(variable), do_options_differ), (*within, id(variable))
        if key not in self._types:
            self._types[key] = self._check(variable.expression, owner, do_options_differ, waiting)
        return self._types[key]


def _place(expression: str, item: Item | None) -> Place:
    return expression, item.link_id if item else None


def _sort_of(item: Item) -> str:
    """Items of one sort could take each other's place in an expression."""
    if item.is_scored:
        return "scored"
    return "number" if item.kind in NUMERIC else item.kind


def type_of_given(name: str, item: Item | None) -> str:
    if name in FILE:
        return "Questionnaire.item" if name == "qitem" and item else "Questionnaire"
    return _focus_at(item if name == "context" else None)


def _focus_at(item: Item | None) -> str:
    return ITEM if item else "QuestionnaireResponse"

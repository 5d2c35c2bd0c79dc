"""Which calculated values stand though she left questions blank. None may be low for it."""

from dataclasses import replace

from survey.questions.answering import sample_answers
from survey.questions.answering.sheet import Premises, Sheet, settled
from survey.questions.answers import Answer, Answers
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.fhirpath.parsing import Parsed
from survey.questions.fhirpath.scopes import Scopes
from survey.questions.items import Definition, Item


class Rules:
    """What each calculation does about blanks by itself."""

    def __init__(self, definition: Definition) -> None:
        scopes, items = Scopes(definition), definition.by_link_id().values()
        self.uses = {item.link_id: _used_by(item, scopes) for item in items if item.calculation}
        testing = {key for key, used in self.uses.items() if used.tests_presence}
        self.counters = {key for key in testing if not _decides(self.uses[key])}
        self.on_counters = {key for key, used in self.uses.items() if used.texts & self.counters}
        # It takes a mean, or it tests for answers and then decides or divides.
        self.authors_own = {
            key
            for key, used in self.uses.items()
            if used.calls & {"avg", "coalesce"}
            or (key in testing | self.on_counters and _decides(used))
        }
        self.without_one = self.uses.keys() - self.authors_own


def withhold(definition: Definition, sheet: Sheet, premises: Premises) -> None:
    """Takes out of the sheet what her blanks could change, and gives it its completions."""
    items = definition.by_link_id()
    usable = {key: each for key, each in premises.given.items() if _is_usable(items[key], each)}
    open_questions = (sheet.shown - usable.keys() | sheet.undecided) - premises.spare
    blanks = {key for key in open_questions if items[key].is_asked}
    if not blanks or not any(item.is_scored or item.calculation for item in items.values()):
        return
    rules = Rules(definition)
    as_they_are = {key: sheet.answers.get(key, []) for key in rules.authors_own}
    for way in sample_answers.WAYS:
        given = sample_answers.answers(definition, way) | usable
        opened = set() if way == "low" else sheet.undecided
        completed = replace(premises, given=given, pinned=as_they_are, opened=opened)
        sheet.completions.append(settled(definition, completed))

    named = {items[key].id_in_file for key in blanks}
    withheld = {key for key in rules.without_one if not _is_certain(key, rules, named, sheet)}
    sheet.answers = _without(withheld, definition, sheet, premises, rules)


def _used_by(item: Item, scopes: Scopes) -> Parsed:
    """A calculation that cannot be read uses nothing. It fails, and so has no value."""
    try:
        return scopes.used_by(item.calculation, item)
    except Unevaluable:
        return Parsed()


def _decides(used: Parsed) -> bool:
    return bool(used.calls & {"iif", "/"})


def _is_usable(item: Item, answers: list[Answer]) -> bool:
    """An unweighted option among weighted ones is a blank."""
    return not item.is_scored or item.weights_of(answers) is not None


def _is_certain(link_id: str, rules: Rules, blanks: set[str], sheet: Sheet) -> bool:
    outcomes = [each.answers.get(link_id) for each in sheet.completions]
    if link_id not in rules.counters:  # a count of her answers is right, though they are few
        if rules.uses[link_id].texts & blanks:
            return False
        outcomes.append(sheet.answers.get(link_id))
    return outcomes[0] is not None and all(outcome == outcomes[0] for outcome in outcomes)


def _without(
    withheld: set[str], definition: Definition, sheet: Sheet, premises: Premises, rules: Rules
) -> Answers:
    """What builds on a withheld value follows its own rule for that, or is withheld too.

    The questions stay as she saw them. A rule that goes by a count may divide a partial sum.
    """
    answers, kept = sheet.answers, rules.authors_own & rules.on_counters
    while withheld & answers.keys():
        pinned: Answers = {key: sheet.answers.get(key, []) for key in kept} | {
            key: [] for key in withheld
        }
        again = settled(definition, replace(premises, pinned=pinned, opened=sheet.shown)).answers
        answers = {key: each for key, each in sheet.answers.items() if key not in rules.uses}
        answers |= {key: again[key] for key in rules.uses.keys() & again.keys() & sheet.shown}
        withheld |= {key for key in rules.without_one if again.get(key) != sheet.answers.get(key)}
    return answers

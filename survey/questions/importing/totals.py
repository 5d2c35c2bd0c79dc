"""Which number of a form reaches the hospital as `score`."""

import re
from collections.abc import Sequence

from inbox.phrases import Phrase, phrase
from survey.questions.answering import sample_answers, sums
from survey.questions.answering.scoring import note_scores
from survey.questions.answering.sheet import Premises, Sheet, settled, sum_of_weights
from survey.questions.answers import Json
from survey.questions.importing.context import Reading
from survey.questions.importing.faults import UnusableQuestionnaire, about
from survey.questions.items import NUMERIC, Definition, Item

TOTAL_IN_WORDS = re.compile("total|총점|합계", re.IGNORECASE)
SCORE_IN_WORDS = re.compile("total|score|sum\\b|총점|합계|점수", re.IGNORECASE)
NAME = re.compile(r"[^,\s]+")


def reads_like_total(item: Item) -> bool:
    return item.kind in NUMERIC and bool(TOTAL_IN_WORDS.search(item.text))


def is_marked(item: Item, source: Json) -> bool:
    """A pain rating may have the unit too."""
    has_unit = item.unit_codes == ["{score}"]
    return has_unit and (bool(source.get("readOnly")) or reads_like_total(item))


def succeeds(former_total: Item, item: Item, source: Json) -> bool:
    label = f"{source.get('prefix') or ''} {item.text}".strip()
    is_same = item.link_id == former_total.link_id or (bool(label) and label == former_total.label)
    return is_same and item.kind in NUMERIC


def settle(
    definition: Definition, marked: list[Item], has_foreign_scoring: bool, reading: Reading
) -> None:
    """Among items that say they hold a score, and have no expression to say which."""
    items = definition.by_link_id().values()
    has_own = has_foreign_scoring or any(item.calculation for item in items)
    if len(marked) == 1 and not has_own and definition.total_item() is None:
        marked[0].is_total, marked[0].fixed = True, None
        return
    for item in marked:
        reading.left_out.add(item.link_id)
        reading.remarks.add(
            item.link_id, phrase("it holds a score but has no expression, so it is left out")
        )
    total = definition.total_item()
    is_summed = total is not None and not total.calculation
    if not definition.total_rule and not is_summed and (has_own or marked):
        definition.total_rule = "own"


def questions_named(definition: Definition, typed: Sequence[str]) -> list[str]:
    """The scored questions among these link ids and in these groups. Commas or spaces part them."""
    items = definition.by_link_id()
    names = [name for each in typed for name in ([each] if each in items else NAME.findall(each))]
    named: set[str] = set()
    for name in names or typed:
        item = items.get(name)
        meant = list(item.descendants()) if item and item.kind == "group" else [item]
        scored = {each.id_in_file for each in meant if each and each.is_scored}
        if not scored:
            fault = phrase("it is named for the sum, but is no question with weights")
            raise UnusableQuestionnaire(about([name], fault))
        named |= scored
    return [link_id for link_id in items if link_id in named]


def find_among_calculated(
    definition: Definition, trials: list[Sheet], has_foreign_scoring: bool
) -> None:
    """The only one, unless it passes over the weights as a BMI does; or one that is their sum."""
    if definition.total_item() or definition.total_rule != "own":
        return
    items = definition.by_link_id().values()
    numbers = [
        item for item in items if item.calculation and item.kind in NUMERIC and not item.copy_of
    ]
    weights = [sum_of_weights(definition, sheet) for sheet in trials]
    whole = [
        item
        for item in numbers
        if any(weights) and [each.scores.get(item.link_id) for each in trials] == weights
    ]
    is_alone = len(numbers) == 1 and not has_foreign_scoring  # else it may be a subscale
    is_sole = is_alone and _follows_the_weights(definition, numbers[0], trials[0])
    for item in (numbers if is_sole else whole)[:1]:
        item.is_total = True


def _follows_the_weights(definition: Definition, item: Item, low: Sheet) -> bool:
    high = sample_answers.answers(definition, "high")
    raised = {each.link_id: high[each.link_id] for each in definition.scored()}
    if not raised:
        return True
    sheet = settled(definition, Premises(sample_answers.answers(definition, "low") | raised))
    return note_scores(definition, sheet).scores.get(item.link_id) != low.scores.get(item.link_id)


def remark_on_scores(definition: Definition, trials: list[Sheet], reading: Reading) -> None:
    is_summed = definition.sums_weights()
    for item in definition.by_link_id().values():
        remark = _about_asked(item, is_summed) if item.is_asked else _about_fractions(item, trials)
        if remark:
            reading.remarks.add(item.id_in_file, remark)


def _about_asked(item: Item, is_summed: bool) -> Phrase | None:
    if item.is_scored:
        has_gaps = item.takes_other or any(option.weight is None for option in item.options)
        return (
            phrase("an answer without a weight counts as a blank in a score") if has_gaps else None
        )
    if (
        item.kind in NUMERIC
        and not item.is_scale
        and SCORE_IN_WORDS.search(f"{item.text} {item.link_id}")
    ):
        return phrase(
            "it reads like a score, but will be asked. If it is the sum of the weights, "
            "import again, and name {item} as the total",
            item=item.id_in_file,
        )
    if is_summed and sums.lacks_weights(item):
        return phrase("it has no weights, so the sum leaves it out")
    return None


def _about_fractions(item: Item, trials: list[Sheet]) -> Phrase | None:
    if item.kind != "integer" or not any(sheet.scores.get(item.link_id, 0) % 1 for sheet in trials):
        return None
    return phrase("it is an integer, so a result with a fraction stands in `scores` alone")

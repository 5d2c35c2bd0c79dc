"""The units that a patient may type after a number, and their spellings."""

import re
from unicodedata import normalize

from survey.questions.items import Item, Option

# Each line spells one unit, with UCUM's code among the spellings.
UNITS = [
    set(line.split())
    for line in (
        "cel °c c celsius ° 도 degrees",
        "[degf] °f f fahrenheit ° 도 degrees",
        "kg 킬로 킬로그램 키로 kilo kilos kilogram kilograms",
        "g 그램 gram grams",
        "[lb_av] lb lbs 파운드 pound pounds",
        "cm 센티 센티미터 센치",
        "ml cc 밀리리터",
        "mm[hg] mmhg",
        "% 퍼센트 프로 percent",
        "min 분 minute minutes",
        "h 시간 hour hours",
        "d 일 day days",
        "wk 주 week weeks",
        "mo 개월 달 month months",
        "a 년 세 살 year years",
        "{score} 점 point points",
        "{count} 회 번 개 times",
    )
]
# These leave a number's size as it is, so they may follow it where the question names no unit.
PLAIN_UNITS = {
    "도",
    "°",
    "°c",
    "degrees",
    "%",
    "점",
    "points",
    "회",
    "번",
    "개",
    "명",
    "times",
    "세",
    "살",
}

# A question asks for a unit with "in kg", "how many days" or "몇 kg", and not with "in times of
# stress", "in kg or lb" or "지난 몇 주" (the last few weeks).
ASKS_IN_ENGLISH = re.compile(
    r"\b(?:in|how many) (?:degrees )?([a-z°%]+)(?![\w/-]| (?:of|or|and|per|\d+)\b)"
)
ASKS_IN_KOREAN = re.compile(
    r"(?<!지난 )(?<!최근 )(?<!요 )(?<!앞으로 )(?<!향후 )\b몇 ?([a-z°%]+|시간|[가-힣]+?)"
    r"(?=$|[^\w/]|입니|인가|인지|이[었에나]|였|예요|[을를나간쯤씩]|으?로\b|동안|정도|까지)"
)
# After "in", these are more likely plain words: "in a week", "in day care".
ENGLISH_WORDS = {"a", "c", "d", "f", "g", "h", "day", "week", "month", "year", "point"}


def allowed_for(item: Item) -> set[str]:
    """What may follow the question's number, in lower case and without spaces.

    Another unit is not converted: "3 weeks" in a box for days is a fault, and never 3 days.
    """
    if item.units:
        return {each for unit in item.units for each in spellings_of(unit)}
    if item.kind == "quantity":  # the patient names the unit
        return PLAIN_UNITS.union(*UNITS)
    text = "; ".join([item.text, *(item.in_language(tag).text for tag in item.translations)])
    in_brackets = {plain(each) for each in re.findall(r"[(\[]([^()\[\]]+)[)\]]", text)}
    spellings = {each for unit in _units_spelled(in_brackets) for each in unit}
    return spellings or _asked_for(text) or PLAIN_UNITS


def spellings_of(unit: Option) -> set[str]:
    labels = [unit.label, *(unit.in_language(tag).label for tag in unit.translations)]
    own = {plain(each) for each in (*labels, unit.answer["valueCoding"].get("code", ""))} - {""}
    # A bare "degrees" spells two units, so the unit with the most spellings in common wins.
    return own.union(max(_units_spelled(own), key=lambda known: len(own & known), default=()))


def plain(unit: str) -> str:
    return "".join(normalize("NFKC", unit).lower().split())


def is_known(unit: str) -> bool:
    return any(plain(unit) in spellings for spellings in (*UNITS, PLAIN_UNITS))


def _asked_for(question: str) -> set[str]:
    """The spellings of the unit that the question's words ask for. Empty if they name several."""
    text = " ".join(normalize("NFKC", question).lower().split())
    english = set(ASKS_IN_ENGLISH.findall(text)) - ENGLISH_WORDS
    units = _units_spelled(english.union(ASKS_IN_KOREAN.findall(text)))
    return set(units[0]) if len(units) == 1 else set()


def _units_spelled(words: set[str]) -> list[set[str]]:
    return [spellings for spellings in UNITS if words & spellings]

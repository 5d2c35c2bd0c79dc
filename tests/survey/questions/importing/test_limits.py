import pytest

from survey.page.limits_in_words import FAULTS
from tests.support.questionnaires import extension, fill_in, item, limits, scale, unit, when

UCUM = "http://unitsofmeasure.org"
NONE_OF_THEM = {"valueString": "None", "extension": limits(optionExclusive=True)}
SYMPTOMS = item("q", "choice", repeats=True, answerOption=[{"valueString": "Cough"}, NONE_OF_THEM])
OPEN = item("q", "open-choice", answerOption=[{"valueString": "Bus"}])
TWO_UNITS = [unit(code, name="questionnaire-unitOption") for code in ("kg", "[lb_av]")]


def several(**counts):
    return scale("q", 1, 1, 1, 1, repeats=True, extension=limits(**counts))


@pytest.mark.parametrize(
    ("question", "good", "bad", "fault"),
    [
        (several(maxOccurs=2), "0|1", "0|1|2", "too_many"),
        (several(minOccurs=2), "0|1", "0", "too_few"),
        (several(minOccurs=1), "0", "", "required"),
        (SYMPTOMS, "1", "0|1", "exclusive"),
        (
            item("q", "string", repeats=True, extension=limits(maxOccurs=2)),
            "a|a",
            "a|b|c",
            "too_many",
        ),
        (item("q", "integer", extension=limits(minValue=0)), "0", "-3", "out_of_range"),
        (
            item("q", "integer", extension=limits(minValue=1, sliderStepValue=5)),
            "6",
            "5",
            "off_step",
        ),
        (item("q", "decimal", extension=limits(sliderStepValue=0.1)), "0.3", "0.35", "off_step"),
        (
            item("q", "decimal", extension=limits(maxDecimalPlaces=1)),
            "36.5",
            "36.55",
            "too_precise",
        ),
        (item("q", "date"), "1926-01-05", "0026-01-05", "bad_year"),
        (item("q", "dateTime"), "2026-01-05 09:00", "0026-01-05 09:00", "bad_year"),
        (
            item("q", "date", extension=[extension("maxValue", valueDate="2020-12-31")]),
            "2020.12.31",
            "2021-01-01",
            "out_of_range",
        ),
        (
            item("q", "time", extension=[extension("minValue", valueTime="06:00:00")]),
            "6:00",
            "5:59",
            "out_of_range",
        ),
        (item("q", "string", extension=limits(minLength=2)), "ab", "a", "too_short"),
        (item("q", "string", extension=limits(regex=r"\d{5}")), "12345", "123456", "bad_format"),
        (item("q", "string", extension=limits(regex="(a+)+")), "aa", "a" * 99 + "!", "bad_format"),
        (item("q", "quantity"), "70", "70 or so", "bad_quantity"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_limit_is_enforced_at_its_edge(question, good, bad, fault):
    assert fill_in([question], q=good).faults == {}
    assert fill_in([question], q=bad).faults == {"q": fault}
    assert fault in FAULTS


@pytest.mark.parametrize(
    ("units", "beside", "quantity"),
    [
        ([unit("kg", "kilos")], "", {"value": 70.5, "unit": "kilos", "system": UCUM, "code": "kg"}),
        (TWO_UNITS, "1", {"value": 70.5, "unit": "[lb_av]", "system": UCUM, "code": "[lb_av]"}),
        ([], "stone", {"value": 70.5, "unit": "stone"}),
    ],
)
def test_a_quantity_has_its_unit(units, beside, quantity):
    sheet = fill_in([item("q", "quantity", extension=units)], q="70.5", **{"q-beside": beside})
    assert sheet.answers == {"q": [{"valueQuantity": quantity}]}


def test_one_of_several_units_must_be_chosen():
    sheet = fill_in([item("q", "quantity", extension=TWO_UNITS)], q="70")
    assert sheet.faults == {"q": "unit_required"}


@pytest.mark.parametrize(("typed", "is_shown"), [("100", False), ("100.5", True)])
def test_a_quantity_can_decide(typed, is_shown):
    heavy = when("a", ">", answerQuantity={"value": 100, "code": "kg"})
    items = [item("a", "quantity", extension=[unit("kg")]), item("q", "text", enableWhen=[heavy])]
    assert ("q" in fill_in(items, a=typed).shown) == is_shown


@pytest.mark.parametrize(
    ("repeats", "chosen", "words", "fault"),
    [
        (False, "", ["Tram"], None),
        (True, "0", ["Bus", "Tram"], None),
        (False, "0", ["Bus", "Tram"], "choice_or_other"),
    ],
)
def test_an_open_choice_takes_the_patients_own_words(repeats, chosen, words, fault):
    sheet = fill_in([OPEN | {"repeats": repeats}], q=chosen, **{"q-beside": "Tram"})
    assert [each["valueString"] for each in sheet.answers["q"]] == words
    assert sheet.faults.get("q") == fault

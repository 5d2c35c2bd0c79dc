"""Numbers, days and times as patients type them."""

import pytest

from survey.models import Response
from tests.support.patient import CONSENT, Page, ask, fill_form, render
from tests.support.questionnaires import fill_in, item, unit, when

# For a question that names no unit. The page's script is held to the same two tables.
READ = {
    "72,5": 72.5,
    "\uff13\uff17\uff0e\uff15": 37.5,  # full width
    "\uff13\uff17\uff0c\uff15": 37.5,
    "\u0663\u0667\u066b\u0665": 37.5,  # Arabic
    "39.5도": 39.5,
    "39,5 ℃": 39.5,
    "\u200b 7 점": 7,
    "\u22123": -3,
    "+.5": 0.5,
    "72.": 72,
    "0,125": 0.125,
    "1234,567": 1234.567,
    "1.234": 1.234,
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1,234,567": 1234567,
}
UNREAD = {
    "1,234": "comma",
    "-12,500": "comma",
    "1,2,3": "comma",
    "7, 8": "comma",
    "3주": "other_unit",
    "1만": "bad_decimal",
    "39도 5부": "bad_decimal",
    "120/80": "bad_decimal",
    "120 100": "bad_decimal",
    "10²": "bad_decimal",
    "1½": "bad_decimal",
    "3-4": "bad_decimal",
    "1.2.3": "bad_decimal",
    "0x10": "bad_decimal",
    "Infinity": "bad_decimal",
    "9" * 400: "too_large",
}
# For a whole number, where a comma before three digits can only group them.
WHOLE_READ = {"8,000": 8000, "-12,500": -12500, "1,234,567": 1234567, "8,000회": 8000, "8.0": 8}
WHOLE_UNREAD = ["8.000", "12.500", "1.000.000", "8,0000", "1234,000", "0,000", "1,2,3"]
KG_OR_POUNDS = [unit(code, name="questionnaire-unitOption") for code in ("kg", "[lb_av]")]


@pytest.mark.parametrize(("text", "number"), READ.items())
def test_a_number_with_one_reading_is_read(text, number):
    sheet = fill_in([item("q", "decimal")], q=text)
    assert (sheet.answers, sheet.faults) == ({"q": [{"valueDecimal": number}]}, {})


@pytest.mark.parametrize(("text", "fault"), UNREAD.items(), ids=lambda text: text[:12])
def test_no_other_is_guessed(text, fault):
    sheet = fill_in([item("q", "decimal")], q=text)
    assert (sheet.answers, sheet.faults) == ({}, {"q": fault})


@pytest.mark.parametrize(
    ("question", "own", "other"),
    [
        (item("q", "decimal", extension=[unit("Cel")]), "39도", "39°F"),
        (item("q", "decimal", extension=[unit("[degF]", "degrees")]), "99 °F", "39℃"),
        (item("q", "integer", extension=[unit("d", "days")]), "3일", "3주"),
        (item("q", "quantity", extension=[unit("kg")]), "72㎏", "72 lb"),
        (item("q", "decimal", text="몸무게 (kg)"), "72키로", "72 g"),
        (item("q", "decimal", text="Weight in kg"), "72kg", "72 lb"),
        (item("q", "decimal", text="Your weight in Kilograms today?"), "72 kg", "72 g"),
        (item("q", "decimal", text="Fever in degrees Celsius"), "39C", "102°F"),
        (item("q", "integer", text="In the last 2 weeks, on how many days?"), "3 days", "2 weeks"),
        (item("q", "decimal", text="몸무게는 몇 kg입니까?"), "72키로", "72 g"),
        (item("q", "integer", text="몇 개월 동안 아팠습니까?"), "3달", "3개"),
        (item("q", "integer", text="지난 몇 주 동안 하루에 몇 시간 잤나요?"), "7시간", "7주"),
    ],
)
def test_only_the_questions_own_unit_may_follow(question, own, other):
    faults = [fill_in([question], q=text).faults for text in (own, other)]
    assert faults == [{}, {"q": "other_unit"}]


def test_a_typed_unit_chooses_one_from_the_list_and_must_agree_with_it(link):
    ask(item("q", "quantity", extension=KG_OR_POUNDS))
    page = Page(link).send(**CONSENT, q0="160 lbs", **{"q0-beside": "0"})
    assert "in the unit that the question asks for" in page.words
    page.send(**{"q0-beside": ""})
    [answer] = Response.objects.get().content["answers"]["q"]
    assert (answer["valueQuantity"]["value"], answer["valueQuantity"]["code"]) == (160, "[lb_av]")


@pytest.mark.parametrize(("language", "words"), [("en", "the comma"), ("ko", "쉼표")])
def test_the_message_names_the_comma(language, words):
    assert words in render(item("q", "decimal"), wish=language, typed={"q0": "1,234"}).words


@pytest.mark.parametrize(("text", "number"), WHOLE_READ.items())
def test_a_whole_number_may_be_grouped_with_commas(text, number):
    sheet = fill_in([item("q", "integer")], q=text)
    assert (sheet.answers, sheet.faults) == ({"q": [{"valueInteger": number}]}, {})


@pytest.mark.parametrize("text", WHOLE_UNREAD)
def test_what_may_be_thousands_is_not_read_as_a_fraction(text):
    sheet = fill_in([item("q", "integer")], q=text)
    assert (sheet.answers, sheet.faults) == ({}, {"q": "digits_alone"})


def test_the_advice_for_a_whole_number_is_to_write_no_point():
    assert "with no point or comma" in render(item("q", "integer"), typed={"q0": "8.000"}).words


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Your pain in the last 7 days", "7 days"),
        ("Your pain in a normal week", "7 years"),
        ("Your pain in week 2", "2 weeks"),
        ("Your pain in days of rest", "7 days"),
        ("Your pain in day care", "7 days"),
        ("Weight in kg or lb", "72 kg"),
        ("Weight in kg, or in pounds", "160 lb"),
        ("Body mass index in kg/m2", "72 kg"),
        ("Fever in degrees", "102°F"),
        ("지난 몇 주 동안의 통증", "3주"),
        ("몇 시간 몇 분 잤나요?", "7시간"),
        ("몇 킬로미터를 걸었나요?", "3kg"),
    ],
)
def test_a_unit_that_the_question_does_not_ask_for_is_not_taken(question, text):
    assert fill_in([item("q", "decimal", text=question)], q=text).faults == {"q": "other_unit"}


@pytest.mark.parametrize(
    ("kind", "texts"),
    [("decimal", ["39,5도"]), ("integer", ["39.5"]), ("decimal", ["no idea", "40"])],
)
def test_what_can_be_read_counts_for_conditions_and_thresholds(kind, texts):
    follow_up = item("why", "text", enableWhen=[when("fever", ">", answerInteger=38)])
    fever = item("fever", kind, repeats=True)
    form = fill_form(fever, follow_up, marks=["fever>=39"], typed={"q0": texts, "autosave": 1})
    assert (form.is_urgent, form.sheet.shown) == (True, {"fever", "why"})


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("date", "2027년 1월 5일", "2027-01-05"),
        ("date", "5 Jan 2027", "2027-01-05"),
        ("time", "오후 2시 30분", "14:30:00"),
        ("time", "00:00", "00:00:00"),
        ("time", "2:30 pm", "14:30:00"),
        ("dateTime", "2027. 1. 5. 오후 2:30", "2027-01-05T14:30:00+09:00"),
        ("dateTime", "2027-01-05", None),
        ("time", "25:00", None),
        ("url", "example\uff0eorg", "https://example.org"),
    ],
)
def test_the_other_boxes_read_what_has_one_meaning(kind, text, value):
    sheet = fill_in([item("q", kind)], q=text)
    assert [each for answer in sheet.answers.get("q", []) for each in answer.values()] == (
        [value] if value else []
    )
    assert sheet.faults == ({} if value else {"q": f"bad_{kind}"})

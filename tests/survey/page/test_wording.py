"""What a patient reads of a question."""

import pytest

from tests.support.driving import notify, send
from tests.support.patient import Page, render
from tests.support.questionnaires import (
    calculated,
    control,
    item,
    limits,
    scale,
    translated,
    unit,
    when,
)

ENDS = [
    item("u", "display", text="Very well", extension=[control("upper")]),
    item("l", "display", text="Very ill", extension=[control("lower")]),
]


def rating(highest):
    return item("q", "integer", extension=limits(minValue=0, maxValue=highest), item=ENDS)


def options(page):
    return [label.text_content().strip() for label in page.root.xpath("//*[@id='q0']//label")]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        (item("q", "decimal", extension=[unit("[lb_av]", "pounds")]), "Question q (pounds)"),
        (
            item(
                "q",
                "integer",
                item=[item("u", "display", text="days", extension=[control("unit")])],
            ),
            "Question q (days)",
        ),
        (item("q", "integer", extension=limits(minValue=0, maxValue=7)), "From 0 to 7."),
        (item("q", "integer", extension=limits(minValue=1)), "1 or more."),
        (item("q", "string", maxLength=20), "Up to 20 characters."),
        (scale("q", 1, 1, 1, repeats=True, extension=limits(maxOccurs=2)), "no more than 2"),
        (item("q", "text", prefix="3a."), "3a. Question q"),
        (rating(100), "0 = Very ill"),
        (rating(100), "100 = Very well"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_units_limits_and_end_labels_are_shown(question, words):
    assert words in render(question).words


def test_a_short_scale_is_a_button_for_each_number():
    assert options(render(rating(10))) == [*map(str, range(11)), "No answer"]


def test_options_show_their_numbers():
    labels = enumerate(["None", "-", "2", "Worst"])
    entries = [
        {
            "valueCoding": {"code": f"L{n}", "display": label},
            "extension": limits(optionPrefix=str(n)),
        }
        for n, label in labels
    ]
    assert options(render(item("q", "choice", required=True, answerOption=entries))) == [
        "0 None",
        "1",
        "2",
        "3 Worst",
    ]


@pytest.mark.parametrize("typed", ["-1", "9" * 12])
def test_no_message_quotes_a_limit_that_the_form_does_not_have(typed):
    page = render(item("q", "integer", extension=limits(minValue=0)), typed={"q0": typed})
    assert ("Please check the following" in page.words, "2147" in page.words) == (True, False)


def test_the_sample_form_takes_no_negative_days(client, simulator):
    send(formCd="QOL02")
    notify()
    link = "/s/" + simulator.alimtalk.messages[0]["url"].rpartition("/")[2]
    assert "within the range. From 0 to 7." in Page(link).send(q0="0", q1="-3").words


@pytest.mark.parametrize(
    ("wish", "own", "question", "tag"),
    [
        ("ko", "답변 보내기", "잘 잤나요?", "ko"),
        ("de-CH, ko;q=0.5", "Send my answers", "Gut geschlafen?", "de"),
        ("en", "Send my answers", "Question q", "en"),
    ],
)
def test_the_files_translations_are_used(wish, own, question, tag):
    coding = {"code": "y", "display": "Well", "_display": translated(ko="네", de="Gut")}
    text = translated(ko="잘 잤나요?", de="Gut geschlafen?")
    choice = item("q", "choice", _text=text, answerOption=[{"valueCoding": coding}])
    page = render(choice, root={"language": "en"}, wish=wish)
    assert own in page.words
    assert page.root.xpath(f"//legend/span[@lang='{tag}']")[0].text.strip() == question
    assert options(page)[0] == {"ko": "네", "de": "Gut", "en": "Well"}[tag]
    assert len(page.root.xpath("//header/button[@role='link']")) == 2


def test_scores_and_hidden_items_are_not_shown():
    hidden = item("h", "string", extension=limits(hidden=True), initial=[{"valueString": "secret"}])
    site = item("site", "string", readOnly=True, initial=[{"valueString": "North"}])
    scores = item("g", "group", item=[calculated("t", "1")])
    words = render(item("q", "text"), hidden, site, scores).words
    assert [each in words for each in ("North", "secret", "Question g", "Question t")] == [
        True,
        *[False] * 3,
    ]


def test_only_a_long_form_shows_progress():
    questions = [scale(link_id, 1) for link_id in "abcdefgh"]
    assert not render(*questions[:5]).root.xpath("//progress")
    words = render(*questions, typed={"q0": "0", "q3": "0", "save": "1"}).words
    assert ("2 of 8 answered" in words, "8 / 8" in words) == (True, True)


@pytest.mark.parametrize(("exists", "words"), [(True, "answered"), (False, "did not answer")])
def test_a_question_says_on_which_answer_it_depends(exists, words):
    page = render(
        item("a", "integer"),
        item("b", "text", enableWhen=[when("a", "exists", answerBoolean=exists)]),
    )
    assert f"you {words} “Question a”" in page.words


def test_add_another_names_the_group_that_it_adds():
    twice = {"repeats": True, "extension": limits(maxOccurs=2)}
    medicine = item("m", "group", text="Medicine", item=[item("name", "string")], **twice)
    page = render(item("v", "group", text="Visit", item=[medicine], **twice))
    assert [each.text_content() for each in page.root.xpath("//summary")] == [
        "Add another: Medicine (2)",
        "Add another: Visit (2)",
        "Add another: Medicine (2)",
    ]

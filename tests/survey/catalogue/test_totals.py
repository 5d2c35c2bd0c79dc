"""A total is the instrument's or absent: at import, and in a version that is stored already."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from inbox.monitoring import alert_conditions
from survey.catalogue import versions
from survey.models import FollowUp, Form, Questionnaire, Response
from tests.support.driving import command
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import (
    answer,
    answers_to,
    expression,
    item,
    questionnaire,
    scale,
    unit,
)

pytestmark = pytest.mark.usefixtures("simulator")

NINE = [f"q{n}" for n in range(1, 10)]
SYMPTOMS = [scale(link_id, 0, 1, 2, 3) for link_id in NINE]
BURDEN = scale("burden", 0, 1, 2)
IN_CQL = item("total", "decimal", extension=[expression("cqf-expression", "Total", "text/cql")])
MARKED = item("total", "decimal", readOnly=True, extension=[unit("{score}")])
CHOSEN = [1, 2, 0, 3, 1, 2, 0, 0, 0, 2]  # nine add up to 9, and ten to 11
POSTED = {f"q{n}": str(each) for n, each in enumerate(CHOSEN)}


def form():
    return Form.objects.get(code="PAIN01")


def scores():
    typed = dict(zip([*NINE, "burden"], CHOSEN, strict=True))
    sheet = answer(form().questionnaire.questions, typed)
    return sheet.score, sheet.scores


@pytest.fixture
def run_import(tmp_path):
    def run(items, *flags):
        (tmp_path / "q.json").write_bytes(questionnaire(*items))
        return command("import_questionnaire", "PAIN01", tmp_path / "q.json", *flags)

    return run


@pytest.mark.parametrize(
    ("total", "flags"),
    [
        (IN_CQL, ["--total", "total"]),
        (IN_CQL, ["--sum"]),
        (MARKED, []),
        (item("total", "decimal"), ["--total", "total"]),
        (item("total", "decimal", readOnly=True), []),
    ],
)
def test_a_total_that_may_leave_out_a_question_is_not_filled(run_import, total, flags):
    assert "it sums" in run_import([*SYMPTOMS, BURDEN, total], *flags)
    assert scores() == (None, {})


@pytest.mark.parametrize("named", [",".join(NINE), ", ".join(NINE), "symptoms"])
def test_a_total_is_filled_from_the_questions_that_are_named(run_import, named):
    items = [item("symptoms", "group", item=SYMPTOMS), BURDEN, IN_CQL]
    report = run_import(items, "--total", "total", "--sum-of", named)
    assert f"is the sum of the weights of {', '.join(NINE)}." in report
    assert "Highest total: 27." in report
    assert scores() == (9, {"total": 9})


def test_the_command_refuses_to_sum_a_question_without_weights(run_import):
    with pytest.raises(CommandError, match="is no question with weights"):
        run_import([*SYMPTOMS, IN_CQL], "--sum-of", "total")


def test_the_named_questions_carry_over_until_there_is_a_new_one(run_import):
    run_import([*SYMPTOMS, BURDEN, IN_CQL], "--total", "total", "--sum-of", ",".join(NINE))
    run_import([*SYMPTOMS, BURDEN, IN_CQL, item("more", "text")])
    assert (form().questionnaire.version, scores()) == (3, (9, {"total": 9}))
    with pytest.raises(CommandError, match="Item q10: it is new and has weights"):
        run_import([*SYMPTOMS, scale("q10", 0, 1), BURDEN, IN_CQL])


@pytest.mark.parametrize("more", [[], [scale("bother", 0, 1)]], ids=["one", "two"])
def test_other_questions_after_a_scale_are_not_added_to_it_unasked(run_import, more):
    items = [*SYMPTOMS, BURDEN, *more]
    assert "The total is withheld" in run_import(items)
    assert (scores(), len(alerts())) == ((None, {}), 1)
    run_import(items, "--sum-of", ",".join(NINE))
    assert (scores()[0], alerts()) == (9, [])


def test_a_stored_scale_with_another_question_after_it_has_no_total_but_its_marks_hold(link):
    store(marks=["score>=9"])
    Page(link).send(**CONSENT, **POSTED)
    content = Response.objects.get().content
    assert (content["score"], content["urgent"]) == (None, True)


@pytest.mark.parametrize(
    ("language", "question", "choice", "score"),
    [
        ("en", "Is that how this instrument", {"total_rule": "none"}, None),
        ("en", "Is that how this instrument", {"total_rule": "sum"}, 11),
        ("ko", "합산하는 도구입니까", {"sum_of": " ".join(NINE)}, 9),
    ],
)
def test_the_console_asks_once_whether_weights_are_summed(
    operator, language, question, choice, score
):
    def upload(*more, **fields):
        file = SimpleUploadedFile("q.json", questionnaire(*SYMPTOMS, BURDEN, *more))
        address = f"/admin/survey/form/{form().pk}/questions/"
        return operator.post(
            address, {"file": file, **fields}, headers={"Accept-Language": language}
        )

    page = upload().text
    assert (question in page, "q9, burden" in page, form().versions.count()) == (True, True, 1)
    upload(**choice)
    upload(item("more", "text"))
    assert (form().questionnaire.version, scores()[0]) == (3, score)


def store(*items, marks=()):
    """As version 1.7.0 stored it: ten questions with weights, and then these items."""
    ask(*SYMPTOMS, BURDEN)
    definition = {"items": [*form().questionnaire.definition["items"], *items]}
    stored = Questionnaire.objects.create(
        form=form(), version=3, definition=definition, urgent_answers=list(marks)
    )
    versions.make_live(form(), stored)


def stored_item(link_id, kind="decimal", **fields):
    return {"link_id": link_id, "kind": kind, "text": f"Question {link_id}", **fields}


def alerts():
    return [each.title for each in alert_conditions.find_present(set()) if "PAIN01" in each.title]


@pytest.mark.parametrize("mark", ["score>=9", "total>=9", "double>=18"])
def test_a_stored_total_that_sums_too_much_is_withheld_and_its_marks_hold(link, mark):
    double = stored_item("double", calculation=f"{answers_to('total')}.value * 2")
    store(stored_item("total", is_total=True), double, marks=[mark])
    Page(link).send(**CONSENT, **POSTED)
    content = Response.objects.get().content
    assert (content["score"], content["scores"], content["urgent"]) == (None, {}, True)
    assert content["answers"].keys() == {*NINE, "burden"}


def test_an_operator_is_told_of_a_withheld_total_until_its_questions_are_named(
    operator, run_import
):
    store(stored_item("total", is_total=True), marks=["score>=20"])
    told = "Form PAIN01: its total is withheld until you say which questions it sums."
    assert (alerts(), told in operator.get("/admin/").text) == ([told], True)
    assert "The total is withheld" in operator.get(f"/admin/survey/form/{form().pk}/change/").text

    items = [*SYMPTOMS, BURDEN, IN_CQL]
    assert "The urgent answer score>=20 was" in run_import(items)
    assert form().questionnaire.version == 3  # the version without a total waits
    run_import(items, "--sum-of", ",".join(NINE), "--urgent", "score>=20")
    assert (scores(), alerts()) == ((9, {"total": 9}), [])
    assert form().questionnaire.urgent_answers == ["score>=20"]


@pytest.mark.parametrize(
    ("beside", "total", "score"),
    [
        ([], item("total", "decimal"), None),
        ([scale("x", None), scale("y", None)], item("total", "decimal"), None),
        ([], MARKED, 9),
        ([scale("burden", None, None, None)], item("total", "decimal"), 9),
    ],
    ids=[
        "it may have had CQL",
        "so may this",
        "in points",
        "with weights on all but the last choice",
    ],
)
def test_an_upgrade_withholds_a_total_of_unknown_origin_until_it_is_imported_again(
    beside, total, score
):
    ask(*SYMPTOMS, *beside, total, total_item="total", urgent=["score>=20"])
    import_module("survey.migrations.0013_unconfirmed_totals").withhold_totals(apps, None)
    assert scores()[0] == score
    ask(*SYMPTOMS, *beside, total)
    assert (scores()[0], form().questionnaire.urgent_answers) == (9, ["score>=20"])


def test_a_stored_version_whose_expressions_cannot_work_takes_answers(link, operator):
    store(
        stored_item("coded", calculation="'a'.encode('hex').length()"),
        stored_item("sound", calculation=f"{answers_to('q2')}.weight()"),
        stored_item("why", "text", required=True, enabled_if=f"{answers_to('q1')}.valeu.exists()"),
        marks=["coded>=1"],
    )
    assert "Question why" in Page(link).words
    Page(link).send(**CONSENT, q1="2").send()  # the first Send points out the blanks
    assert Response.objects.get().content["scores"] == {"sound": 2}
    assert "an expression cannot work" in alerts()[0]
    page = operator.get(f"/admin/survey/form/{form().pk}/change/").text
    assert "Item coded: its calculatedExpression calls encode()" in page
    assert "makes every response urgent" in page
    assert list(FollowUp.objects.get().content["doubts"].values()) == ["failed"]

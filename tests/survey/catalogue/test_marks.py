"""Marks that are set by default, that are refused, and that a new version must not lose."""

import importlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from survey.models import FollowUp, Form, Questionnaire
from survey.questions.importing import fhir_reader
from survey.questions.importing.faults import UnusableQuestionnaire
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import (
    answers_to,
    calculated,
    item,
    limits,
    questionnaire,
    scale,
    when,
)

pytestmark = pytest.mark.usefixtures("simulator")

NINTH = [{"system": "http://loinc.org", "code": "44260-8"}]
THREE = [scale(name, 0, 1, 2, 3) for name in "abc"]
SUM = calculated("sum", f"{answers_to(*'abc')}.weight().sum()")


def form():
    return Form.objects.get(code="PAIN01")


def marks():
    return form().questionnaire.urgent_answers


def worded(link_id, *labels, **rest):
    options = [{"valueCoding": {"code": f"c{n}", "display": each}} for n, each in enumerate(labels)]
    return item(link_id, "choice", answerOption=options, **rest)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (scale("q", 0, 1, 2, code=NINTH), ["q=c1", "q=c2"]),
        (scale("q", 2, 1, 0, code=NINTH), ["q=c0", "q=c1"]),
        (scale("/44249-1/44260-8", 0, 1), ["/44249-1/44260-8=c1"]),
        (worded("q", "Often", "Never", code=NINTH), ["q=c0"]),
        (worded("q", "전혀 없음", "며칠 동안", code=NINTH), ["q=c1"]),
        (
            item("q", "boolean", code=[NINTH[0] | {"code": "93247-5"}]),
            ["q=True"],
        ),
        (item("q", "integer", code=NINTH), ["q>0"]),
        (
            scale("q", 0, 1, code=[NINTH[0] | {"code": "1-8", "display": "Harming myself [EPDS]"}]),
            ["q=c1"],
        ),
        (scale("q", 0, 1, code=[{"system": "http://loinc.org", "code": "44250-9"}]), []),
        (scale("q", 0, 1, code=[{"system": "urn:local", "code": "44260-8"}]), []),
    ],
)
def test_a_question_that_loinc_codes_as_self_harm_is_marked(question, expected):
    report = ask(question)
    assert (marks(), "about self-harm" in report) == (expected, bool(expected))


def test_where_its_calm_answer_is_not_plain_the_version_waits():
    assert "Choose which of its answers" in ask(worded("q", "A", "B", code=NINTH))
    assert form().waiting_version()


def test_it_stays_unmarked_once_someone_has_unmarked_it(operator):
    ask(scale("q", 0, 1, code=NINTH))
    operator.post(f"/admin/survey/form/{form().pk}/urgent/", {"thresholds": ""})
    ask(scale("q", 0, 1, code=NINTH), item("more", "text"))
    assert (form().questionnaire.version, marks()) == (3, [])


def test_whoever_names_its_marks_has_chosen_them():
    ask(scale("q", 0, 1, 2, code=NINTH), urgent=["q=c2"])
    ask(scale("q", 0, 1, 2, code=NINTH), item("more", "text"))
    assert marks() == ["q=c2"]


def test_an_answer_that_a_later_version_adds_to_it_is_marked():
    ask(scale("q", 0, 1, 2, code=NINTH), urgent=["q=c2"])
    ask(scale("q", 0, 1, 2, 3, code=NINTH))
    assert marks() == ["q=c2", "q=c3"]


def test_a_version_that_adds_its_code_marks_it():
    ask(scale("q", 0, 1))
    ask(scale("q", 0, 1, code=NINTH))
    assert marks() == ["q=c1"]


@pytest.mark.parametrize(
    ("question", "before", "added"),
    [
        (scale("q", 0, 1, 2, text="Thoughts that you would be better off dead"), [], 2),
        (scale("q", 0, 1, 2, text="차라리 죽는 것이 낫겠다는 생각"), ["score>=2"], 2),
        (scale("/44260-8", 0, 1, 2), [], 2),
        (scale("/44260-8", 0, 1, 2), ["/44260-8=c2"], 0),
        (scale("q", 0, 1, 2, text="Did you hurt yourself when you fell?"), [], 0),
        (scale("q", 0, 1, 2, text="나는 죽는 것이 걱정된다"), [], 0),
        (scale("q", 0, 1, 2, text="운동에 시간을 투자해 보셨습니까?"), [], 0),
    ],
)
def test_the_upgrade_marks_it_in_a_stored_version_unless_it_has_marks(question, before, added):
    migration = importlib.import_module("survey.migrations.0016_self_harm_marks")
    stored = fhir_reader.read(questionnaire(question))[0].model_dump(exclude_defaults=True)
    expected = [f"{question['linkId']}=c{n}" for n in (1, 2)][:added]
    assert migration.mark(stored, before) == expected


def test_a_version_that_would_lose_a_mark_waits():
    ask(scale("harm", 0, 1), urgent=["harm=c1"])
    report = ask(scale("other", 0, 1, text="In other words"))
    assert ("NOT at version 3" in report, marks()) == (True, ["harm=c1"])


@pytest.mark.parametrize(
    ("named", "is_live"),
    [(["x=c1"], False), (["x=c1", "temp>=39"], False), (["x=c1", "y=c1"], True)],
)
def test_it_goes_live_if_each_lost_question_has_a_marked_successor(named, is_live):
    ask(*THREE, urgent=["a=c1", "b=c1"])
    ask(scale("x", 0, 1, 2, 3), scale("y", 0, 1, 2, 3), item("temp", "decimal"), urgent=named)
    assert (form().waiting_version() is None) == is_live


@pytest.mark.parametrize(
    ("items", "reached", "beyond", "end"),
    [
        (THREE, "score>=9", "score>9", "highest possible value is 9"),
        (THREE, "score<=0", "score<0", "lowest possible value is 0"),
        (THREE, "a>=3", "a>=4", "is 3"),
        ([*THREE, SUM], "sum>=9", "sum>=200", "is 9"),
        ([*THREE, SUM], "score<1", "score<0", "is 0"),
        ([item("n", "integer", extension=limits(maxValue=10))], "n>=10", "n>10", "is 10"),
        (
            [*THREE, calculated("d", f"{answers_to('a')}.weight() - {answers_to('b')}.weight()")],
            "d>=3",
            "d>=4",
            "is 3",
        ),
    ],
)
def test_a_threshold_that_can_never_fire_is_refused(items, reached, beyond, end):
    with pytest.raises(UnusableQuestionnaire, match=f"can never fire.*{end}"):
        ask(*items, urgent=[beyond])
    ask(*items, urgent=[reached])
    assert marks() == [reached]


ONLY_BOTH = f"iif({answers_to('a')}.weight() = 1 and {answers_to('b')}.weight() = 2, 50, 0)"
A_PLUS_ONLY_BOTH = f"{answers_to('c')}.weight() + {ONLY_BOTH}"
BY_AGE = f"{answers_to('age')}.value / 100 + iif({answers_to('age')}.value = 65, 3, 0)"
AGE = item("age", "integer", extension=limits(minValue=0, maxValue=100))
SOMETIMES = scale("b", 1, 2, enableWhen=[when("a", "exists", answerBoolean=True)])


@pytest.mark.parametrize(
    ("items", "mark"),
    [
        ([item("n", "integer"), calculated("c", f"{answers_to('n')}.value * 2")], "c>=1000000"),
        ([*THREE, calculated("c2", ONLY_BOTH)], "c2>=50"),
        ([*THREE, calculated("c2", A_PLUS_ONLY_BOTH)], "c2>=50"),
        ([AGE, calculated("c", BY_AGE)], "c>=3"),
        ([scale("a", 1, 2), SOMETIMES], "score<=1"),
    ],
)
def test_one_that_might_fire_is_accepted(items, mark):
    ask(*items, urgent=[mark])
    assert marks() == [mark]


def test_the_console_refuses_it_too(operator):
    ask(*THREE)
    page = operator.post(f"/admin/survey/form/{form().pk}/urgent/", {"thresholds": "score>=200"})
    assert ("can never fire" in page.text, marks()) == (True, [])


@pytest.mark.parametrize(("chosen", "is_urgent"), [("1", False), ("2", True)])
def test_a_threshold_on_options_goes_by_their_weights(link, chosen, is_urgent):
    ask(scale("pain", 0, 2, 4, None), urgent=["pain>=3"])
    assert Page(link).root.xpath("//input[@data-urgent]/@value") == ["2"]
    Page(link).send(**CONSENT, q0=chosen)
    assert FollowUp.objects.exists() == is_urgent


def test_such_a_threshold_is_in_doubt_when_the_weights_change():
    ask(scale("pain", 0, 2, 4), urgent=["pain>=3"])
    ask(scale("pain", 0, 1, 2))
    assert form().waiting_version()


def test_the_console_asks_for_the_marks_of_a_first_version_and_previews_them(operator):
    new = Form.objects.create(code="NEW", title="New")
    file = SimpleUploadedFile("q.json", questionnaire(scale("q", 0, 1, code=NINTH), THREE[0]))
    asked = operator.post(
        f"/admin/survey/form/{new.pk}/questions/", {"file": file, "total_rule": "sum"}, follow=True
    )
    marks_page = asked.redirect_chain[-1][0]
    assert asked.context["form"].initial["urgent"] == ["q=c1"]
    assert Form.objects.get(pk=new.pk).questionnaire is None

    chosen = {"urgent": ["q=c1"], "thresholds": "a>=3"}
    preview = operator.post(marks_page, chosen | {"preview": 1}).url
    tried = operator.post(preview, {"q0": "0", "q1": "3"}).text
    assert "not saved yet" in tried
    assert "Question a: &gt;= 3" in tried.partition("Staff would be called for")[2]
    assert Questionnaire.objects.get(form=new).urgent_answers == ["q=c1"]
    assert operator.get(f"{preview[:-3]}x/").status_code == 404

    operator.post(marks_page, chosen)
    assert Form.objects.get(pk=new.pk).questionnaire.urgent_answers == ["q=c1", "a>=3"]

"""Marks that are set by default, that are refused, and that a new version must not lose."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from survey.models import FollowUp, Form, Questionnaire
from survey.questions.importing.faults import UnusableQuestionnaire
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import (
    choice,
    item,
    post_marks,
    questionnaire,
    scale,
)

pytestmark = pytest.mark.usefixtures("simulator")

NINTH = [{"system": "http://loinc.org", "code": "44260-8"}]
THREE = [scale(name, 0, 1, 2, 3) for name in "abc"]


def form():
    return Form.objects.get(code="PAIN01")


def marks():
    return form().questionnaire.urgent_answers


def test_an_import_marks_a_question_about_self_harm_and_says_so():
    assert "about self-harm" in ask(scale("q", 0, 1, 2, code=NINTH))
    assert marks() == ["q=c1", "q=c2"]


def test_where_its_calm_answer_is_not_plain_the_version_waits():
    assert "Choose which of its answers" in ask(choice("q", "A", "B", code=NINTH))
    assert form().waiting_version()


def test_it_stays_unmarked_once_someone_has_unmarked_it(operator):
    ask(scale("q", 0, 1, code=NINTH))
    post_marks(operator, f"/admin/survey/form/{form().pk}/urgent/", urgent=[])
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


def test_an_import_refuses_a_threshold_that_can_never_fire():
    with pytest.raises(UnusableQuestionnaire, match="can never fire"):
        ask(*THREE, urgent=["score>9"])
    ask(*THREE, urgent=["score>=9"])
    assert marks() == ["score>=9"]


def test_the_console_refuses_it_too(operator):
    ask(*THREE)
    page = post_marks(operator, f"/admin/survey/form/{form().pk}/urgent/", thresholds="score>=200")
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
    preview = post_marks(operator, marks_page, preview=1, **chosen).url
    tried = operator.post(preview, {"q0": "0", "q1": "3"}).text
    assert "not saved yet" in tried
    assert "Question a: &gt;= 3" in tried.partition("Staff would be called for")[2]
    assert Questionnaire.objects.get(form=new).urgent_answers == ["q=c1"]
    assert operator.get(f"{preview[:-3]}x/").status_code == 404

    post_marks(operator, marks_page, **chosen)
    assert Form.objects.get(pk=new.pk).questionnaire.urgent_answers == ["q=c1", "a>=3"]

import pytest

from survey.catalogue.versions import import_questionnaire
from survey.models import Form, Questionnaire
from tests.support.patient import ask
from tests.support.questionnaires import item, post_marks, questionnaire, scale


@pytest.fixture
def address(simulator):
    return f"/admin/survey/form/{Form.objects.get(code='PAIN01').pk}/urgent/"


def marks():
    return Form.objects.get(code="PAIN01").questionnaire.urgent_answers


def test_thresholds_are_typed_one_a_line_and_stay_when_an_option_is_ticked(operator, address):
    ask(item("pain", "integer", text="<b>Pain"), scale("a", 0, 3))
    assert "&lt;b&gt;Pain" in operator.get(address).text
    refused = post_marks(operator, address, thresholds="ache>=8")
    assert "ache&gt;=8 is not in this version" in refused.text
    post_marks(operator, address, thresholds="pain >= 8\r\n\r\nscore>2")
    post_marks(operator, address, urgent="a=c1")
    assert marks() == ["a=c1", "pain>=8", "score>2"]


@pytest.mark.parametrize("meanwhile", ["marks", "questions"])
def test_urgent_marks_from_an_outdated_page_undo_nothing(operator, simulator, meanwhile):
    form = Form.objects.get(code="PAIN01")
    url = f"/admin/survey/form/{form.pk}/urgent/"
    seen = operator.get(url).context["form"]["seen"].value()
    if meanwhile == "marks":
        operator.post(url, {"seen": seen, "urgent": "where=Chest"})
    else:
        import_questionnaire(form, questionnaire(scale("q", 0, 1)))
    before = list(Questionnaire.objects.order_by("id").values_list("urgent_answers"))
    page = operator.post(url, {"seen": seen, "urgent": "walking=2"}, follow=True)
    assert "Nothing was saved" in page.text
    assert list(Questionnaire.objects.order_by("id").values_list("urgent_answers")) == before


def test_a_post_that_does_not_say_what_was_seen_saves_nothing(operator, address):
    operator.post(address, {"urgent": "where=Chest"})
    assert marks() == []

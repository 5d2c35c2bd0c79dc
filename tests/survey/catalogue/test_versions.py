"""What passes from one version of a form to the next, and when the next must wait."""

import pytest
from django.core.management import CommandError

from inbox.models import AuditEntry
from survey.models import Form, Response
from tests.support.driving import command
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import (
    choice,
    item,
    post_marks,
    questionnaire,
    scale,
)

pytestmark = pytest.mark.usefixtures("simulator")


def harm(*labels, **rest):
    return choice("harm", *labels, **rest)


def form():
    return Form.objects.get(code="PAIN01")


def confirmation():
    return f"/admin/survey/form/{form().pk}/waiting/"


@pytest.mark.parametrize(("link_id", "text"), [("sum", "Points"), ("renamed", "Question sum")])
def test_the_total_carries_over(link_id, text):
    ask(scale("a", 1), item("sum", "integer"), total_item="sum")
    ask(scale("a", 2), item(link_id, "integer", text=text))
    assert form().questionnaire.questions.total_item().link_id == link_id


def test_having_no_total_carries_over_until_another_is_chosen(tmp_path):
    file = tmp_path / "q.json"
    for weight, flags, words in [
        (1, ["--no-total"], "no total score"),
        (2, [], "no total score"),
        (2, ["--sum"], "Highest total: 2"),
    ]:
        file.write_bytes(questionnaire(scale("a", weight)))
        assert words in command("import_questionnaire", "PAIN01", file, *flags)


def test_marks_are_given_by_code_by_words_or_as_thresholds(tmp_path):
    file = tmp_path / "q.json"
    file.write_bytes(
        questionnaire(harm("Never", "Daily"), item("fell", "boolean"), item("pain", "integer"))
    )
    marks = ["harm=c1", "fell=true", "pain >= 8.0", "harm = daily"]
    command("import_questionnaire", "PAIN01", file, *(f"--urgent={each}" for each in marks))
    assert form().questionnaire.urgent_answers == ["fell=True", "harm=c1", "pain>=8"]
    command("import_questionnaire", "PAIN01", file, "--urgent", "harm=c0")
    assert (form().questionnaire.version, len(form().questionnaire.urgent_answers)) == (2, 4)


@pytest.mark.parametrize(("mark", "hint"), [("harm=9", "harm=c0, harm=c1"), ("harm>=1", "LINK_ID")])
def test_a_mark_that_is_not_there_changes_nothing(tmp_path, mark, hint):
    (tmp_path / "q.json").write_bytes(questionnaire(harm("Never", "Daily")))
    with pytest.raises(CommandError, match=f"{mark} is not in this version. Write {hint}"):
        command("import_questionnaire", "PAIN01", tmp_path / "q.json", "--urgent", mark)
    assert form().versions.count() == 1


def test_a_new_version_keeps_the_marks_that_still_apply():
    ask(scale("a", 0, 1), scale("b", 0, 1), urgent=["a=c1", "b=c1"])
    assert "1 answer marked as urgent is gone (b=c1)" in ask(scale("a", 0, 1))
    assert (form().questionnaire.version, form().waiting_version().urgent_answers) == (2, ["a=c1"])


def test_a_version_waits_if_a_mark_may_mean_something_else():
    ask(harm("Never", "Daily"), urgent=["harm=c1"])
    report = ask(harm("Daily", "Never"))
    assert "is NOT at version 3 yet: patients still get version 2" in report
    assert "The urgent answer harm=c1 was" in report
    assert form().questionnaire.version == 2
    assert form().waiting_version().urgent_answers == ["harm=c0"]


def test_naming_the_marks_at_import_confirms_them():
    ask(harm("Never", "Daily"), urgent=["harm=c1"])
    ask(harm("Daily", "Never"))
    assert "version 3 that was waiting is discarded" in ask(
        harm("Daily", "Never"), urgent=["harm=c0"]
    )
    assert (form().questionnaire.version, form().questionnaire.urgent_answers) == (3, ["harm=c0"])


def test_naming_one_mark_drops_no_other_unseen():
    ask(harm("Never", "Often", "Daily"), urgent=["harm=c1", "harm=c2"])
    ask(harm("Never", "Often", "Daily", text="Harm?"), urgent=["harm=c2"])
    assert form().questionnaire.urgent_answers == ["harm=c1", "harm=c2"]
    report = ask(harm("Never", "Rarely", "Daily", text="Harm?"), urgent=["harm=c2"])
    assert "harm=c1 (“Harm?: Often”) gives way" in report


def test_marks_that_change_while_a_version_waits_reach_it(operator):
    ask(harm("Never", "Daily"), urgent=["harm=c0"])
    ask(harm("Never", "Daily"), item("new", "text"), hold=True)
    post_marks(operator, f"/admin/survey/form/{form().pk}/urgent/", urgent="harm=c1")
    assert form().waiting_version().urgent_answers == ["harm=c1"]


def test_the_forms_page_lists_the_marks_and_an_operator_confirms_them(operator, viewer):
    ask(harm("Never", "Daily"), urgent=["harm=c1"])
    ask(harm("Daily", "Never"))
    page = operator.get(f"/admin/survey/form/{form().pk}/change/").text
    assert "harm=c1 (Question harm: Daily)" in page
    assert "now reads “Question harm: Never”" in page
    assert viewer.post(confirmation(), {"urgent": "harm=c0"}).status_code == 403
    seen = operator.get(confirmation()).context["form"].initial["seen"]
    for _ in range(2):
        operator.post(confirmation(), {"seen": seen, "urgent": "harm=c0"})
    assert (form().questionnaire.version, form().questionnaire.urgent_answers) == (3, ["harm=c0"])
    assert AuditEntry.objects.filter(action="make version live").count() == 1


def test_a_confirmation_does_not_pass_a_version_that_came_later(operator):
    ask(harm("Never"), hold=True)
    seen = operator.get(confirmation()).context["form"].initial["seen"]
    ask(harm("Daily"), hold=True)
    assert "Nothing was saved" in operator.post(confirmation(), {"seen": seen}, follow=True).text
    assert form().questionnaire.version == 1


def test_no_patient_can_reach_a_version_that_waits(link):
    ask(item("new", "text"), hold=True)
    assert "Question new" not in Page(link).words + Page(link).send(version="2").words


def test_a_later_mark_counts_on_an_earlier_version_only_where_it_means_the_same(link):
    ask(harm("Never", "Daily"), item("fell", "boolean"))
    page = Page(link)
    ask(harm("Daily", "Never"), item("fell", "boolean"), urgent=["harm=c0", "fell=True"])
    assert not page.save(q0="0").is_urgent
    page.send(**CONSENT, q0="0", q1="0")
    assert Response.objects.get().content["urgent"]

"""The screens for forms and their questions, in a Korean browser."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import translation

from inbox.models import AuditEntry
from inbox.phrases import phrase_in, worded
from survey.models import Form
from tests.support.patient import ask
from tests.support.questionnaires import item, questionnaire, scale

pytestmark = pytest.mark.usefixtures("simulator")
KOREAN = {"Accept-Language": "ko"}


def screen(name):
    return f"/admin/survey/form/{Form.objects.get(code='PAIN01').pk}/{name}/"


def upload_forms(client, rows):
    file = SimpleUploadedFile("forms.csv", f"formCd,title,grpCd\n{rows}".encode())
    posted = {"file": file, "encoding": "utf-8"}
    return client.post("/admin/survey/form/import/", posted, follow=True, headers=KOREAN).text


def upload_questions(client, *items):
    file = SimpleUploadedFile("q.json", questionnaire(*items))
    posted = {"file": file, "total_rule": "sum"}
    return client.post(screen("questions"), posted, follow=True, headers=KOREAN).text


def test_an_import_of_forms_says_what_it_created(operator):
    assert "서식 1개, 대상 그룹 0개, 배포 1건" in upload_forms(operator, "F1,수면,ONC")


def test_a_refused_table_names_its_line(operator):
    assert "2행: grpCd 값이 비어 있습니다." in upload_forms(operator, "F1,수면,")


def test_refused_questions_name_their_item_as_text(operator):
    page = upload_questions(operator, item("<b>{q}%s", "attachment"))
    assert "항목 &lt;b&gt;{q}%s: attachment 유형은 지원하지 않습니다." in page


def test_an_import_of_questions_reports_its_remarks(operator):
    page = upload_questions(operator, scale("a", 0, 1), item("fell", "boolean"))
    assert "항목 fell: 배점이 없어 합계에 들어가지 않습니다." in page


def test_questions_that_were_imported_in_english_are_recognised(operator):
    items = scale("a", 0, 1), item("fell", "boolean")
    ask(*items, total_rule="sum")
    assert "현재 적용 중인 버전 2의 문항과 같습니다." in upload_questions(operator, *items)


def test_an_import_is_audited_in_english_with_its_recipe(operator):
    upload_questions(operator, scale("a", 0, 1))
    entry = AuditEntry.objects.get(action="import questionnaire")
    assert entry.detail == "Form PAIN01 is now at version 2."
    with translation.override("ko"):
        assert "이제 버전 2 설문지가 적용됩니다." in worded(phrase_in(entry, "detail"))


def test_the_list_of_forms_names_each_version(operator):
    assert ">버전 1<" in operator.get("/admin/survey/form/", headers=KOREAN).text


def test_the_forms_page_says_why_a_version_waits(operator):
    ask(item("fell", "boolean"), urgent=["fell=True"])
    ask(item("fell", "boolean", text="Hurt?"))
    page = operator.get(screen("change"), headers=KOREAN).text
    assert "버전 3: 적용 대기 중이며" in page
    assert "이전: “Question fell: 예”, 새 버전: “Hurt?: 예”" in page


def test_the_files_own_options_are_offered_as_marks_untranslated(operator):
    ask(item("fell", "boolean"), item("own", "choice", answerOption=[{"valueString": "Yes"}]))
    marks = operator.get(screen("urgent"), headers=KOREAN).context["form"].fields["urgent"]
    assert [options[0][1] for _, options in marks.choices] == ["예", "Yes"]


def test_an_unknown_threshold_is_refused(operator):
    shown = operator.get(screen("urgent")).context["form"].initial
    page = operator.post(screen("urgent"), shown | {"thresholds": "x>=1"}, headers=KOREAN).text
    assert "이 버전에 없는 기준입니다: x&gt;=1." in page

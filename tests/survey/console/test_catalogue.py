from django.core.files.uploadedfile import SimpleUploadedFile

from survey.models import Form
from tests.support.driving import send, work_to_the_end
from tests.support.questionnaires import item, questionnaire


def test_importing_the_missing_form_offers_to_requeue_just_its_messages(operator, simulator):
    for n, form in enumerate(["F1", "F1", "F2"]):
        send(srvyDrawupNo=f"S-{n}", formCd=form)
    work_to_the_end()
    file = SimpleUploadedFile("forms.csv", b"formCd,title,grpCd\nF1,Sleep,ONC")
    page = operator.post(
        "/admin/survey/form/import/", {"file": file, "encoding": "utf-8"}, follow=True
    )
    assert "2 message(s) failed for want of this" in page.text
    assert "/admin/act/requeue/?remedy=add-form%3AF1" in page.text


def test_questions_are_uploaded_or_refused_by_item(operator, simulator):
    url = f"/admin/survey/form/{Form.objects.get(code='QOL02').pk}/questions/"
    for kind, words in (
        ("attachment", "Item q: the type attachment"),
        ("text", "now at version 2"),
    ):
        file = SimpleUploadedFile("q.json", questionnaire(item("q", kind)))
        assert words in operator.post(url, {"file": file}, follow=True).text


def test_an_unreadable_file_is_refused_on_the_page(operator):
    file = SimpleUploadedFile("forms.csv", b"formCd,title,grpCd\nF1,Sleep,ONC\nF2,Mood,")
    page = operator.post("/admin/survey/form/import/", {"file": file, "encoding": "utf-8"})
    assert "Line 3: grpCd is empty. Nothing was imported." in page.text
    assert not Form.objects.exists()


def test_a_form_that_is_saved_without_a_group_is_warned_of(operator):
    no_groups = {"distribution_set-TOTAL_FORMS": 0, "distribution_set-INITIAL_FORMS": 0}
    form = {"code": "F1", "title": "Sleep", **no_groups}
    assert "cannot be sent" in operator.post("/admin/survey/form/add/", form, follow=True).text

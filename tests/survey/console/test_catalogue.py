from django.core.files.uploadedfile import SimpleUploadedFile

from survey.models import Form, Group
from tests.support.driving import send, work_to_the_end
from tests.support.questionnaires import item, questionnaire, scale

ADD_GROUP = "/admin/survey/group/add/"


def test_importing_the_missing_form_offers_to_requeue_just_its_messages(operator, simulator):
    for n, form in enumerate(["F1", "F1", "F2"]):
        send(srvyDrawupNo=f"S-{n}", formCd=form)
    work_to_the_end()
    file = SimpleUploadedFile("forms.csv", b"formCd,title,grpCd\nF1,Sleep,ONC")
    page = operator.post(
        "/admin/survey/form/import/", {"file": file, "encoding": "utf-8"}, follow=True
    )
    assert "2 messages failed for want of this" in page.text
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


def test_the_same_questions_twice_make_one_version(operator, simulator):
    form = Form.objects.get(code="QOL02")
    for words in ("now at version 2", "is at version 2, which has these very questions"):
        file = SimpleUploadedFile("q.json", questionnaire(scale("q", 0, 1.5)))
        url = f"/admin/survey/form/{form.pk}/questions/"
        assert words in operator.post(url, {"file": file, "total_rule": "sum"}, follow=True).text
    assert form.versions.count() == 2


def test_a_page_advises_no_flag(operator):
    file = SimpleUploadedFile("forms.csv", "formCd,title,grpCd\nF1,수면,ONC".encode("cp949"))
    page = operator.post("/admin/survey/form/import/", {"file": file, "encoding": "utf-8"}).text
    assert ("choose its encoding" in page, "--encoding" in page) == (True, False)


def test_another_spelling_of_a_code_is_refused(operator, simulator):
    assert "ONC is registered already" in operator.post(ADD_GROUP, {"code": "onc"}).text
    file = SimpleUploadedFile("forms.csv", b"formCd,title,grpCd\npain01,Pain,ONC")
    page = operator.post("/admin/survey/form/import/", {"file": file, "encoding": "utf-8"})
    assert "Line 2: formCd pain01 is registered as PAIN01." in page.text


def test_another_spelling_is_taken_once_the_hospital_has_used_it(operator, simulator):
    simulator.hospital.surveys["PAIN01"] = {"grpCd": "onc", "validDays": 1}
    send()
    work_to_the_end()
    operator.post(ADD_GROUP, {"code": "onc"})
    assert Group.objects.filter(code="onc").exists()


def test_an_operator_can_remove_a_group_unless_a_survey_has_it(operator, simulator):
    Form.objects.get(code="PAIN01").groups.create(code="onc")
    send()
    work_to_the_end()
    for group in Group.objects.filter(code__iexact="onc"):
        operator.post(f"/admin/survey/group/{group.pk}/delete/", {"post": "yes"})
    assert Group.objects.get(code__iexact="onc").code == "ONC"

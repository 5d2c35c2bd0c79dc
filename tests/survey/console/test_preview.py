import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from survey.models import Draft, Form, Response
from tests.support.patient import Page, ask
from tests.support.questionnaires import answers_to, calculated, questionnaire, scale

ITEMS = [scale("a", 0, 3), scale("b", 0, 3), calculated("half", f"{answers_to('a')}.weight() / 2")]


@pytest.fixture
def address(simulator):
    return f"/admin/survey/form/{Form.objects.get(code='PAIN01').pk}"


def test_staff_try_a_version_before_it_goes_live(operator, viewer, address):
    upload = {"file": SimpleUploadedFile("q.json", questionnaire(*ITEMS)), "hold": "on"}
    page = operator.post(f"{address}/questions/", upload, follow=True)
    assert [each.level_tag for each in page.context["messages"]] == ["warning"]
    assert f'href="{address}/preview/2/"' in page.text
    assert "patients do not get yet" in viewer.get(f"{address}/preview/2/").text

    tried = Page("", viewer.post(f"{address}/preview/2/?lang=en", {"q0": "1"}))
    rows = [[cell.text for cell in row] for row in tried.root.iter("tr")]
    assert rows == [["score", "1.5"], ["urgent", "no"], ["Question half (half)", "1.5"]]
    assert (
        "Nothing is stored"
        in viewer.post(f"{address}/preview/2/?lang=en", {"autosave": 1}).json()["status"]
    )
    assert not Response.objects.exists() | Draft.objects.exists()
    assert Form.objects.get(code="PAIN01").questionnaire.version == 1


def test_a_calculated_yes_is_in_the_consoles_language(viewer, address):
    ask(scale("a", 0, 3), calculated("high", f"{answers_to('a')}.weight() > 1", "boolean"))
    preview = f"{address}/preview/2/?lang=en"
    tried = Page("", viewer.post(preview, {"q0": "1"}, headers={"Accept-Language": "ko"}))
    *_, calculated_value = tried.root.iter("td")
    assert calculated_value.text == "예"


def test_a_preview_needs_a_login(client, address):
    assert client.get(f"{address}/preview/1/").url.startswith("/admin/login/")


@pytest.mark.parametrize(
    ("console", "patient", "own", "patients"),
    [
        ("ko", "en", "버전 1 미리 보기입니다.", "Send my answers"),
        ("en", "ko", "Preview of version 1.", "답변 보내기"),
    ],
)
def test_a_preview_explains_itself_in_the_consoles_language(
    viewer, address, console, patient, own, patients
):
    preview = f"{address}/preview/1/?lang={patient}"
    page = Page("", viewer.get(preview, headers={"Accept-Language": console}))
    assert own in page.root.xpath(f"//section[@lang='{console}']")[0].text_content()
    assert patients in page.words

import pytest

from inbox.models import AuditEntry
from tests.support.correcting import correction, corrections, put_right, said, wrong_patient_form

KOREAN = {"Accept-Language": "ko"}


@pytest.fixture
def korean(operator):
    operator.defaults["HTTP_ACCEPT_LANGUAGE"] = "ko"
    return operator


def test_the_correction_form_words_the_cause_and_the_fields(korean, dead):
    page = korean.get(f"/admin/correct/{dead}/").text
    assert "설문의 작성번호입니다." in page
    assert "실패 원인: " in page
    assert "is not registered" not in page


def test_a_correction_begun_in_english_is_finished_in_korean(operator, dead):
    address = f"/admin/correct/{dead}/"
    typed = correction(operator.get(address), formCd="PAIN01")
    page = operator.post(address, typed, follow=True, headers=KOREAN)
    [new] = corrections()
    assert said(page) == f"#{dead} 메시지를 {new} 메시지로 다시 접수했습니다."
    entry = AuditEntry.objects.get(action="correct and resubmit")
    assert entry.detail == f"#{dead} as {new}; changed: formCd"


def test_a_wrong_patient_begun_in_english_is_finished_in_korean(operator, notified):
    page = operator.post(*wrong_patient_form(operator), follow=True, headers=KOREAN)
    assert said(page).startswith("입력한 환자에게 설문을 등록했습니다.")


def test_the_wrong_patient_form_words_its_faults(korean, notified):
    assert "안내를 보내려면 휴대전화 번호가 필요합니다." in put_right(korean, mblNo="").text

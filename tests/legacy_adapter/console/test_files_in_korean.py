import pytest
from django.utils import translation

from inbox.models import AuditEntry, Message
from inbox.phrases import phrase_in, worded
from legacy_adapter.repairs.files import importing
from tests.support.files import IMPORT, RECONCILE, as_csv, as_xlsx, dispatch, parts_in, upload

KOREAN = {"Accept-Language": "ko"}
TWO = as_csv(dispatch(1234), dispatch(5678))

pytestmark = pytest.mark.usefixtures("simulator")


def test_the_preview_counts_and_cautions(operator):
    content = as_csv(dispatch(1234), dispatch(5678, form="PAIN99"))
    page = operator.post(IMPORT, upload(content), headers=KOREAN).text
    assert "전체 2개 행 중 2개를 가져옵니다: SEND 2건." in page
    assert "1개 행의 서식이 등록되어 있지 않습니다: PAIN99." in page


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TWO + b"S-3,,PAIN01,,,\n", "4행: patno: 필수 항목인데 없거나 비어 있습니다."),
        (as_xlsx(["S-1", "#N/A", "PAIN01"]), "2행: patno: #N/A 같은 스프레드시트 오류가"),
        (b"a,b\n", "찾지 못했습니다: 열 제목 srvyDrawupNo, patno, formCd."),
    ],
    ids=["a row", "a cell", "the file"],
)
def test_a_fault_is_worded_throughout(operator, content, words):
    assert words in operator.post(IMPORT, upload(content), headers=KOREAN).text


def test_a_preview_may_be_confirmed_in_either_language_and_imports_once(operator):
    parts = parts_in(operator.post(IMPORT, upload(TWO)))
    assert "2개 행을 가져왔습니다." in operator.post(IMPORT, parts, headers=KOREAN).text
    assert "2 more had arrived already" in operator.post(IMPORT, parts).text
    assert Message.objects.count() == 2


def test_the_audit_log_stores_english(operator):
    operator.post(IMPORT, parts_in(operator.post(IMPORT, upload(TWO))), headers=KOREAN)
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.detail[:7]) == ("import dispatches", "2 rows:")


def test_the_script_is_given_the_outcome_so_far_and_words_for_a_lost_answer(operator, monkeypatch):
    monkeypatch.setattr(importing, "SURVEYS_PER_PART", 1)
    last = parts_in(operator.post(IMPORT, upload(TWO)))["part"][-1]
    sent = {"part": last, "imported": 1000, "skipped": 0}
    answer = operator.post(IMPORT, sent, headers=KOREAN | {"Accept": "application/json"}).json()
    assert (answer["imported"], answer["words"]) == (1001, "1,001개 행을 가져왔습니다.")
    assert "적어도 1,001개 행을 가져왔습니다." in answer["if_lost"]


def test_reconciling_words_its_findings(operator):
    page = operator.post(RECONCILE, upload(b"srvyDrawupNo\nS-9"), headers=KOREAN).text
    assert "우리 기록에 없음: 1건." in page
    assert "<td>S-9</td>" in page
    assert "<td>수신한 적 없음</td>" in page


def test_a_reconciliation_is_recorded_for_readers_of_any_language(operator):
    operator.post(RECONCILE, upload(b"srvyDrawupNo\nS-9"), headers=KOREAN)
    entry = AuditEntry.objects.get()
    assert entry.detail.startswith("The list has 1 survey. We lack: 1.")
    with translation.override("ko"):
        assert worded(phrase_in(entry, "detail")).startswith("목록의 설문은 1건입니다.")


def test_the_download_stays_english(operator):
    sent = upload(b"srvyDrawupNo\nS-9", download="1")
    assert operator.post(RECONCILE, sent, headers=KOREAN).getvalue().decode().splitlines() == [
        '\ufeff"list","srvyDrawupNo","row","what"',
        '"We lack","S-9","2","never arrived"',
    ]

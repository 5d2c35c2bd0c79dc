import tempfile
from datetime import timedelta

import pytest

from inbox.models import Message
from legacy_adapter.console import sealed_parts
from legacy_adapter.repairs.files import importing
from tests.support.driving import NAME, send, timeline, work
from tests.support.files import IMPORT, RECONCILE, as_csv, dispatch, parts_in, upload

TWO = as_csv(dispatch(1234), dispatch(5678))

pytestmark = pytest.mark.usefixtures("simulator")


@pytest.mark.parametrize("screen", [IMPORT, RECONCILE])
def test_a_viewer_may_not(viewer, screen):
    assert viewer.post(screen, upload(TWO)).status_code == 403


def test_the_preview_masks_patients_and_stores_nothing(operator):
    page = operator.post(IMPORT, upload(TWO)).text
    assert "2 patients will be messaged" in page
    assert not [each for each in (NAME, "00001234", "010-0000-1234") if each in page]
    assert not Message.objects.exists()


def test_without_a_script_it_imports_once_however_often_it_is_confirmed(operator, monkeypatch):
    monkeypatch.setattr(importing, "SURVEYS_PER_PART", 1)
    parts = parts_in(operator.post(IMPORT, upload(TWO, no_notice="on")))
    assert "2 rows were imported." in operator.post(IMPORT, parts).text
    assert "2 more had arrived already" in operator.post(IMPORT, parts).text
    assert [each.reading["sendYn"] for each in Message.objects.all()] == ["N", "N"]


def test_an_old_preview_imports_nothing(operator, monkeypatch):
    parts = parts_in(operator.post(IMPORT, upload(TWO)))
    monkeypatch.setattr(sealed_parts, "LIFE", timedelta(seconds=-1))
    assert "The preview is over an hour old" in operator.post(IMPORT, parts).text
    assert not Message.objects.exists()


def test_errors_are_listed_by_row_with_nothing_to_confirm(operator):
    response = operator.post(IMPORT, upload(TWO + b"S-3,,PAIN01,,,\n"))
    assert "Row 4: patno is required" in response.text
    assert parts_in(response) == {"part": []}


def test_a_large_upload_stays_off_the_disk(operator, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert "over 5 MiB" in operator.post(IMPORT, upload(b"x" * (5 * 2**20 + 1))).text


def test_reconciling_links_to_what_we_have_and_keeps_text_as_text(operator):
    send()
    work()
    page = operator.post(RECONCILE, upload(b"srvyDrawupNo\n<b>2</b>")).text
    assert f'<a href="{timeline()}">S-1</a>' in page
    assert "<td>&lt;b&gt;2&lt;/b&gt;</td>" in page


def test_reconciling_links_what_we_lack_only_if_a_message_came(operator):
    send()
    page = operator.post(RECONCILE, upload(b"srvyDrawupNo\nS-1\nS-2")).text
    assert f'<a href="{timeline()}">S-1</a>' in page
    assert timeline("S-2") not in page


def test_the_download_holds_no_formula(operator):
    file = operator.post(RECONCILE, upload(b"srvyDrawupNo\n=1+1", download="1")).getvalue().decode()
    assert file.splitlines()[1] == '"We lack","\'=1+1","2","never arrived"'

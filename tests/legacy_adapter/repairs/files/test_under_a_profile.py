"""A file's columns mean what the hospital's own route means by them."""

from datetime import datetime

import pytest

from survey.models import Assignment
from tests.legacy_adapter.profile.samples import route
from tests.support.driving import work

JSON = 'format = "json"'


@pytest.mark.parametrize("cells", ["2090-06-01,", ",2090-06-01", "2090-06-01,2091-01-01"])
def test_the_first_of_several_columns_that_is_filled_counts(import_file, use_profile, cells):
    use_profile(route(JSON, mblNo='"tel"', sendDtm='{ first_of = ["startAt", "bookedAt"] }'))
    import_file(f"no,pt,tel,startAt,bookedAt\nS-1,00012345,010-0000-1234,{cells}\n")
    work()
    due_at = Assignment.objects.get().schedule.due_at
    assert due_at == datetime.fromisoformat("2090-06-01T00:00+09:00")


def test_a_cancel_needs_no_word_on_its_notice(import_file, use_profile):
    use_profile(route(JSON, sendYn='"sms"', msgType='"kind"'))
    said = import_file("no,pt,sms,kind\nS-1,00012345,Y,SEND\nS-1,00012345,,CANCEL\n")
    assert "2 rows were imported" in said


def test_of_two_korean_headings_for_a_form_its_code_counts(import_file):
    import_file("작성번호,등록번호,서식,서식코드\nS-1,00012345,통증,PAIN01\n")
    work()
    assert Assignment.objects.get().form.code == "PAIN01"

import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from inbox import retention
from inbox.models import AuditEntry
from survey.models import Task
from tests.support.correcting import RIGHT, put_right
from tests.support.driving import NAME, PATIENT, PHONE, age, send, work, work_to_the_end
from tests.support.files import HEADINGS, as_csv, as_xlsx, dispatch

OURS = dict(zip(HEADINGS, ["S-1", PATIENT, "PAIN01", NAME, PHONE, "SEND"], strict=True))


@pytest.fixture
def reconcile(simulator, saved):
    """With S-1 registered. Gives the exit code and all that was said."""
    send()
    work()

    def run(content, *options):
        output = io.StringIO()
        try:
            call_command("reconcile", str(saved(content)), *options, stdout=output)
        except CommandError as error:
            return error.returncode, f"{output.getvalue()}{error}"
        return 0, output.getvalue()

    return run


def listing(**changes):
    return as_csv((OURS | changes).values(), headings=OURS | changes)


@pytest.mark.parametrize(
    "content",
    [
        listing(),
        listing(mblNo="+82 10 0000 1234", patNm="홍 길동", state="open"),
        b"srvyDrawupNo\nS-1\n",
        as_xlsx(["S-1", "", "", "", "", "CANCEL"], list(OURS.values())),
    ],
    ids=["same", "other spellings", "numbers alone", "the last row counts"],
)
def test_a_list_that_agrees_exits_0(reconcile, content):
    assert reconcile(content)[0] == 0


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"patno": "00099999"}, "patno"),
        ({"patno": "12345"}, "patno (only in its leading zeros)"),
        ({"formCd": "QOL02"}, "formCd (ours is PAIN01)"),
        ({"msgType": "cancel"}, "msgType (theirs is CANCEL, ours is OPEN)"),
        ({"state": "ANSWERED"}, "state (theirs is ANSWERED, ours is OPEN)"),
        ({"mblNo": "010-0000-5555", "patNm": "김철수"}, "mblNo; patNm"),
    ],
)
def test_a_difference_names_its_field_and_no_value_of_the_patient(reconcile, change, named):
    code, output = reconcile(listing(**change))
    assert code == 1
    assert f"Different:\n  S-1 (row 2): {named}\n" in output


def test_a_curled_apostrophe_is_no_difference(reconcile):
    send(patNm="O'Neil")
    work()
    assert reconcile(listing(patNm="O\u2019Neil"))[0] == 0


def test_what_we_lack_says_why(reconcile):
    dead = send(srvyDrawupNo="S-2", formCd="PAIN99")
    work_to_the_end()
    waiting = send(srvyDrawupNo="S-3")
    _, output = reconcile(b"srvyDrawupNo\nS-1\nS-2\nS-3\nS-4")
    assert (
        f"We lack:\n  S-2 (row 3): DEAD (#{dead})\n  S-3 (row 4): still open (#{waiting})\n"
        "  S-4 (row 5): never arrived\nThe list has 4"
    ) in output


def test_what_only_we_have_includes_what_is_not_registered_yet(reconcile):
    send(srvyDrawupNo="S-2")
    _, output = reconcile(b"srvyDrawupNo\n")
    assert "Only we have:\n  S-1: registered, and OPEN\n  S-2: not registered: still open" in output


@pytest.mark.parametrize(
    ("flag", "days", "code"),
    [("--since", 2, 0), ("--until", -2, 0), ("--since", -1, 1), ("--until", 0, 1)],
)
def test_days_bound_what_only_we_have(reconcile, flag, days, code):
    day = timezone.localdate() + timedelta(days)
    assert reconcile(b"srvyDrawupNo\n", flag, str(day))[0] == code


def test_a_day_is_read_as_any_date_and_never_guessed(reconcile):
    assert reconcile(b"srvyDrawupNo\n", "--since", "2090년 3월 1일")[0] == 0
    assert "its day or its month first" in reconcile(b"srvyDrawupNo\n", "--since", "03/01/2090")[1]


def test_a_survey_that_was_put_right_counts_as_the_right_patients_alone(reconcile, operator):
    put_right(operator)
    assert reconcile(listing(**RIGHT))[0] == 0


def test_what_retention_wiped_is_no_difference(reconcile):
    age(Task.objects.all(), "expires_at", days=400)
    retention.purge()
    assert reconcile(listing())[0] == 0


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"patno\n1", "No line has the heading srvyDrawupNo"),
        (b"srvyDrawupNo\n1.2E+11", "Row 2: srvyDrawupNo has lost digits"),
        (listing(state="?"), "Row 2: state must be one of"),
    ],
)
def test_an_unreadable_list_exits_2(reconcile, content, named):
    code, output = reconcile(content)
    assert code == 2
    assert named in output


def test_it_makes_no_query_for_each_row(reconcile, import_file, django_assert_max_num_queries):
    content = as_csv(*map(dispatch, range(2, 32)))
    import_file(content)
    work("registration")
    with django_assert_max_num_queries(10):
        assert "We lack: 0. Only we have: 1. Different: 0." in reconcile(content)[1]


def test_it_is_audited_in_counts(reconcile):
    reconcile(listing())
    assert AuditEntry.objects.get(action="reconcile").detail.startswith("The list has 1 survey.")

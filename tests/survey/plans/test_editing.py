"""Changing a plan says whom it affects, and resends nothing."""

import pytest
from django.core.management import CommandError

from inbox.models import AuditEntry
from inbox.text.cells import UnreadableFile
from survey.catalogue.forms_csv import import_forms
from survey.models import Plan, Review, TimePoint
from survey.plans import files, rows
from tests.support.driving import command, notify
from tests.support.files import as_xlsx, upload
from tests.support.lives import tell
from tests.support.plans import (
    HEADINGS,
    KNEE,
    WEEKLY,
    ask_about_pain,
    content_of,
    enrol,
    let_pass,
    make_plan,
    notified,
    run_chores,
    states,
    table,
    words_in,
)

ADD = "/admin/survey/plan/add/"
BEFORE, SIX_WEEKS, TWELVE_WEEKS = KNEE


@pytest.fixture(autouse=True)
def _no_interval(simulator, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=0)
    ask_about_pain()


@pytest.fixture
def in_week_six(simulator):
    make_plan(*KNEE)
    enrol(-43)
    assert notified(simulator) == ["6w"]


def change(*new_rows):
    report = make_plan(*new_rows)
    run_chores()
    return report


def cells_in(data):
    [proposal], _ = files.read(data)
    return [rows.cells_of(point) for point in proposal.points]


@pytest.mark.usefixtures("in_week_six")
class TestAChange:
    def test_adds_moves_and_removes_what_is_to_come(self, simulator):
        report = change(BEFORE, SIX_WEEKS, "12w,PAIN01,10w,7", "1y,PAIN01,52w,7")
        assert "1 patient is affected. Surveys added: 1y (1). Surveys changed: 12w (1)." in report
        let_pass(27)
        assert notified(simulator) == ["6w", "12w"]
        assert "called off: 1y (1)" in change(*KNEE)
        assert states()["1y"] == "CANCELLED"

    def test_leaves_what_is_open_as_it_is(self, simulator):
        assert "No patient is affected" in change(BEFORE, "6w,PAIN01,8w,7", TWELVE_WEEKS)
        let_pass(14)
        assert notified(simulator) == ["6w"]

    def test_of_a_name_asks_nothing_again(self, simulator):
        change(BEFORE, "six weeks,PAIN01,6w,7", TWELVE_WEEKS)
        assert (notified(simulator), "six weeks" in states()) == (["6w"], False)

    def test_adds_no_miss_to_the_past(self):
        misses = Review.objects.count()
        assert "No patient is affected" in change(*KNEE, "2w,PAIN01,2w,7")
        assert ("2w" in states(), Review.objects.count()) == (False, misses)

    def test_into_the_past_calls_the_time_point_off(self):
        assert "called off: 12w (1)" in change(BEFORE, SIX_WEEKS, "12w,PAIN01,2w,7")
        assert states()["12w"] == "CANCELLED"

    def test_passes_over_a_patient_who_died_after_the_last_window(self):
        let_pass(100)
        tell("DECEASED")
        run_chores()
        assert "No patient is affected" in change(*KNEE, "1y,PAIN01,1y")

    def test_holds_a_notice_until_its_survey_has_followed(self, simulator):
        let_pass(40.99)
        make_plan(BEFORE, SIX_WEEKS)
        let_pass(0.02, with_chores=False)
        notify()
        run_chores()
        assert (notified(simulator), states()["12w"]) == (["6w"], "CANCELLED")

    def test_is_not_undone_by_a_resend(self, simulator):
        change(BEFORE, "6w,PAIN01,8w,7")
        enrol(eventDtm="")
        assert states() == {"before": "MISSED", "6w": "OPEN", "12w": "CANCELLED"}
        assert notified(simulator) == ["6w", "6w"]

    def test_that_changes_nothing_says_so(self):
        assert change(*reversed(KNEE)) == "Plan KNEE is unchanged."

    def test_is_foretold_by_a_dry_run(self, tmp_path):
        (tmp_path / "plans.csv").write_bytes(table(BEFORE, SIX_WEEKS))
        said = command("import_plans", tmp_path / "plans.csv", "--dry-run")
        assert "1 patient is affected" in said
        assert "S-1" in said
        assert TimePoint.objects.count() == 3

    def test_is_saved_on_the_screen_only_once_its_effect_was_shown(self, operator):
        address = f"/admin/survey/plan/{Plan.objects.get().pk}/change/"
        fields = operator.get(address).context["form"].initial | {"after-2": "10w", "save": 1}
        asked = operator.post(address, fields)
        assert "1 patient is affected" in asked.text
        assert TimePoint.objects.last().after == "12w"
        operator.post(address, fields | {"seen": asked.context["seen"]})
        assert TimePoint.objects.last().after == "10w"
        assert "1 patient is affected" in AuditEntry.objects.latest("pk").detail


def test_fewer_repeats_go_on_from_where_the_patient_is(simulator):
    make_plan(*WEEKLY)
    enrol(-21)
    change("week,PAIN01,0d,,2w,52w")
    for _ in range(3):
        let_pass(7)
    assert notified(simulator) == ["week@3w", "week@4w", "week@6w"]


def test_the_screen_previews_a_calendar_and_saves_nothing_until_asked(operator):
    fields = {"code": "KNEE", "title": "Knee", "example": "2027-01-31"}
    fields |= {"timepoint-1": "1m", "formCd-1": "PAIN01", "after-1": "1 month", "validDays-1": "7"}
    page = content_of(operator.post(ADD, fields | {"preview": 1}))
    assert "2027-02-28 (Sun) 09:002027-03-07" in words_in(page.get_element_by_id("calendar"))
    assert not Plan.objects.exists()
    operator.post(ADD, fields | {"save": 1})
    assert TimePoint.objects.get().after == "1m"


def test_the_screen_names_a_fault_beside_its_row(operator):
    fields = {
        "code": "KNEE",
        "title": "Knee",
        "timepoint-1": "a",
        "formCd-1": "PAIN01",
        "after-1": "6",
    }
    assert list(operator.post(ADD, fields | {"save": 1}).context["form"].errors) == ["after-1"]


def test_an_uploaded_file_is_saved_only_once_it_is_confirmed(operator):
    checked = operator.post("/admin/survey/plan/import/", upload(table(*KNEE)))
    assert ("Plan KNEE is new" in checked.text, Plan.objects.exists()) == (True, False)
    operator.post("/admin/survey/plan/import/", checked.context["carried"])
    assert TimePoint.objects.count() == 3


def test_only_an_operator_changes_a_plan(clinician):
    make_plan(*KNEE)
    change_page = f"/admin/survey/plan/{Plan.objects.get().pk}/change/"
    for address in (ADD, change_page, "/admin/survey/plan/import/"):
        assert clinician.post(address, {"save": 1}).status_code == 403


@pytest.mark.parametrize(
    "data",
    [
        b"Plans\n\nPLAN_CD;Time point;FORMCD;After;Valid days\nKNEE; 6w ;PAIN01;6 Weeks;7,0\n\n",
        "계획코드,시점,서식코드,기준일부터,유효일수\nKNEE,6w,PAIN01,6주,1주\n".encode(),
        as_xlsx(["KNEE", "6w", "PAIN01", "'6w", 7], headings=HEADINGS.split(",")),
    ],
    ids=["untidy", "Korean", "xlsx"],
)
def test_a_file_as_people_save_it_gives_the_same_plan(data):
    assert cells_in(data) == cells_in(table(SIX_WEEKS))


@pytest.mark.parametrize(
    ("bad_row", "cause"),
    [
        (",PAIN01,0d", "timepoint is empty"),
        ("6W,PAIN01,0d", "timepoint stands twice"),
        ("a@b,PAIN01,0d", "timepoint must be plain text"),
        ("a,pain01,0d", "formCd pain01 is registered as PAIN01"),
        ("a,OTHER,0d", "formCd OTHER is not registered"),
        ("a,PAIN01,", "after is empty"),
        ("a,PAIN01,6", "after must be a whole number and a unit"),
        ("a,PAIN01,0d,0", "validDays must be a number of days"),
        ("a,PAIN01,0d,1m", "validDays must be a number of days"),
        ("a,PAIN01,0d,,1w", "until is empty"),
        ("a,PAIN01,0d,,,1y", "every is empty"),
        ("a,PAIN01,0d,,0d,1y", "every must be at least a day"),
        ("a,PAIN01,3m,,1w,6w", "until is before the first time"),
        ("a,PAIN01,0d,,1d,20y", "until makes over 4,000 surveys"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_imported(bad_row, cause, tmp_path):
    (tmp_path / "plans.csv").write_bytes(table(SIX_WEEKS, bad_row))
    with pytest.raises(CommandError, match=f"Line 3: {cause}"):
        command("import_plans", tmp_path / "plans.csv")
    assert not Plan.objects.exists()


@pytest.mark.parametrize("slip", ["knee", "KNEE."])
def test_a_slip_in_the_code_does_not_split_a_plan(slip):
    with pytest.raises(UnreadableFile, match="Line 3: planCd is KNEE further up"):
        files.read(table(SIX_WEEKS) + f"{slip},{TWELVE_WEEKS}".encode())


def test_a_plan_and_a_form_never_share_a_code():
    with pytest.raises(UnreadableFile, match="is a form's code"):
        make_plan(*KNEE, code="PAIN01")
    make_plan(*KNEE)
    with pytest.raises(UnreadableFile, match="is a plan's code"):
        import_forms(b"formCd,title,grpCd\nKNEE,Knee,ONC\n")

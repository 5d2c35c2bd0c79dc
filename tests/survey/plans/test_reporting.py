"""Plans in exports, in uptake, and in the hospital's lists."""

import pandas
import pytest

from survey.reporting.uptake import counting
from tests.support.driving import command, notify
from tests.support.files import as_csv
from tests.support.plans import (
    KNEE,
    answer,
    ask_about_pain,
    content_of,
    enrol,
    in_days,
    let_pass,
    make_plan,
    notified,
    words_in,
)

LIST = ["srvyDrawupNo", "patno", "formCd", "mblNo", "eventDtm"]


@pytest.fixture(autouse=True)
def _plan(simulator):
    ask_about_pain()
    make_plan(*KNEE)


@pytest.fixture
def two_patients(simulator):
    """The first has answered twice. The second came late, and has answered nothing."""
    enrol()
    answer(simulator, 7)
    let_pass(43)
    answer(simulator, 4, "Better")
    enrol(-43, srvyDrawupNo="S-2", patno="00067890", mblNo="010-0000-5678")


@pytest.fixture
def export(tmp_path):
    def run(code, ending="csv"):
        file = tmp_path / f"out.{ending}"
        command("export_responses", code, file, "--reason", "A study")
        return (pandas.read_csv if ending == "csv" else pandas.read_excel)(file)

    return run


def test_a_forms_export_has_the_time_point_the_event_and_the_due_date(two_patients, export):
    table = export("PAIN01")
    assert list(table.timepoint) == ["before", "6w", "12w"] * 2
    assert list(table.status) == ["ANSWERED", "ANSWERED", "OPEN", "MISSED", "OPEN", "OPEN"]
    offsets = pandas.to_datetime(table.due_at) - pandas.to_datetime(table.event_at)
    assert list(offsets.dt.days) == [-2, 42, 84] * 2
    assert table.survey.is_unique


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_plans_export_has_a_row_for_each_patient(two_patients, export, ending):
    table = export("KNEE", ending)
    assert table.pseudonym.nunique() == len(table) == 2
    assert list(table.loc[0, ["before.pain", "6w.pain", "6w.words"]]) == [7, 4, "Better"]
    assert list(table["before.status"]) == ["ANSWERED", "MISSED"]
    statuses = [name for name in table.columns if name.endswith(".status")]
    assert statuses == ["before.status", "6w.status", "12w.status"]


def test_a_plans_codebook_explains_every_column(two_patients, export, tmp_path):
    table = export("KNEE")
    assert set(pandas.read_csv(tmp_path / "out.codebook.csv").column) == set(table.columns)


def test_uptake_is_shown_by_time_point(two_patients, operator):
    counting.catch_up()
    [section] = content_of(operator.get("/admin/uptake/")).xpath(
        "//*[contains(@aria-label, 'KNEE')]"
    )
    found = [[words_in(cell) for cell in row][:6] for row in section.xpath(".//tr[td]")]
    assert found == [
        ["before", "2", "1", "1 100%", "0 0%", "1 100%"],
        ["6w", "2", "2", "2 100%", "0 0%", "1 50%"],
        ["12w", "2", "0", "0", "0", "0"],
    ]


def test_a_list_of_dispatches_starts_plans_and_agrees_with_them_afterwards(simulator, tmp_path):
    file = tmp_path / "list.csv"
    file.write_bytes(
        as_csv(["S-1", "00012345", "KNEE", "010-0000-1234", in_days(-43)], headings=LIST)
    )
    assert "1 patient will be messaged" in command("import_dispatches", file)
    notify()
    assert notified(simulator) == ["6w"]
    assert "Different: 0" in command("reconcile", file)
    assert "differs" not in command("import_dispatches", file)

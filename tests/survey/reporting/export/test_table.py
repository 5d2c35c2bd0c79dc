"""The table, as pandas and a spreadsheet read it."""

import io
import stat
from datetime import timedelta

import openpyxl
import pandas
import pytest
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError
from django.db import OperationalError
from django.utils import timezone

from inbox.models import AuditEntry
from inbox.text import writing
from survey import responses
from survey.models import Assignment, Form, Response, Task
from survey.reporting.export import records
from tests.support.driving import NAME, PATIENT, age, command, notify, round_trips, send, work
from tests.support.patient import ANSWERS, CONSENT, Page, ask, decline
from tests.support.questionnaires import answers_to, calculated, item, limits, scale, unit

READERS = {"csv": pandas.read_csv, "xlsx": pandas.read_excel}

only_as_csv = pytest.mark.parametrize("ending", ["csv"])  # the format is not the point


@pytest.fixture(params=READERS)
def ending(request):
    return request.param


@pytest.fixture
def export(tmp_path, ending):
    def run(*flags, **reading):
        file = tmp_path / f"out.{ending}"
        command("export_responses", "PAIN01", file, "--reason", "A study", *flags)
        return READERS[ending](file, **reading)

    return run


@pytest.fixture
def codebook(tmp_path, ending):
    if ending == "csv":
        return lambda: pandas.read_csv(tmp_path / "out.codebook.csv")
    return lambda: pandas.read_excel(tmp_path / "out.xlsx", "codebook")


def link_of(simulator, number, **fields):
    send(srvyDrawupNo=number, srvyNo="SV1", **fields)
    notify()
    return simulator.alimtalk.messages[-1]["url"]


def test_a_row_for_each_survey_answered_or_not(link, simulator, export):
    Page(link).send(**ANSWERS | {"q2": ["1", "2"], "q5": '어지러움, "often"\r\nat night'})
    link_of(simulator, "S-2")
    send(srvyDrawupNo="S-3", patno="other", sendYn="N")
    send(srvyDrawupNo="S-4", formCd="QOL02")
    work()
    table = export(parse_dates=["registered_at", "notified_at", "answered_at"])
    answered = table.iloc[0]
    assert list(table.status) == ["ANSWERED", "OPEN", "OPEN"]
    assert list(table.notified_at.isna()) == [False, False, True]
    assert list(answered[["group", "version", "entered_by", "consents_given", "score"]]) == [
        "ONC",
        1,
        "patient",
        "CARE",
        3,
    ]
    assert list(answered["had-pain":]) == [True, "Chest|Back", 1, 2, '어지러움, "often"\nat night']
    assert table.iloc[1]["answered_at":].isna().all()
    now = timezone.localtime().replace(tzinfo=None)
    assert now - timedelta(hours=1) < answered.registered_at <= answered.answered_at <= now
    assert (table.pseudonym.nunique(), table.survey.nunique()) == (2, 3)
    assert not [each for each in (NAME, PATIENT, "S-1", "1000001234") if each in table.to_csv()]


@only_as_csv
def test_the_pseudonym_outlasts_retention(link, export, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    Page(link).send(**ANSWERS)
    before = export()
    age(Task.objects.all(), "closed_at", days=400)
    age(Response.objects.all(), "submitted_at", days=400)
    command("inbox_purge")
    after = export()
    assert (after.pseudonym[0], after.status[0]) == (before.pseudonym[0], "WIPED")
    assert after.sleep.isna().all()


@only_as_csv
def test_each_way_of_not_answering_has_its_status(link, simulator, export):
    Page(link).send(**ANSWERS)
    responses.void(Assignment.objects.get())
    age(Task.objects.all(), "expires_at", days=15)
    decline(link_of(simulator, "S-2"), "decline_survey")
    for number, kind in (("S-3", "CANCEL"), ("S-4", "SUBMIT"), ("S-5", "SEND")):
        send(srvyDrawupNo=number)
        send(srvyDrawupNo=number, msgType=kind)
        work()
    Task.objects.filter(pk=Assignment.objects.last().pk).update(status="WITHDRAWN")
    decline(link_of(simulator, "S-6"), "decline_all")
    send(srvyDrawupNo="S-7")
    work()
    table = export()
    assert " ".join(table.status) == "EXPIRED DECLINED CANCELLED SUBMITTED OPEN DECLINED"
    assert table.sleep.isna().all()


def test_every_kind_of_question_has_its_column_and_its_lines_in_the_codebook(
    link, export, codebook
):
    units = [unit(code, name="questionnaire-unitOption") for code in ("kg", "[lb_av]")]
    ask(
        scale("mood", 0, 2.5),
        item("change", "decimal", extension=limits(minValue=-10)),
        scale("cause", None, type="open-choice"),
        item("weight", "quantity", extension=units),
        item("day", "date"),
        item("status", "string"),
        calculated("double", f"{answers_to('change')}.value * 2"),
    )
    given = {"q0": "1", "q1": "-1.5", "q2-beside": "c0", "q3": "70", "q3-beside": "0"}
    Page(link).send(**CONSENT, **given, q4="2027-01-05", q5="Retired")
    row = export().iloc[0]
    assert row["mood":"double"].fillna("").to_dict() == {
        "mood": "c1",
        "change": -1.5,
        "cause": "",
        "cause.other": "c0",
        "weight": 70,
        "weight.unit": "kg",
        "day": "2027-01-05",
        "status": "Retired",
        "double": -3,
    }
    assert (row.status_, row.version) == ("ANSWERED", 2)
    book = codebook()
    assert set(book.column) == set(row.index) > {"sleep"}  # of version 1
    mood = book[book.column == "mood"][["version", "meaning", "code", "label", "weight"]]
    assert book[book.column == "change"].meaning.item() == "Question change (lowest: -10)"
    assert mood.values.tolist()[1] == [2, "Question mood", "c1", "Option 1", 2.5]


def test_odd_codes_need_no_cleaning_and_are_told_apart(link, export, codebook):
    def choice(link_id, *codings, **rest):
        options = [{"valueCoding": {"system": system, "code": code}} for system, code in codings]
        return item(link_id, "choice", answerOption=options, **rest)

    ask(
        choice("stick", ("urn:a", "-"), ("urn:a", "++")),
        choice("both", ("urn:a", "-1"), ("urn:a", "2"), repeats=True),
        choice("twins", ("urn:a", "1"), ("urn:b", "1")),
    )
    Page(link).send(**CONSENT, q0="1", q1=["0", "1"], q2="1")
    assert list(export().iloc[0]["stick":"twins"]) == ["++", "-1|2", "urn:b#1"]
    assert {"++", "-1", "urn:a#1", "urn:b#1"} < set(codebook().code)


def test_too_much_for_a_workbook_is_refused_at_once(link, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MOST_XLSX_CELLS", 10)
    with pytest.raises(CommandError, match="more than a workbook holds"):
        command("export_responses", "PAIN01", tmp_path / "a.xlsx", "--reason", "A study")
    assert not AuditEntry.objects.exists()


def test_a_patients_words_stay_text_in_a_spreadsheet(link, tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "00012345", "1E5", "<b>&_x000D_"]
    ask(*(item(f"text{n}", "text") for n in range(len(texts))))
    Page(link).send(**CONSENT, **{f"q{n}": text for n, text in enumerate(texts)})
    for name in ("out.csv", "out.XLSX"):
        command("export_responses", "PAIN01", tmp_path / name, "--reason", "A study")
    sheet = openpyxl.load_workbook(io.BytesIO((tmp_path / "out.XLSX").read_bytes())).active
    in_xlsx = {heading.value: cell for heading, cell in zip(sheet[1], sheet[2], strict=True)}
    in_csv = pandas.read_csv(tmp_path / "out.csv", dtype=str).iloc[0]
    for n, text in enumerate(texts):
        cell = in_xlsx[f"text{n}"]
        assert (cell.data_type, cell.number_format) == ("s", "@")
        assert openpyxl.utils.escape.unescape(cell.value) == text
        assert in_csv[f"text{n}"] == ("'" if text[0] in "=@-" else "") + text


def test_identifiers_come_only_on_request_and_the_log_says_which(link, export):
    assert "patient_number" not in export()
    named = export("--identifiers", dtype=str).iloc[0]
    assert list(named[:4]) == ["S-1", PATIENT, NAME, "010-0000-1234"]
    log = AuditEntry.objects.order_by("id").values_list("action", "detail", "note")
    assert list(log) == [
        (action, "1 survey of form PAIN01", "A study")
        for action in ("export responses", "export identifiers")
    ]


def test_days_narrow_it_and_an_empty_one_still_has_its_headings(link, export):
    today = timezone.localdate(Assignment.objects.get().registered_at)
    assert len(export("--since", today, "--until", today)) == 1
    empty = export("--since", today + timedelta(days=1))
    assert (len(empty), empty.columns[-1]) == (0, "remarks")


def test_it_reads_in_batches_that_cost_the_same_whatever_they_hold(link, export, monkeypatch):
    one = round_trips(export)
    for n in range(2, 8):
        send(srvyDrawupNo=f"S-{n}")
    work()
    assert round_trips(export) <= one
    monkeypatch.setattr(records, "BATCH", 3)
    assert export().survey.nunique() == 7


@pytest.mark.parametrize(
    ("code", "name", "reason", "why"),
    [
        ("pain01", "a.csv", "A study", "not registered"),
        ("PAIN01", "a.xls", "A study", "must end in"),
        ("PAIN01", "a.csv", " ", "Give a reason"),
        ("PAIN01", "none/a.csv", "A study", "cannot be written"),
    ],
)
def test_the_command_refuses_plainly(link, tmp_path, code, name, reason, why):
    with pytest.raises(CommandError, match=why):
        command("export_responses", code, tmp_path / name, "--reason", reason)
    assert (list(tmp_path.iterdir()), AuditEntry.objects.count()) == ([], 0)


@pytest.fixture
def break_off(monkeypatch):
    def away(surveys):
        raise OperationalError

    return lambda: monkeypatch.setattr(records, "_read_batch", away)


def test_the_file_is_private_and_one_that_broke_off_replaces_none(
    link, export, tmp_path, ending, break_off
):
    export()
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert {stat.S_IMODE(file.stat().st_mode) for file in before} == {0o600}
    break_off()
    with pytest.raises(OperationalError):
        export()
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def on_the_screen(client, **choices):
    usual = {"form": Form.objects.get(code="PAIN01").pk, "ending": "csv", "reason": "A study"}
    return client.post("/admin/export/", usual | choices)


def test_the_screen_streams_the_same_table(link, operator, export, ending):
    Page(link).send(**ANSWERS)
    download = on_the_screen(operator, ending=ending)
    assert (download.streaming, AuditEntry.objects.get().actor) == (True, "operator")
    assert READERS[ending](io.BytesIO(download.getvalue())).equals(export())


def test_the_screen_asks_for_a_reason_but_not_for_the_codebook(link, operator):
    assert "is required" in on_the_screen(operator, reason="").text
    assert b"I could not walk" in on_the_screen(operator, reason="", codebook=1).getvalue()
    assert not AuditEntry.objects.exists()


def test_identifiers_need_a_permission_that_no_role_has(link, operator, viewer):
    assert on_the_screen(viewer).status_code == 403
    assert on_the_screen(operator, identifiers="on").status_code == 403
    permission = Permission.objects.get(codename="export_identifiers")
    User.objects.get(username="operator").user_permissions.add(permission)
    assert NAME not in on_the_screen(operator).getvalue().decode()
    assert NAME in on_the_screen(operator, identifiers="on").getvalue().decode()


def test_a_download_that_broke_off_does_not_look_whole(link, operator, break_off):
    break_off()
    assert on_the_screen(operator).getvalue().endswith(b'Please export again."\r\n')

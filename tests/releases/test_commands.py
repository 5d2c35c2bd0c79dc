"""The command lines that the manual of 1.7.0 showed, with each of their flags."""

import csv
import json
import shlex
from datetime import timedelta

import pytest
from django.core.management import CommandError, get_commands, load_command_class
from django.utils import timezone

from inbox.models import Message
from survey.models import Assignment, Form, Schedule
from tests.support.correcting import link_of
from tests.support.driving import age, command, notify, row, send, work
from tests.support.patient import ANSWERS, Page
from tests.support.questionnaires import item, questionnaire, scale

FORMS = "formCd,title,grpCd\nPHQ9,기분 설문,ONC\nPHQ9,기분 설문,ENT\n"
DISPATCHES = """srvyDrawupNo,patno,formCd,patNm,mblNo,sendDtm
S-1,00012345,PAIN01,홍길동,010-0000-1234,{day} 09:30
"""


@pytest.fixture(autouse=True)
def _in_a_folder(simulator, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def run(line):
    return command(*shlex.split(line))


def exit_code_of(line):
    try:
        run(line)
    except CommandError as error:
        return error.returncode
    return 0


@pytest.mark.parametrize(
    "line",
    [
        *("up", "up --demo", "migrate", "web", "mllp", "worker", "worker --queue results", "beat"),
        *("createsuperuser", "install_servers", "reencrypt", "erase_patient"),
        *("backup inbox.dump", "restore inbox.dump", "restore inbox.dump --secrets secrets.env"),
        *("after_restore", "after_restore --point-in-time"),
        *("axes_reset_username nurse", "reset_second_factor nurse"),
    ],
)
def test_a_command_that_needs_an_install_or_a_person_still_takes_its_arguments(line):
    """What these do is tested with the code that does it."""
    name, *arguments = line.split()
    parser = load_command_class(get_commands()[name], name).create_parser("survey-inbox", name)
    _, unknown = parser.parse_known_args(arguments)
    assert unknown == []


@pytest.mark.parametrize(
    ("flags", "score"), [("--total total", 3), ("--sum", 3), ("--no-total", None)]
)
def test_a_form_is_imported_and_given_its_questions(simulator, tmp_path, flags, score):
    (tmp_path / "forms.csv").write_text(FORMS, "cp949")
    run("import_forms forms.csv --encoding cp949")
    assert Form.objects.get(code="PHQ9").groups.count() == 2

    total = [item("total", "integer")] if "total " in flags else []
    (tmp_path / "phq9.json").write_bytes(questionnaire(scale("q9", 0, 3), *total))
    (tmp_path / "sets.json").write_text('{"resourceType": "ValueSet", "url": "urn:unused"}')
    run(f"import_questionnaire PHQ9 phq9.json {flags} --urgent q9=c1 --value-sets sets.json")
    send(formCd="PHQ9")
    notify()
    Page(link_of(simulator.alimtalk.messages[0])).send(q0="1")
    work()
    result = simulator.hospital.results[-1]
    assert (result["urgent"], result.get("score")) == (True, score)


def test_a_version_is_held(tmp_path):
    (tmp_path / "phq9.json").write_bytes(questionnaire(scale("q9", 0, 3)))
    run("import_questionnaire PAIN01 phq9.json --sum --urgent 'score>=3' --hold")
    assert Form.objects.get(code="PAIN01").questionnaire.version == 1


def test_answers_are_exported_with_a_codebook(link, tmp_path):
    Page(link).send(**ANSWERS)
    days = "--since 2020-01-01 --until 2090-12-31"
    run(f"export_responses PAIN01 pain.csv --reason 'Yearly audit' --identifiers {days}")
    run("export_responses PAIN01 pain.xlsx --reason 'Yearly audit'")
    [answers] = csv.DictReader((tmp_path / "pain.csv").read_text("utf-8-sig").splitlines())
    assert (answers["patient_number"], answers["score"]) == ("00012345", "3")
    assert all(answers[name] for name in ("registered_at", "notified_at", "answered_at"))
    assert all((tmp_path / name).exists() for name in ("pain.codebook.csv", "pain.xlsx"))


def test_a_list_is_imported_and_reconciled(tmp_path):
    tomorrow = timezone.localdate() + timedelta(days=1)
    (tmp_path / "list.csv").write_text(DISPATCHES.format(day=tomorrow), "cp949")
    reconcile = "reconcile list.csv --since 2020-01-01 --until 2090-12-31 --encoding cp949"
    run("import_dispatches list.csv --dry-run --encoding cp949")
    assert exit_code_of(reconcile) == 1
    run("import_dispatches list.csv --no-notice --encoding cp949")
    work()
    assert (exit_code_of(reconcile), Schedule.objects.get().due_at) == (0, None)
    assert exit_code_of("reconcile absent.csv") == 2


def test_the_hospital_is_tried(hospital):
    assert "/api/legacy/survey-send-info" in run("check_profile")
    run("check_hospital SV1 --result --field reason=Ignore")
    [result] = hospital.results
    assert (result["srvyDrawupNo"], result["reason"]) == ("TRIAL", "Ignore")


def test_an_open_row_is_counted_given_up_on_and_requeued():
    message = send()
    assert json.loads(run("inbox_status --json"))["inbox"]["RECEIVED"] == 1
    assert exit_code_of("inbox_status --check-drained") == 1
    for line, status in [
        (f"inbox_give_up {message} --reason Stuck --dry-run", "RECEIVED"),
        (f"inbox_give_up {message} --reason Stuck", "DEAD"),
        ("inbox_requeue --all-dead --box inbox --dry-run", "DEAD"),
        (f"inbox_requeue {message} --include-superseded --per-minute 60", "RECEIVED"),
    ]:
        run(line)
        assert row(message).status == status
    work()
    assert exit_code_of("inbox_status --check-drained") == 0


@pytest.mark.parametrize(
    ("line", "rows"),
    [("inbox_purge --older-than-days 1", Message), ("erase_patient 00012345", Assignment)],
)
def test_data_goes_only_without_the_dry_run(line, rows):
    send()
    work()
    age(Message.objects.all(), "finished_at", days=2)
    run(f"{line} --dry-run")
    assert rows.objects.exists()
    run(line)
    assert not rows.objects.exists()

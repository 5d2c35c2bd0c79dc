"""`up --demo`, from the wheel and in a folder that is no checkout."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement

from testbed.stack import KEY
from testbed.waiting import eventually

ROOT = Path(__file__).parents[2]


def pins():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    return {Requirement(pin) for line in lines if (pin := line.partition("#")[0].strip())}


def packages_of(environment):
    return Path(sysconfig.get_path("purelib", "venv", {"base": environment}))


def link_the_runtime_dependencies(environment):
    """Only those, so that no development tool hides a missing one."""
    needed = [pin.name for pin in pins() if not pin.marker or pin.marker.evaluate()]
    installed = {file.parts[0] for name in needed for file in metadata.files(name)}
    for name in installed - {"..", "__pycache__"}:
        (packages_of(environment) / name).symlink_to(Path(sysconfig.get_path("purelib"), name))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create(folder, symlinks=True)
    link_the_runtime_dependencies(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", *folder.glob("*.whl")], check=True)
    return folder / "bin/survey-inbox"


@pytest.fixture(scope="module")
def demo(installs, program):
    with installs.empty(REQUIRE_SECOND_FACTOR="", URGENT_DRAFT_MINUTES="0.05") as stack:
        stack.program = [str(program)]
        stack.up("--demo")
        eventually(
            lambda: (
                stack.rows("DEAD") == 29
                and stack.sql("SELECT 1 FROM survey_alias")
                and stack.is_drained()
            ),
            "the burst to end",
        )
        stack.after_the_burst = json.loads(stack.command("inbox_status", "--json").stdout)
        yield stack


@pytest.mark.live
def test_the_wheel_declares_every_runtime_dependency(program):
    packages = str(packages_of(program.parents[1]))
    [wheel] = metadata.distributions(name="survey-inbox", path=[packages])
    assert set(map(Requirement, wheel.requires)) == pins()


def test_the_sample_burst_ends_with_29_failures(demo):
    counts = demo.after_the_burst["inbox"]
    about_patients_who_change = 12
    assert (counts["COMPLETED"], counts["DEAD"]) == (244 + about_patients_who_change, 29)
    assert "273/273" in demo.log.read_text()


@pytest.mark.parametrize(
    "path", ["admin/login/", "static/admin/css/base.css", "static/console/console.css"]
)
def test_the_wheel_holds_the_templates_and_the_styles(demo, path):
    assert demo.http.get(path).status_code == 200


def test_the_wheel_holds_the_compiled_catalogues(demo):
    assert "설문" in demo.http.get("s/unknown", headers={"Accept-Language": "ko"}).text


def test_the_printed_request_brings_a_notice_to_the_printed_phone(demo):
    printed = demo.log.read_text()
    url, key, body = re.search(r"curl (\S+) .*Bearer (\S+)' .* -d '(.*)'", printed).groups()
    assert key == KEY
    assert demo.http.post(url, json=json.loads(body)).status_code == 200
    phone = re.search(r"Phone +(\S+)", printed)[1]
    eventually(lambda: "T** p**" in demo.http.get(phone).text, "the notice")


def test_the_printed_password_alone_logs_in(demo):
    password = re.search(r"admin / (\S+)", demo.log.read_text())[1]
    # A client of its own, or the module's other tests would be logged in too.
    with httpx.Client(base_url=demo.url, timeout=60, trust_env=False) as browser:
        browser.get("admin/login/")
        login = {"username": "admin", "password": password}
        token = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        browser.post("admin/login/", data=login | token)
        assert browser.get("admin/").status_code == 200


def test_its_patients_answer_decline_and_call_for_help(demo):
    pager = re.search(r"Pager +(\S+)", demo.log.read_text())[1]
    eventually(lambda: "/admin/survey/followup/" in demo.http.get(pager).text, "an alert")
    counts = (
        "SELECT (SELECT count(*) FROM survey_followup), (SELECT count(*) FROM survey_numberblock)"
    )
    eventually(lambda: demo.sql(counts) == [(4, 3)], "four follow-ups and three blocks")
    for heard in ("<h2>Oncology</h2><p>URGENT: Oncology", "<h2>Cardiology</h2><p>URGENT: Card"):
        eventually(lambda heard=heard: heard in demo.http.get(pager).text, heard)
    assert demo.sql(
        "SELECT 1 FROM survey_notice WHERE remind_at IS NOT NULL OR reminds_of IS NOT NULL"
    )


def test_its_patients_move_die_and_are_mistaken_for_others(demo):
    phone = re.search(r"Phone +(\S+)", demo.log.read_text())[1]
    eventually(lambda: "01000019101" in demo.http.get(f"{phone}?to=9101").text, "her new number")
    concerns = "SELECT kind FROM survey_concern ORDER BY kind"
    eventually(lambda: demo.sql(concerns) == [("doubtful answer",), ("locked",), ("wrong number",)])
    eventually(lambda: demo.sql("SELECT 1 FROM survey_task WHERE status = 'DECEASED'"), "a death")

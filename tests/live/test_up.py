import json
import os
import re
import signal
import stat
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from simulator.faults import Fault
from standalone.ports import free_port
from testbed.stack import KEY, Stack, stop
from testbed.waiting import DEADLINE_SECONDS, eventually
from tests.driving import MESSAGE

ROOT = Path(__file__).parents[2]


def descendants(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != "zombie"

    return list(filter(is_alive, processes))


def test_a_real_install_is_closed_restarts_what_dies_and_keeps_its_data(stack):
    (stack.folder / "config.py").write_text("raise SystemExit('shadowed')")
    stack.up()
    assert "createsuperuser" in stack.log.read_text()
    assert stack.sql("SELECT 1 FROM auth_user UNION SELECT 1 FROM survey_form") == []
    assert "DEBUG" not in stack.http.get("/nowhere").text
    assert stat.S_IMODE(stack.home.stat().st_mode) == 0o700
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(stack.setting("DATABASE_URL"), password="wrong")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(re.sub(r":\w+@", "", stack.setting("REDIS_URL"))).ping()

    assert "already running" in stack.command("up", check=False).stderr
    other = stack.command("up", check=False, SURVEY_INBOX_HOME=str(stack.folder / "other"))
    assert re.fullmatch(r"Port \d+ .* already in use.*\n", other.stderr)

    web = stack.programs()["web"]
    stack.signal("web", signal.SIGKILL, children=False)
    eventually(lambda: stack.programs()["web"] != web, "a new web")
    stack.wait_until_ready(stack.url, stack.process)
    message = stack.with_sample_forms().post(MESSAGE).json()["id"]

    processes = descendants(stack)
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(DEADLINE_SECONDS) == 0
    assert not alive(processes)
    assert "No stack is running" in stack.command("inbox_status", check=False).stderr

    wrong = stack.command("up", check=False, ENCRYPTION_KEYS="w" * 32)
    assert (wrong.returncode, "Traceback" in wrong.stderr) == (1, False)
    assert "ENCRYPTION_KEYS lacks a key" in wrong.stderr
    stack.up()
    eventually(
        lambda: stack.http.get(f"/api/legacy/messages/{message}").json()["status"] == "COMPLETED"
    )

    processes = descendants(stack)
    stack.signal("beat", signal.SIGSTOP)  # even a hung program goes with a killed `up`
    stack.process.kill()
    with suppress(TimeoutError):
        eventually(lambda: not alive(processes))
    assert [each.cmdline() for each in alive(processes)] == []


def test_a_child_ends_if_its_parent_died_before_they_were_tied():
    script = """
import os, signal
from standalone.supervisor import tie_to_this_process
from testbed.waiting import eventually

parent, tie = os.getpid(), tie_to_this_process(signal.SIGKILL)
if not os.fork():
    eventually(lambda: os.getppid() != parent)
    print("orphaned", flush=True)
    tie()
    print("still running")
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT) == b"orphaned\n"


def test_beat_stops_when_the_signal_finds_it_in_a_query(stack):
    beat = stack.up().programs()["beat"]
    with psycopg.connect(stack.setting("DATABASE_URL")) as blocker:
        blocker.execute("LOCK django_celery_beat_periodictasks")
        eventually(lambda: stack.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        stack.signal("beat", signal.SIGTERM)
    eventually(lambda: stack.programs()["beat"] != beat, "beat to end")
    assert "beat ended (0)" in stack.log.read_text()


def test_the_wheel_runs_the_demo_from_any_folder(tmp_path):
    """In an environment of its own, where no development tool hides a missing dependency."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create(tmp_path, with_pip=True)
    install = [tmp_path / "bin/pip", "install", "--quiet", "--no-compile", *tmp_path.glob("*.whl")]
    subprocess.run(install, check=True)
    with Stack(PYTHONDONTWRITEBYTECODE="") as stack:  # or each process would compile it all
        stack.program = [str(tmp_path / "bin/survey-inbox")]
        stack.up("--demo")

        def counts():
            return json.loads(stack.command("inbox_status", "--json").stdout)["inbox"]

        eventually(lambda: stack.rows("DEAD") == 29 and stack.is_drained(), "the burst to end")
        assert (counts()["COMPLETED"], counts()["DEAD"]) == (244, 29)
        for path in ("admin/login/", "static/admin/css/base.css", "static/console/console.css"):
            assert stack.http.get(path).status_code == 200
        printed = stack.log.read_text()
        assert "273/273" in printed
        curl = re.search(r"curl (\S+) .*Bearer (\S+)' .* -d '(.*)'", printed)
        assert curl[2] == KEY
        assert stack.http.post(curl[1], json=json.loads(curl[3])).status_code == 200
        phone = re.search(r"Phone +(\S+)", printed)[1]
        eventually(lambda: "Test patient" in stack.http.get(phone).text, "the notice")


def test_roles_run_apart_and_sigterm_finishes_the_message_in_hand():
    with Stack() as stack:
        with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
            server.execute("CREATE DATABASE apart")
        stack.environ |= {
            "DATABASE_URL": re.sub(r"\w+$", "apart", os.environ["DATABASE_URL"]),
            "REDIS_URL": re.sub(r"0$", "1", os.environ["REDIS_URL"]),
            "SECRET_KEY": "s" * 50,
            "ENCRYPTION_KEYS": "k" * 32,
        }
        assert "Run `survey-inbox migrate`" in stack.command("web", check=False).stderr
        stack.command("migrate")
        web, worker, _ = (stack.spawn(role) for role in ("web", "worker", "beat"))
        stack.wait_until_ready(stack.url, web)
        eventually(lambda: stack.http.get("/health").status_code == 200, "all to be well")

        stack.simulator.faults["lookups"] = Fault("slow", seconds=1.5)
        message = stack.with_sample_forms().post(MESSAGE).json()["id"]
        eventually(lambda: stack.simulator.requests["lookups"])
        assert stop(worker) == 0
        assert stack.http.get(f"/api/legacy/messages/{message}").json()["status"] == "COMPLETED"
        assert not stack.home.exists()

        port = free_port()
        patients = f"http://127.0.0.1:{port}"
        stack.wait_until_ready(patients, stack.spawn("web", SERVE="patients", PORT=str(port)))
        assert "설문" in stack.http.get(f"{patients}/s/unknown").text
        for path in ("admin/login/", "metrics", f"api/legacy/messages/{message}"):
            assert stack.http.get(f"{patients}/{path}").status_code == 404


def test_a_backup_restores_into_an_empty_home(stack):
    hospital = stack.up().with_sample_forms().simulator.hospital
    stack.post(MESSAGE | {"sendYn": "N"})
    eventually(lambda: hospital.results)
    assert "keep ENCRYPTION_KEYS" in stack.command("backup", "inbox.dump").stdout
    lost = stack.post(MESSAGE | {"srvyDrawupNo": "S-2", "sendYn": "N"}).json()["id"]
    eventually(lambda: len(hospital.results) == 2)
    stop(stack.process)
    assert "empty home" in stack.command("restore", "inbox.dump", check=False).stderr

    secrets = str(stack.home / "secrets.env")
    stack.home = stack.folder / "new"
    stack.environ["SURVEY_INBOX_HOME"] = str(stack.home)
    assert "without its keys" in stack.command("restore", "inbox.dump", check=False).stderr
    assert stack.command("restore", "inbox.dump", check=False, ENCRYPTION_KEYS="w" * 32).returncode
    report = stack.command("restore", "inbox.dump", "--secrets", secrets).stdout
    assert re.search(r"from 20\S+ on is missing.*send again.*Erasures", report, re.DOTALL)

    stack.up()
    assert json.loads(stack.command("inbox_status", "--json").stdout)["paused"] == ["notices"]
    assert (
        min(stack.post(MESSAGE | {"srvyDrawupNo": n}).json()["id"] for n in ("S-1", "S-2")) > lost
    )
    eventually(lambda: len(hospital.results) == 4, "results under new ids")
    assert {each["resultCd"] for each in hospital.results[2:]} == {"RESENT", "REGISTERED"}


def test_ready_depends_on_postgresql_alone(stack):
    stack.environ["DATABASE_TIMEOUT_SECONDS"] = "4"
    stack.up()
    stack.signal("redis", signal.SIGSTOP)
    assert stack.http.get("/readyz").status_code == 200
    assert stack.http.get("/health").json()["broker"] == "away"
    assert "survey_inbox_redis_up 0.0" in stack.http.get("/metrics").text
    stack.signal("redis", signal.SIGCONT)
    stack.signal("postgres", signal.SIGSTOP)
    assert [stack.http.get(path).status_code for path in ("healthz", "readyz")] == [200, 503]
    assert "survey_inbox_database_up 0.0" in stack.http.get("/metrics").text
    stack.signal("postgres", signal.SIGCONT)

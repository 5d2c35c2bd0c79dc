"""A throwaway install, started with `up` and watched from outside: for tests, drill and bench."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil
import psycopg
from dotenv import dotenv_values

from config.environment import Environment
from simulator.server import Simulator
from simulator.settings import simulator_settings
from standalone.ports import free_port
from standalone.supervisor import own_command, tie_to_this_process
from testbed.waiting import eventually

KEY = "testbed-intake-key"
READ_KEY = "testbed-read-key"
INTAKE = "/api/legacy/survey-send-info"
NOTICES_TO_QUEUE = """
SELECT 1 FROM survey_schedule WHERE due_at < now() + '1 day' AND notice_id IS NULL
"""
TIMERS = {
    # Short pauses, so that work comes round again soon.
    "INBOX_RETRY_SECONDS": "0.2",
    "INBOX_SWEEP_SECONDS": "0.5",
    "BREAKER_OPEN_SECONDS": "2",
    "NOTICE_MIN_INTERVAL_MINUTES": "0",
    # Long limits, so that a busy machine is not taken for an outage.
    "INBOX_LEASE_SECONDS": "60",
    "HTTP_TIMEOUT_SECONDS": "30",
    "BREAKER_SLOW_SECONDS": "30",
    "DATABASE_TIMEOUT_SECONDS": "30",
}


def clean_environ() -> dict[str, str]:
    """Copy the environment without the caller's settings, which could point at a real install."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in Environment.model_fields and not name.startswith(("OTEL_", "DJANGO_"))
    }


class Stack:
    def __init__(self, speed: float = 0.05, notices: bool = True, **settings: str) -> None:
        self._cleanup = ExitStack()
        self.simulator = Simulator(speed=speed)
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.program = own_command()
        self.home = self.folder / "home"
        self.log = self.folder / "output.log"
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        simulated = simulator_settings(self.simulator.url)
        self.environ = {
            **clean_environ(),
            **TIMERS,
            **(simulated if notices else {"HOSPITAL_URL": self.simulator.url}),
            "SURVEY_INBOX_HOME": str(self.home),
            "PORT": str(port),
            "INTAKE_API_KEYS": KEY,
            "READ_API_KEYS": READ_KEY,
            "METRICS_TOKEN": KEY,
            "REQUIRE_SECOND_FACTOR": "false",
            "QUIET_HOURS": "",
            **settings,
        }
        self.http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {KEY}"},
            timeout=60,
            trust_env=False,
        )

    def __enter__(self) -> Self:
        self._cleanup.enter_context(self.simulator)
        self._cleanup.enter_context(self.http)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def until_its_end(self, context: AbstractContextManager[object]) -> None:
        """Enter the context now, and leave it once the programs started later have stopped."""
        self._cleanup.enter_context(context)

    def up(self, *arguments: str) -> Self:
        self.process = self.spawn("up", *arguments)
        self.wait_until_ready(self.url, self.process)
        eventually(lambda: self.http.get("/health").json()["sweep"] == "ok", "the first sweep")
        return self

    def with_sample_forms(self, with_urgent_answers: bool = False) -> Self:
        # The benchmark also runs release 1.0.0, whose `load` takes no argument.
        argument = "with_urgent_answers=True" if with_urgent_answers else ""
        load = f"from standalone import sample_forms; sample_forms.load({argument})"
        self.command("shell", "--command", load)
        return self

    def wait_until_ready(self, url: str, process: subprocess.Popen[bytes]) -> None:
        def is_ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"It stopped:\n{self.log.read_text()[-3000:]}")
            with suppress(httpx.TransportError):
                return self.http.get(f"{url}/readyz").is_success
            return False

        eventually(is_ready, "the web server", seconds=300)

    def spawn(self, *arguments: str, **settings: str) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*self.program, *arguments],
                env=self.environ | settings,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                preexec_fn=tie_to_this_process(signal.SIGTERM),
            )
        self._cleanup.callback(stop, process)
        return process

    @contextmanager
    def beside(self, *arguments: str, **settings: str) -> Iterator[subprocess.Popen[bytes]]:
        """Run one more role, as on another machine."""
        process = self.spawn(*arguments, **settings)
        try:
            yield process
        finally:
            stop(process)

    def command(
        self, *arguments: str, check: bool = True, **settings: str
    ) -> subprocess.CompletedProcess[str]:
        run = subprocess.run(
            [*self.program, *arguments],
            env=self.environ | settings,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=900,
        )
        if check and run.returncode:
            raise RuntimeError(f"{arguments[0]} failed:\n{run.stderr}")
        return run

    def post(self, message: Mapping[str, object]) -> httpx.Response:
        return self.http.post(INTAKE, json=message)

    def read_response(self, survey_number: str) -> httpx.Response:
        headers = {"Authorization": f"Bearer {READ_KEY}"}
        return self.http.get(f"/api/legacy/surveys/{survey_number}/response", headers=headers)

    def setting(self, name: str) -> str:
        return self.environ.get(name) or dotenv_values(self.home / "running.env")[name] or ""

    def sql(self, statement: str, *params: object) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.setting("DATABASE_URL"), autocommit=True) as connection:
            cursor = connection.execute(statement, params or None)
            return cursor.fetchall() if cursor.description else []

    def rows(self, *statuses: str) -> int:
        query = "SELECT count(*) FROM inbox_message WHERE status = ANY(%s)"
        return int(self.sql(query, list(statuses))[0][0])

    def is_drained(self) -> bool:
        with suppress(psycopg.OperationalError):
            return not self.rows("RECEIVED", "PROCESSING", "FAILED")
        return False

    def is_settled(self) -> bool:
        # A notice may be queued between the first two checks, so the first is repeated.
        return self.is_drained() and not self.sql(NOTICES_TO_QUEUE) and self.is_drained()

    def programs(self) -> dict[str, int]:
        return dict(json.loads((self.home / "pids.json").read_text()))

    def signal(self, program: str, number: signal.Signals, children: bool = True) -> None:
        """Signal one of the programs that `up` started."""
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.programs()[program])
            for process in [parent, *(parent.children(recursive=True) if children else [])]:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)


def stop(process: subprocess.Popen[bytes]) -> int:
    process.terminate()
    return process.wait(timeout=200)

"""One PostgreSQL and one Redis, on which the contenders take turns."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psycopg
import redis

from standalone import servers
from standalone.ports import free_port
from standalone.supervisor import Program, Supervisor
from testbed import releases
from testbed.stack import KEY, clean_environ


@dataclass
class Lab:
    folder: Path
    server: str
    redis_url: str
    port: int
    source: Path = releases.CHECKOUT  # the code that the contenders run
    template: str = servers.DATABASE
    settings: dict[str, str] = field(default_factory=dict)

    def at_commit(self, commit: str) -> "Lab":
        """Return a lab on the same servers, with the product as it was at the commit."""
        source = releases.unpack(commit, self.folder)
        earlier = replace(self, source=source, template=f"at_{commit}")
        if self.sql("postgres", f"SELECT 1 FROM pg_database WHERE datname = '{earlier.template}'"):
            return earlier
        self.sql("postgres", f"CREATE DATABASE {earlier.template}")
        earlier.run(earlier.template, "ours", "migrate")
        return earlier

    def url(self, database: str) -> str:
        return f"{self.server}/{database}"

    def sql(self, database: str, statement: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def fresh(self, database: str = "turn") -> str:
        self.sql("postgres", f"DROP DATABASE IF EXISTS {database} (FORCE)")
        self.sql("postgres", f"CREATE DATABASE {database} TEMPLATE {self.template}")
        return database

    def flush(self) -> None:
        """Flush both servers, so that no turn pays for the turn before it."""
        self.sql("postgres", "CHECKPOINT")
        with redis.Redis.from_url(self.redis_url) as client:
            client.flushall()

    def run(self, database: str, contender: str, role: str, **arguments: object) -> str:
        command, env = _command(role, arguments), self._environ(database, contender)
        return subprocess.check_output(command, env=env, text=True)

    def run_script(self, database: str, script: Path, *arguments: str) -> str:
        """Run one of today's files, whichever release the product is."""
        command = [sys.executable, "-P", str(script), *arguments]
        return subprocess.check_output(command, env=self._environ(database, "ours"), text=True)

    @contextmanager
    def running(
        self, database: str, contender: str, role: str, **arguments: object
    ) -> Iterator[None]:
        env = self._environ(database, contender)
        with (self.folder / "output.log").open("wb") as log, Supervisor(grace_seconds=3) as parent:
            parent.start(Program(role, _command(role, arguments), env, log))
            try:
                yield
            except Exception as error:
                error.add_note((self.folder / "output.log").read_text()[-3000:])
                raise

    def _environ(self, database: str, contender: str) -> dict[str, str]:
        return {
            **clean_environ(),
            "SURVEY_INBOX_HOME": str(self.folder),
            "DATABASE_URL": self.url(database),
            "REDIS_URL": self.redis_url,
            "PORT": str(self.port),
            "CONTENDER": contender,
            "REQUIRE_SECOND_FACTOR": "false",  # the screens are timed without a phone
            "LOG_LEVEL": "WARNING",  # as the peers' loggers are
            "DATABASE_TIMEOUT_SECONDS": "30",  # a peer's slow statement must not be cut short
            **dict.fromkeys(("INTAKE_API_KEYS", "METRICS_TOKEN"), KEY),
            **dict.fromkeys(("SECRET_KEY", "ENCRYPTION_KEYS"), KEY * 2),
            "PYTHONPATH": str(self.source),
            **self.settings,
        }


def _command(role: str, arguments: dict[str, object]) -> list[str]:
    return [sys.executable, "-P", "-m", "benchmarks.process", role, json.dumps(arguments)]


@contextmanager
def opened() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as name, Supervisor(grace_seconds=60) as supervisor:
        folder = Path(name)
        server = servers.start_postgres(supervisor, folder).rpartition("/")[0]
        lab = Lab(folder, server, servers.start_redis(supervisor, folder), free_port())
        lab.run(lab.template, "ours", "migrate")
        lab.run(lab.template, "pgqueuer", "install")
        yield lab

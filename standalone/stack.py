"""A single-machine install, from an empty folder to a running service."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import httpx

from config import running
from config.environment import Environment
from config.home import Home
from standalone import programs, roles, servers
from standalone.errors import CannotStart
from standalone.files import as_dotenv, write_private
from standalone.supervisor import Program, Supervisor

SECRETS = ("SECRET_KEY", "INTAKE_API_KEYS", "READ_API_KEYS", "ENCRYPTION_KEYS")


@dataclass
class Stack:
    home: Home
    supervisor: Supervisor
    chosen: dict[str, str]  # settings that we chose, over the operator's own

    @property
    def settings(self) -> Environment:
        """The settings as the stack's programs will read them."""
        home = self.home
        return Environment.load(home.secrets_file, home.settings_file, environ=self.environ)

    @property
    def environ(self) -> dict[str, str]:
        return {**os.environ, **self.chosen, "SURVEY_INBOX_HOME": str(self.home.path)}

    def generate_secrets(self) -> None:
        """Add to secrets.env each key that is set nowhere."""
        missing = [name for name in SECRETS if not getattr(self.settings, name)]
        if missing:
            file = self.home.secrets_file
            kept = f"{file.read_text().rstrip()}\n" if file.exists() else ""
            write_private(file, kept + as_dotenv({name: secrets.token_hex(32) for name in missing}))

    def choose_servers(self) -> None:
        """Choose the private servers' URLs, unless the operator has given their own."""
        if not self.settings.DATABASE_URL:
            self.chosen["DATABASE_URL"] = servers.postgres_url(self.home.path)
        if not self.settings.REDIS_URL:
            self.chosen["REDIS_URL"] = servers.redis_url()

    def start_servers(self) -> None:
        if url := self.chosen.get("DATABASE_URL"):
            servers.start_postgres(self.supervisor, self.home.path, url)
        if url := self.chosen.get("REDIS_URL"):
            servers.start_redis(self.supervisor, self.home.path, url)
        self._write_running_file()

    def _write_running_file(self) -> None:
        given = {name: value for name, value in os.environ.items() if name not in self.chosen}
        shared = running.settings_to_record(given) | self.chosen
        if profile := self.settings.HOSPITAL_PROFILE:
            shared["HOSPITAL_PROFILE"] = str(profile.absolute())  # commands run in any folder
        shared[programs.FOLDER_SETTING] = str(programs.folder())
        write_private(self.home.running_file, as_dotenv(shared))

    def run_command(self, *arguments: str) -> None:
        """Run one of our commands in a fork. This process must have started with `environ`."""
        self.supervisor.run_once(Program(arguments[0], arguments, is_fork=True))

    def start_roles(self, log: IO[bytes] | None = None) -> None:
        """Start the roles as forks. This process must have started with `environ`."""
        if "DATABASE_URL" in self.chosen:
            roles.fork_backups(self.supervisor, log)
        roles.fork_all(self.supervisor, log)
        self.supervisor.wait_until(self._is_ready, "The web server")

    def _is_ready(self) -> bool:
        try:
            return httpx.get(f"{self.settings.local_url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False


@contextmanager
def occupy(home: Home) -> Iterator[Stack]:
    """Lock the home against another `up`. Whatever is started in it is stopped at the end."""
    try:
        home.path.mkdir(parents=True, exist_ok=True)
        # A folder that holds other things is not ours to close. Our files are each private anyway.
        if set(home.path.iterdir()) <= {home.settings_file, home.secrets_file}:
            home.path.chmod(0o700)
        lock = (home.path / "up.lock").open("w")
    except OSError as error:
        raise CannotStart(
            f"SURVEY_INBOX_HOME ({home.path}) is unusable: {error.strerror}."
        ) from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotStart(
                f"Survey Inbox is already running in {home.path}. Stop it first, or set "
                "SURVEY_INBOX_HOME to another folder."
            ) from None
        home.running_file.unlink(missing_ok=True)
        lease = Environment.load(home.settings_file).INBOX_LEASE_SECONDS
        try:
            with Supervisor(lease + 5, home.path / "pids.json") as supervisor:
                supervisor.handle_signals()
                yield Stack(home, supervisor, {})
        finally:
            home.running_file.unlink(missing_ok=True)

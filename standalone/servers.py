"""The private PostgreSQL and Redis: on loopback, on a random port, behind a password."""

import fcntl
import os
import pwd
import secrets
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg
import redis

from standalone import programs
from standalone.errors import CannotStart
from standalone.files import open_private, write_private
from standalone.ports import free_port
from standalone.supervisor import Program, Supervisor

SYSTEM_USER = "survey-inbox"
DATABASE = USER = "survey_inbox"
POSTGRES_OPTIONS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "200",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",  # statements carry their values
    "log_error_verbosity": "terse",
    "max_slot_wal_keep_size": "1GB",  # the most log that waits for a backup that has stopped
}


def postgres_url(home: Path) -> str:
    """Choose the URL on which PostgreSQL will start. Its password is made only once."""
    password = home / "postgres" / "password"
    password.parent.mkdir(mode=0o700, exist_ok=True)
    if not password.with_name("data").exists():
        write_private(password, secrets.token_hex(24))
    return f"postgresql://{USER}:{password.read_text()}@127.0.0.1:{free_port()}/{DATABASE}"


def redis_url() -> str:
    return f"redis://:{secrets.token_hex(24)}@127.0.0.1:{free_port()}/0"


def start_postgres(supervisor: Supervisor, home: Path, url: str = "") -> str:
    """Start PostgreSQL, creating its data folder if need be, and return its URL."""
    url = url or postgres_url(home)
    folder = home / "postgres"
    access_path, spawn_options = grant_access(folder)
    if not (folder / "data").exists():
        _create_cluster(folder, access_path, spawn_options)

    options = ["-D", f"{access_path}/data", "-p", str(urlsplit(url).port)]
    options += [f"--{name}={value}" for name, value in POSTGRES_OPTIONS.items()]
    supervisor.start(
        Program(
            "postgres",
            [programs.path_of("postgres"), *options],
            env={},
            log=open_private(home / "postgres.log", append=True),
            stop_signal=signal.SIGINT,
            is_server=True,
            spawn_options=spawn_options,
        )
    )
    supervisor.wait_until(
        lambda: _ensure_database(url), f"PostgreSQL (see {home / 'postgres.log'})", seconds=300
    )
    return url


def start_redis(supervisor: Supervisor, home: Path, url: str = "") -> str:
    """Start Redis and return its URL. It keeps nothing on disk: all in it may be lost."""
    url = url or redis_url()
    port, password = urlsplit(url).port, urlsplit(url).password
    configuration = home / "redis.conf"
    write_private(
        configuration,
        f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\nloglevel warning\n',
    )
    supervisor.start(
        Program(
            "redis",
            [programs.path_of("redis-server"), str(configuration)],
            log=open_private(home / "redis.log"),
            is_server=True,
            spawn_options={"cwd": home},
        )
    )
    supervisor.wait_until(lambda: _answers_ping(url), f"Redis (see {home / 'redis.log'})")
    return url


def grant_access(folder: Path) -> tuple[str, dict[str, Any]]:
    """Return the path by which PostgreSQL's programs reach the folder, and how to start them."""
    if os.geteuid() != 0:
        return str(folder), {"cwd": "/"}
    # PostgreSQL refuses to run as root, and its user cannot pass through root's private folders.
    # It is handed the open folder instead, so the home can stay closed to everyone.
    user = _system_user()
    if folder.stat().st_uid != user.pw_uid:
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "pass_fds": [handle]}
    return f"/proc/self/fd/{handle}", {**options, "cwd": "/"}


def _system_user() -> pwd.struct_passwd:
    if useradd := shutil.which("useradd", path=f"{os.defpath}:/usr/sbin:/sbin"):
        # Two useradds at once both succeed, and the second gives the name another id.
        with Path(useradd).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if SYSTEM_USER not in (user.pw_name for user in pwd.getpwall()):
                arguments = ["--system", "--no-create-home", "--shell", "/bin/false", SYSTEM_USER]
                subprocess.run([useradd, *arguments], capture_output=True)
    try:
        return pwd.getpwnam(SYSTEM_USER)
    except KeyError:
        raise CannotStart(
            f"PostgreSQL does not run as root, and the user {SYSTEM_USER} could not be created. "
            "Create it, or start as another user."
        ) from None


def _create_cluster(folder: Path, access_path: str, spawn_options: dict[str, Any]) -> None:
    """Create the data folder under a draft name, so that an interrupted start can be repeated."""
    shutil.rmtree(folder / "draft", ignore_errors=True)
    os.chown(folder / "password", folder.stat().st_uid, -1)
    command = [
        programs.path_of("initdb"),
        f"--pgdata={access_path}/draft",
        f"--pwfile={access_path}/password",
        f"--username={USER}",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--data-checksums",
    ]
    run = subprocess.run(command, env={}, capture_output=True, text=True, **spawn_options)
    if run.returncode:
        raise CannotStart(f"PostgreSQL's data folder could not be created: {run.stderr.strip()}")
    (folder / "draft").rename(folder / "data")


def _ensure_database(url: str) -> bool:
    """Create our database if it is missing. Return False while the server does not answer."""
    try:
        with psycopg.connect(url, dbname="postgres", autocommit=True, connect_timeout=2) as admin:
            if not admin.execute("SELECT FROM pg_database WHERE datname = %s", [DATABASE]).rowcount:
                admin.execute(f"CREATE DATABASE {DATABASE}")
    except psycopg.OperationalError:
        return False
    return True


def _answers_ping(url: str) -> bool:
    try:
        with redis.Redis.from_url(url, socket_timeout=1) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False

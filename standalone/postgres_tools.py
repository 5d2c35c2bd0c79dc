"""Finding and running pg_dump and pg_restore."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from config.home import Home
from config.postgres import certificates
from config.setting_sources import read_dotenv
from standalone import programs
from standalone.errors import CannotStart


@dataclass(frozen=True)
class Tool:
    path: str
    environ: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    spawn_options: dict[str, Any] = field(default_factory=dict)

    def run(self, url: str, *arguments: str, output: IO[bytes] | None = None) -> None:
        address = conninfo_to_dict(url)
        environ = dict(self.environ)
        if password := address.pop("password", None):  # every local user can read a command line
            environ["PGPASSWORD"] = str(password)
        tls = certificates.parameters_to_add(address)
        with ExitStack() as files:
            if "sslrootcert" in tls:  # the tool may run as another user, so it gets a copy
                copy = files.enter_context(tempfile.NamedTemporaryFile())
                tls["sslrootcert"] = shutil.copyfile(tls["sslrootcert"], copy.name)
                Path(copy.name).chmod(0o644)
            run = subprocess.run(
                [self.path, f"--dbname={make_conninfo('', **(address | tls))}", *arguments],
                env=environ,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                **self.spawn_options,
            )
        if run.returncode:
            raise CannotStart(run.stderr.strip())


def choose_pg_dump(server_version: int, home: Home) -> Tool:
    """Choose a pg_dump. Prefer ours, since our pg_restore is sure to read what it writes."""
    if server_version <= programs.POSTGRES_VERSION:
        return _find_stacks_pg_dump(home) or Tool(programs.path_of("pg_dump"))
    on_path = shutil.which("pg_dump")
    if on_path and _version_of(on_path) >= server_version:
        return Tool(on_path)
    raise CannotStart(
        f"No backup was made. The server is PostgreSQL {server_version}, and our pg_dump "
        f"{programs.POSTGRES_VERSION} cannot read a newer server. Install PostgreSQL "
        f"{server_version}'s client programs, and put their pg_dump first on PATH."
    )


def _find_stacks_pg_dump(home: Home) -> Tool | None:
    """Find the running stack's pg_dump. A service may keep it where a shell would not look."""
    folder = read_dotenv(home.running_file).get(programs.FOLDER_SETTING)
    if not folder or not programs.is_installed(Path(folder)):
        return None
    path = f"{folder}/bin/pg_dump"
    owner = home.running_file.stat()
    if os.geteuid() != 0 or owner.st_uid == 0:
        return Tool(path)
    # The service's user can change that program, so it gets neither root's rights nor its secrets.
    environ = {name: value for name, value in os.environ.items() if name.startswith("PG")}
    as_owner = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": [], "cwd": "/"}
    return Tool(path, environ, as_owner)


def _version_of(program: str) -> int:
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    number = re.search(r"\(PostgreSQL\) (\d+)", said)
    return int(number[1]) if number else 0

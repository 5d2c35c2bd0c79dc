"""PostgreSQL's and Redis's programs, installed from conda-forge into a folder of our own."""

import asyncio
import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from standalone.errors import CannotStart

# A data folder opens only under the major version that wrote it.
POSTGRES_VERSION = 17
PACKAGES = [f"postgresql {POSTGRES_VERSION}.*", "redis-server 8.*"]
FOLDER_SETTING = "SURVEY_INBOX_PROGRAMS"


def folder() -> Path:
    if chosen := os.environ.get(FOLDER_SETTING):
        return Path(chosen).expanduser().absolute()
    # Under root, PostgreSQL runs as another user, who cannot reach root's own folders.
    cache = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    return cache("survey-inbox") / f"postgresql-{POSTGRES_VERSION}"


def path_of(program: str) -> str:
    """Return a program's path. Install the programs first if they are missing."""
    prefix = folder()
    try:
        if not is_installed(prefix):
            _install_once(prefix)
    except OSError as error:
        raise CannotStart(
            f"PostgreSQL and Redis cannot be installed into {prefix}: {error.strerror}. "
            f"Set {FOLDER_SETTING} to a folder that has them, or that this user may write to."
        ) from None
    return str(prefix / "bin" / program)


def is_installed(prefix: Path) -> bool:
    return (prefix / ".installed").exists()


def _install_once(prefix: Path) -> None:
    usual_mask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with (prefix / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_installed(prefix):
                _install_in_subprocess(prefix)
                (prefix / ".installed").touch()
    finally:
        os.umask(usual_mask)


def _install_in_subprocess(prefix: Path) -> None:
    """Install in another process, because the installer's threads outlive the installation."""
    print(f"Installing PostgreSQL and Redis into {prefix} ...", file=sys.stderr)
    command = [sys.executable, "-P", "-m", __name__, str(prefix), *PACKAGES]
    # The installer would keep its cache under HOME, which a system user lacks.
    with tempfile.TemporaryDirectory(dir=prefix, prefix=".downloads-") as downloads:
        environ = {**os.environ, "XDG_CACHE_HOME": downloads}
        run = subprocess.run(command, env=environ, capture_output=True, text=True)
    if run.returncode:
        last_line = run.stderr.strip().rpartition("\n")[2]
        raise CannotStart(
            f"PostgreSQL and Redis could not be installed: {last_line}\n"
            "Check the network, or set DATABASE_URL and REDIS_URL to servers that you have."
        )


async def _install(prefix: str, packages: list[str]) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    # Python's usual ending races with the installer's threads, and now and then crashes.
    os._exit(0)

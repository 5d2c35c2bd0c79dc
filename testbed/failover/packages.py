"""Patroni and etcd, in a folder beside our PostgreSQL. Neither is a dependency of the product."""

import subprocess
import sys

from standalone import programs

# With a Python of its own: under root, Patroni runs as a user who may not be able to reach ours.
FROM_CONDA_FORGE = ("etcd >=3.4", "python 3.11.*", "pip")
PATRONI = "patroni[etcd3,psycopg3]==4.1.6"


def path_of(program: str) -> str:
    """Return a program's path. Install the packages first if they are missing."""
    prefix = programs.folder().with_name("failover-drill")
    if not (prefix / "bin" / "patroni").exists():
        print(f"Installing Patroni and etcd into {prefix} ...", file=sys.stderr)
        for command in (
            [sys.executable, "-m", programs.__name__, str(prefix), *FROM_CONDA_FORGE],
            [f"{prefix}/bin/python", "-m", "pip", "install", "--quiet", PATRONI],
        ):
            subprocess.run(command, check=True, umask=0o022)
    return str(prefix / "bin" / program)

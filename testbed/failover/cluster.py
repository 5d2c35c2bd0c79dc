"""The three machines of deploy/failover/, each on a loopback address of its own."""

import os
import pwd
import secrets
import signal
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from string import Template
from typing import Any

import httpx
import psutil
import psycopg

from standalone import programs
from standalone.supervisor import tie_to_this_process
from testbed.failover import packages
from testbed.waiting import eventually

SHIPPED = Path(__file__).parents[2] / "deploy" / "failover"
NAMES = ("db1", "db2", "db3")
# The only change to the shipped files. A watchdog would reset the machine that runs the drill.
WATCHDOG_ON, WATCHDOG_OFF = "  mode: required\n", '  mode: "off"\n'


class Machine:
    def __init__(self, name: str, addresses: dict[str, str], folder: Path) -> None:
        self.name, self.address, self.folder = name, addresses[name], folder / name
        self._started: dict[str, subprocess.Popen[bytes]] = {}
        variables = {
            **{each.upper(): address for each, address in addresses.items()},
            "NAME": name,
            "ADDRESS": self.address,
            "TLS": self.folder,
            "DATA": self.folder,
            "PROGRAMS": Path(programs.path_of("postgres")).parent,
        }
        for file in SHIPPED.glob("*.yml"):
            text = Template(file.read_text()).safe_substitute(variables)
            if file.stem == "patroni" and WATCHDOG_ON not in text:
                raise RuntimeError("The drill cannot find the watchdog's mode, to turn it off.")
            (self.folder / file.name).write_text(text.replace(WATCHDOG_ON, WATCHDOG_OFF))

    def start(self) -> None:
        """Start whichever of etcd and Patroni is not running. Patroni starts PostgreSQL."""
        commands = {"etcd": ["--config-file", "etcd.yml"], "patroni": ["patroni.yml"]}
        for program, arguments in commands.items():
            if program in self._started and self._started[program].poll() is None:
                continue
            with (self.folder / f"{program}.log").open("ab") as log:
                self._started[program] = subprocess.Popen(
                    [packages.path_of(program), *arguments],
                    env={"PATH": os.defpath, "HOME": str(self.folder)},
                    cwd=self.folder,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    preexec_fn=tie_to_this_process(signal.SIGTERM),
                    **_as_unprivileged_user(),
                )

    def postgres_processes(self) -> list[psutil.Process]:
        """Patroni detaches PostgreSQL from itself, so its processes are known by their folder."""
        data = str(self.folder / "postgres")
        return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == data]

    def all_processes(self) -> list[psutil.Process]:
        running = [each for each in self._started.values() if each.poll() is None]
        return [*(psutil.Process(each.pid) for each in running), *self.postgres_processes()]

    def destroy(self) -> None:
        def is_gone() -> bool:
            processes = self.all_processes()
            send_signal(processes, signal.SIGKILL)
            return not processes

        eventually(is_gone, f"the end of {self.name}")


class Cluster:
    def __init__(self, folder: Path) -> None:
        network = f"127.{secrets.randbelow(250) + 1}.{secrets.randbelow(250)}"
        addresses = {name: f"{network}.{place}" for place, name in enumerate(NAMES, 1)}
        # On loopback every connection comes from 127.0.0.1, and etcd checks where a peer is.
        named = [f"{address},127.0.0.1" for address in addresses.values()]
        make_certificates = [str(SHIPPED / "make-certificates"), *named]
        subprocess.run(make_certificates, cwd=folder, check=True, capture_output=True)
        self.machines = [Machine(name, addresses, folder) for name in NAMES]
        if user := _as_unprivileged_user():
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, user["user"], user["group"])

        self._authority, self._password = folder / "authority.pem", secrets.token_hex(16)
        self._certificate, self._key = folder / "db1/machine.pem", folder / "db1/machine.key"
        self._tls = ssl.create_default_context(cafile=self._authority)
        self._tls.load_cert_chain(self._certificate, self._key)

    @property
    def url(self) -> str:
        hosts = ",".join(f"{machine.address}:5432" for machine in self.machines)
        return (
            f"postgresql://survey_inbox:{self._password}@{hosts}/survey_inbox"
            f"?target_session_attrs=read-write&sslmode=verify-full&sslrootcert={self._authority}"
        )

    def wait_until_whole(self) -> Machine:
        """Wait until both standbys stream and count in the quorum. Return the primary."""
        primary = eventually(self._find_primary_if_whole, "a primary with two standbys")
        assert primary
        return primary

    def _find_primary_if_whole(self) -> Machine | None:
        views = {machine: self._ask(machine) for machine in self.machines}
        if sum(bool(view.get("quorum_standby")) for view in views.values()) != 2:
            return None
        for machine, view in views.items():
            standbys = [each["sync_state"] for each in view.get("replication", [])]
            if view.get("role") == "primary" and standbys == ["quorum", "quorum"]:
                return machine
        return None

    def _ask(self, machine: Machine) -> dict[str, Any]:
        with suppress(httpx.TransportError):
            url = f"https://{machine.address}:8008/patroni"
            return dict(httpx.get(url, verify=self._tls, trust_env=False).json())
        return {}

    def create_database(self) -> None:
        with psycopg.connect(
            host=self.wait_until_whole().address,
            user="postgres",
            sslmode="verify-full",
            sslrootcert=str(self._authority),
            sslcert=str(self._certificate),
            sslkey=str(self._key),
            autocommit=True,
        ) as server:
            server.execute(f"CREATE ROLE survey_inbox LOGIN PASSWORD '{self._password}'")
            server.execute("CREATE DATABASE survey_inbox OWNER survey_inbox")


@contextmanager
def running() -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="failover-") as folder:
        cluster = Cluster(Path(folder))
        try:
            for machine in cluster.machines:
                machine.start()
            cluster.create_database()
            yield cluster
        finally:
            for machine in cluster.machines:
                machine.destroy()


def send_signal(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _as_unprivileged_user() -> dict[str, Any]:
    """Popen's arguments for a user other than root, as whom PostgreSQL refuses to run."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

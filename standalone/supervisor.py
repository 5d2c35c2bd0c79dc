"""Keeps processes running, and leaves none behind, even if it is itself killed."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

from standalone.errors import CannotStart
from standalone.forks import Fork

Process = subprocess.Popen[bytes] | Fork

RESTART_PAUSE_SECONDS = 1
PR_SET_PDEATHSIG = 1
STANDARD_ERROR = 2
_libc = ctypes.CDLL(None)


class Interrupted(Exception):
    """Told to stop before everything had started."""


@dataclass
class Program:
    name: str
    command: Sequence[str]
    env: Mapping[str, str] | None = None
    log: IO[bytes] | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    is_server: bool = False  # servers stop last, so that the others can finish their work
    spawn_options: dict[str, Any] = field(default_factory=dict)
    is_fork: bool = False  # then `command` is one of our own, and has our settings


def own_command(*arguments: str) -> list[str]:
    """Without -P, a config.py in the working folder would shadow our package."""
    return [sys.executable, "-P", "-m", "config", *arguments]


def tie_to_this_process(how: signal.Signals) -> Callable[..., None]:
    """A function for a child to call, so that it gets the signal when we die."""
    parent = os.getpid()

    def tie(**_: object) -> None:
        if sys.platform == "linux":
            _libc.prctl(PR_SET_PDEATHSIG, int(how))
        if os.getppid() != parent:  # it died first, so no signal will come
            os._exit(1)

    return tie


class Supervisor:
    def __init__(self, grace_seconds: float, pid_file: Path | None = None) -> None:
        self._grace_seconds = grace_seconds
        self._pid_file = pid_file
        self._pid_file_is_stale = False
        self._running: dict[str, tuple[Program, Process, float]] = {}
        self._stop_requests = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self.stop_all()
        return kind is Interrupted

    def stop_all(self) -> None:
        running = [(program, process) for program, process, _ in self._running.values()]
        self._running.clear()
        self._stop([entry for entry in running if not entry[0].is_server])
        self._stop([entry for entry in running if entry[0].is_server])
        if self._pid_file:
            self._pid_file.unlink(missing_ok=True)

    def handle_signals(self) -> None:
        """The first signal stops everything gently; a second does not wait."""

        def note_request(*_: object) -> None:
            self._stop_requests += 1

        signal.signal(signal.SIGINT, note_request)
        signal.signal(signal.SIGTERM, note_request)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, note_request)

    def start(self, program: Program) -> None:
        self._running[program.name] = (program, _spawn(program), time.monotonic())
        self._pid_file_is_stale = True
        self._write_pid_file()

    def _write_pid_file(self) -> None:
        """On a full disk it stays as it is, and is written once there is room."""
        if self._pid_file and self._pid_file_is_stale:
            pids = {name: process.pid for name, (_, process, _) in self._running.items()}
            draft = self._pid_file.with_suffix(".new")
            with suppress(OSError):
                draft.write_text(json.dumps(pids))
                draft.replace(self._pid_file)
                self._pid_file_is_stale = False

    def run_once(self, program: Program) -> None:
        """Run a step to its end. It says itself why it failed."""
        process = _spawn(program)
        try:
            self.wait_until(lambda: process.poll() is not None, program.name, seconds=float("inf"))
        finally:
            self._stop([(program, process)])
        if process.returncode:
            raise CannotStart(f"The step `{program.name}` failed.")

    def wait_until(self, is_ready: Callable[[], bool], what: str, seconds: float = 90) -> None:
        deadline = time.monotonic() + seconds
        while not is_ready():
            self.stop_if_asked()
            if time.monotonic() > deadline:
                raise CannotStart(f"{what} did not start within {seconds:g} s.")
            self._restart_the_dead()
            time.sleep(0.05)

    def stop_if_asked(self) -> None:
        if self._stop_requests:
            raise Interrupted

    def run_until_stopped(self) -> None:
        while not self._stop_requests:
            self._restart_the_dead()
            time.sleep(0.2)

    def _restart_the_dead(self) -> None:
        for program, process, started in list(self._running.values()):
            if process.poll() is not None and time.monotonic() > started + RESTART_PAUSE_SECONDS:
                _say(f"{program.name} ended ({process.returncode}); restarting")
                _kill_group(process)
                self.start(program)
        self._write_pid_file()

    def _stop(self, running: list[tuple[Program, Process]]) -> None:
        for program, process in running:
            process.send_signal(program.stop_signal)
            process.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + self._grace_seconds
        for program, process in running:
            while process.poll() is None and time.monotonic() < deadline:
                if self._stop_requests > 1 and not program.is_server:
                    break
                time.sleep(0.02)
            _kill_group(process)
            process.wait()


def _say(line: str) -> None:
    """Past Python's buffer, where a line that a full disk refused would make each fork fail."""
    with suppress(OSError):
        os.write(STANDARD_ERROR, f"{line}\n".encode())


def _spawn(program: Program) -> Process:
    # If we are killed, nobody is left to follow up a gentle signal. The ledger mends what is cut.
    when_orphaned = program.stop_signal if program.is_server else signal.SIGKILL
    if program.is_fork:
        return Fork(program.command, program.log, tie_to_this_process(when_orphaned))
    return subprocess.Popen(
        program.command,
        env=program.env,
        stdin=subprocess.DEVNULL,
        stdout=program.log,
        stderr=program.log,
        start_new_session=True,  # so that Ctrl-C reaches only us, and we choose the order
        preexec_fn=tie_to_this_process(when_orphaned),
        **program.spawn_options,
    )


def _kill_group(process: Process) -> None:
    """A dead parent's children would keep its port, or its claims."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)

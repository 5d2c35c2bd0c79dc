"""Keeps processes running, and leaves none behind, even if it is itself killed."""

import ctypes
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from setproctitle import setproctitle

from config import cli
from standalone.errors import CannotStart

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RESTART_PAUSE_SECONDS = 1
PR_SET_PDEATHSIG = 1
STANDARD_ERROR = 2
_libc = ctypes.CDLL(None)


class Interrupted(Exception):
    """The supervisor was told to stop before everything had started."""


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


class Fork:
    """One of our commands in a fork, which shares our memory. It is used as a Popen is."""

    def __init__(
        self, arguments: Sequence[str], log: IO[bytes] | None, set_up: Callable[[], None]
    ) -> None:
        self._process = multiprocessing.get_context("fork").Process(
            target=_run_in_fork, args=[arguments, log, set_up]
        )
        # Unless it is blocked, a signal could reach our handlers in the child, and be lost.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        self.pid = self._process.pid or 0

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> None:
        self._process.join()


def _run_in_fork(
    arguments: Sequence[str], log: IO[bytes] | None, set_up: Callable[[], None]
) -> None:
    os.setsid()
    set_up()
    if log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    setproctitle(" ".join(["survey-inbox", *arguments]))
    sys.argv[1:] = [*arguments, "--skip-checks"]
    cli.main()


Process = subprocess.Popen[bytes] | Fork


class Child(NamedTuple):
    program: Program
    process: Process
    started_at: float


def own_command(*arguments: str) -> list[str]:
    # Without -P, a config.py in the working folder would shadow our package.
    return [sys.executable, "-P", "-m", "config", *arguments]


def tie_to_this_process(number: signal.Signals) -> Callable[..., None]:
    """Return a function for a child to call, so that it gets the signal when this process dies."""
    parent = os.getpid()

    def tie(**_: object) -> None:
        _libc.prctl(PR_SET_PDEATHSIG, int(number))
        if os.getppid() != parent:  # the parent died first, so no signal will come
            os._exit(1)

    return tie


class Supervisor:
    def __init__(self, grace_seconds: float, pid_file: Path | None = None) -> None:
        self._grace_seconds = grace_seconds
        self._pid_file = pid_file
        self._pid_file_is_stale = False
        self._children: dict[str, Child] = {}
        self._stop_requests = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self.stop_all()
        return kind is Interrupted

    def stop_all(self) -> None:
        children = list(self._children.values())
        self._children.clear()
        self._stop([child for child in children if not child.program.is_server])
        self._stop([child for child in children if child.program.is_server])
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
        self._children[program.name] = _spawn(program)
        self._pid_file_is_stale = True
        self._write_pid_file()

    def _write_pid_file(self) -> None:
        """Write the children's ids. On a full disk, a later call tries again."""
        if self._pid_file and self._pid_file_is_stale:
            pids = {name: child.process.pid for name, child in self._children.items()}
            draft = self._pid_file.with_suffix(".new")
            with suppress(OSError):
                draft.write_text(json.dumps(pids))
                draft.replace(self._pid_file)
                self._pid_file_is_stale = False

    def run_once(self, program: Program) -> None:
        """Run a step to its end. A step that fails prints its own reason."""
        child = _spawn(program)
        process = child.process
        try:
            self.wait_until(lambda: process.poll() is not None, program.name, seconds=float("inf"))
        finally:
            self._stop([child])
        if process.poll() != 0:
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
        for program, process, started_at in list(self._children.values()):
            may_restart = time.monotonic() > started_at + RESTART_PAUSE_SECONDS
            if process.poll() is not None and may_restart:
                _say(f"{program.name} ended ({process.poll()}); restarting")
                _kill_group(process)
                self.start(program)
        self._write_pid_file()

    def _stop(self, children: list[Child]) -> None:
        for program, process, _ in children:
            if process.poll() is None:
                os.kill(process.pid, program.stop_signal)
                os.kill(process.pid, signal.SIGCONT)
        deadline = time.monotonic() + self._grace_seconds
        for program, process, _ in children:
            while process.poll() is None and time.monotonic() < deadline:
                if self._stop_requests > 1 and not program.is_server:
                    break
                time.sleep(0.02)
            _kill_group(process)
            process.wait()


def _say(line: str) -> None:
    """Print unbuffered. A line left in Python's buffer by a full disk would fail each fork."""
    with suppress(OSError):
        os.write(STANDARD_ERROR, f"{line}\n".encode())


def _spawn(program: Program) -> Child:
    # If we are killed, nobody is left to follow up a gentle signal. The ledger mends what is cut.
    when_orphaned = program.stop_signal if program.is_server else signal.SIGKILL
    if program.is_fork:
        fork = Fork(program.command, program.log, tie_to_this_process(when_orphaned))
        return Child(program, fork, time.monotonic())
    process = subprocess.Popen(
        program.command,
        env=program.env,
        stdin=subprocess.DEVNULL,
        stdout=program.log,
        stderr=program.log,
        start_new_session=True,  # so that Ctrl-C reaches only us, and we choose the order
        preexec_fn=tie_to_this_process(when_orphaned),
        **program.spawn_options,
    )
    return Child(program, process, time.monotonic())


def _kill_group(process: Process) -> None:
    """Kill the process's children too, which would otherwise keep its port or its claims."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)

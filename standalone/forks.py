"""One of our own commands in a fork, which shares the memory of all that is loaded already."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import IO

from setproctitle import setproctitle

from config import cli

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Fork:
    """A forked command in a session of its own, with `pid`, `poll` and `wait` as in Popen."""

    def __init__(
        self, arguments: Sequence[str], log: IO[bytes] | None, set_up: Callable[[], None]
    ) -> None:
        self._process = multiprocessing.get_context("fork").Process(
            target=_run, args=[arguments, log, set_up]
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


def _run(arguments: Sequence[str], log: IO[bytes] | None, set_up: Callable[[], None]) -> None:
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

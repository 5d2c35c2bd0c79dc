"""The process that streams the log, has copies made and checked, and prunes them."""

import fcntl
import logging
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from multiprocessing.process import BaseProcess
from typing import IO

from django.conf import settings
from django.db import connection
from django.utils import timezone

from inbox.background.diagnosis import as_failure
from inbox.errors import DATABASE_AWAY, Failure
from inbox.phrases import phrase
from standalone.backups import copies, log, place, room, state
from standalone.backups.folder import Copy, Folder, Point, Series
from standalone.backups.state import Part
from standalone.supervisor import tie_to_this_process

logger = logging.getLogger(__name__)

ROUND_SECONDS = 2
# A check waits this long after its copy, so that it has some log to replay.
CHECK_AFTER = timedelta(minutes=5)
RETRY_AFTER = timedelta(minutes=30)
RETRY_FIRST_COPY_AFTER = timedelta(seconds=10)
PRUNE_EVERY = timedelta(minutes=1)


class Keeper:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lock: IO[str] | None = None
        self._series: Series | None = None
        self._stream: log.Stream | None = None
        self._awaited: Point | None = None  # the stream has yet to get this far
        self._has_streamed = False
        self._job: BaseProcess | None = None
        self._last_tried: Copy | None = None
        self._next_job_at = self._next_pruning_at = timezone.now()
        self._is_stopping = False

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._ask_to_stop)
        while not self._is_stopping:
            try:
                self.do_round()
            except DATABASE_AWAY:
                connection.close()  # the database's own alarm tells of this
            next_round_at = time.monotonic() + ROUND_SECONDS
            while time.monotonic() < next_round_at and not self._is_stopping:
                time.sleep(0.1)
        self._stop_job()
        self._stop_stream()

    def _ask_to_stop(self, *_: object) -> None:
        self._is_stopping = True

    def do_round(self) -> None:
        with _noting_problems(Part.LOG, self._folder, then=self._break_off):
            if self._stream is None:  # the folder may have been removed, or mounted since
                self._open_folder()
            self._prune()
            if room.is_needed_by_the_database(self._folder):
                self._stop_job()
                room.give_way(self._folder, self._series)
            self._start_next_job(self._keep_streaming())

    def _break_off(self) -> None:
        self._stop_stream()
        if room.spare_bytes() < 0:
            log.let_go()

    def _open_folder(self) -> None:
        folder, shares_the_disk = self._folder, room.shares_the_disk(self._folder)
        if shares_the_disk and place.recall(settings.HOME) == (str(folder.path), True):
            raise Failure(phrase("The disk of {folder} is not mounted", folder=str(folder.path)))
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._lock:
            self._lock.close()
        self._lock = (folder.path / "up.lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            cause = phrase("Another install backs up into {folder}", folder=str(folder.path))
            raise Failure(cause) from None
        advice = phrase(
            "The backups are in {folder}, on the same disk as the database. If that disk fails, "
            "both are lost. Set BACKUP_FOLDER to a folder on another disk.",
            folder=str(folder.path),
        )
        state.note_problem(Part.PLACE, advice if shares_the_disk else "")
        place.remember(settings.HOME, place.Place(str(folder.path), not shares_the_disk))

    def _prune(self) -> None:
        if self._series and timezone.now() >= self._next_pruning_at:
            self._folder.prune(state.kept_for(), self._series)
            if self._series.has_gap():
                self._series.copies()[-1].record_check(has_passed=False)  # so another is made
                state.note_problem(Part.CHECK, copies.DAMAGED_LOG)
            self._next_pruning_at = timezone.now() + min(PRUNE_EVERY, state.copy_interval())

    def _keep_streaming(self) -> Series:
        if self._stream and self._stream.has_ended:
            # A restart of PostgreSQL ends a stream too, so only a stream that did nothing is news.
            has_streamed, complaint = self._has_streamed, self._stop_stream()
            if not has_streamed:
                raise room.explain(self._folder, complaint)
        if self._stream is None:
            self._series = log.continue_or_begin(self._folder)
            self._stream = log.Stream(self._series)
        series = self._stream.series
        if self._awaited and self._stream.has_received(self._awaited):
            series.mark_as_reached(self._awaited)
            if series.copies():  # without a copy, the log restores nothing
                state.note_success(Part.LOG, self._awaited.time)
            self._awaited, self._has_streamed = None, True
        self._awaited = self._awaited or log.point_now()
        return series

    def _stop_stream(self) -> str:
        stream, self._stream, self._awaited, self._has_streamed = self._stream, None, None, False
        return stream.stop() if stream else ""

    def _start_next_job(self, series: Series) -> None:
        """Copy or check in a process of its own, since either may take hours."""
        if self._job and self._job.is_alive():
            return
        now, interval, made = timezone.now(), state.copy_interval(), series.copies()
        has_failed, self._job = self._job and self._job.exitcode != 0, None
        if has_failed:
            pause = min(RETRY_AFTER, interval) if made else RETRY_FIRST_COPY_AFTER
            self._next_job_at = now + pause
        if now < self._next_job_at:
            return
        newest = made[-1] if made else None
        if newest is None or newest.is_damaged:
            self._start_job(Part.COPY, partial(copies.make, self._folder, series))
            return
        age = now - newest.ended_at
        # Each copy gets one try before it is replaced, however late the clock has run.
        is_check_due = not newest.is_checked and age > min(CHECK_AFTER, interval / 4)
        if is_check_due and (age <= interval or newest != self._last_tried):
            self._last_tried = newest
            self._start_job(Part.CHECK, partial(copies.check, series))
        elif age > interval:
            self._start_job(Part.COPY, partial(copies.make, self._folder, series))

    def _start_job(self, part: Part, work: Callable[[], None]) -> None:
        tie = tie_to_this_process(signal.SIGKILL)

        def run() -> None:
            tie()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            if self._lock:
                self._lock.close()
            with _noting_problems(part, self._folder, then=_exit_as_failed):
                work()
                state.note_success(part, timezone.now())

        connection.close()  # a fork must not share it
        self._job = multiprocessing.get_context("fork").Process(target=run)
        self._job.start()

    def _stop_job(self) -> None:
        if self._job:
            self._job.kill()
            self._job.join()
            self._job = None
            copies.remove_leftovers(self._folder)


def _exit_as_failed() -> None:
    raise SystemExit(1)


@contextmanager
def _noting_problems(part: Part, folder: Folder, then: Callable[[], object]) -> Iterator[None]:
    """If the block fails, note the cause for the monitors, and call `then`."""
    try:
        yield
    except DATABASE_AWAY:
        raise
    except Exception as error:
        if isinstance(error, OSError):
            error = room.explain(folder, f"{error.filename or folder.path}: {error.strerror}")
        cause = as_failure(error).cause
        if state.note_problem(part, cause):
            logger.error("%s: %s", state.FAILING[part], cause)
        then()

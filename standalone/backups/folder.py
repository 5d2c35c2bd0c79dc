"""What lies in the backup folder.

    series_20270101_033000_000000/        one unbroken history of one database
        copy_20270101_033002_000000/      the whole database, named for when the copy ended
        log/                              every change since the oldest copy, in PostgreSQL's files
        reached.json                      how far the log is known to go

A new series begins after a restore, and whenever the log has a gap.
"""

import errno
import json
import os
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Self

from config.environment import Environment
from config.home import Home
from standalone.files import write_private

SEGMENT_BYTES = 16 * 2**20
SEGMENTS_PER_NAME_PART = 2**32 // SEGMENT_BYTES
PARTIAL = ".partial"  # the ending of the segment that is being written
STAMP = "%Y%m%d_%H%M%S_%f"


class Point(NamedTuple):
    """A place in the log, and the time at which the database was there."""

    position: int
    time: datetime


def position_of(text: str) -> int:
    """Read a place in the log as PostgreSQL writes it, such as 0/2A000028."""
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


def segment_number(file: Path) -> int:
    return int(file.name[8:16], 16) * SEGMENTS_PER_NAME_PART + int(file.name[16:24], 16)


def _stamp_now() -> str:
    return datetime.now(UTC).strftime(STAMP)


@dataclass(frozen=True)
class Copy:
    path: Path

    @property
    def ended_at(self) -> datetime:
        return datetime.strptime(self.path.name, f"copy_{STAMP}").replace(tzinfo=UTC)

    @property
    def archive(self) -> Path:
        return self.path / "base.tar.gz"

    @property
    def manifest(self) -> Path:
        return self.path / "backup_manifest"

    @property
    def first_segment(self) -> int:
        """The number of the first segment that the copy needs. 0 if it cannot tell."""
        try:
            start = json.loads(self.manifest.read_bytes())["WAL-Ranges"][0]["Start-LSN"]
            return position_of(start) // SEGMENT_BYTES
        except (FileNotFoundError, ValueError, LookupError):
            return 0

    @property
    def is_checked(self) -> bool:
        return (self.path / "checked").exists()

    @property
    def is_damaged(self) -> bool:
        return (self.path / "damaged").exists()

    def record_check(self, has_passed: bool) -> None:
        (self.path / ("checked" if has_passed else "damaged")).touch()


@dataclass(frozen=True)
class Series:
    path: Path

    @property
    def log(self) -> Path:
        return self.path / "log"

    @property
    def draft(self) -> Path:
        """Where a copy is written until it is whole."""
        return self.path / "draft"

    def keep_draft(self) -> None:
        self.draft.rename(self.path / f"copy_{_stamp_now()}")

    def copies(self) -> list[Copy]:
        """Oldest first."""
        return [Copy(path) for path in sorted(self.path.glob("copy_2*"))]

    def segments(self) -> list[Path]:
        """The log's files, oldest first."""
        return sorted(self.log.glob("[0-9A-F]" * 24 + "*"), key=segment_number)

    def segments_needed_by(self, copy: Copy) -> list[Path]:
        first_needed = copy.first_segment
        return [file for file in self.segments() if segment_number(file) >= first_needed]

    def has_gap(self) -> bool:
        """Whether a segment that the newest copy needs is missing."""
        numbers, copies = set(map(segment_number, self.segments())), self.copies()
        if not (numbers and copies):
            return False
        # A listing may miss the last but one, while it is being renamed.
        return not numbers.issuperset(range(copies[-1].first_segment, max(numbers) - 1))

    def reached(self) -> Point | None:
        try:
            position, time = json.loads((self.path / "reached.json").read_bytes())
            return Point(position, datetime.fromisoformat(time))
        except (FileNotFoundError, ValueError):
            return None

    def last_moment(self) -> datetime:
        """When the database last wrote to this series, as far as we can tell."""
        if reached := self.reached():
            return reached.time
        times = (file.stat().st_mtime for file in self.segments())
        return datetime.fromtimestamp(max(times, default=0), UTC)

    def mark_as_reached(self, point: Point) -> None:
        """Flush the log up to the point. pg_receivewal flushes a segment only when it is full."""
        try:
            self._flush_newest_segment(point)
        except FileNotFoundError:  # it may have been filled and renamed at that very moment
            self._flush_newest_segment(point)
        text = json.dumps([point.position, point.time.isoformat()])
        write_private(self.path / "reached.json", text)

    def _flush_newest_segment(self, point: Point) -> None:
        """The point's own segment may be an older one, which is flushed or even pruned by now."""
        segments = self.segments()
        if not segments or segment_number(segments[-1]) < (point.position - 1) // SEGMENT_BYTES:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self.log))
        with segments[-1].open("rb") as newest:
            os.fsync(newest.fileno())


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def of(cls, home: Home, env: Environment) -> Self:
        chosen = env.BACKUP_FOLDER
        return cls(chosen.expanduser().absolute() if chosen else home.default_backup_folder)

    def series(self) -> list[Series]:
        return [Series(path) for path in sorted(self.path.glob("series_2*"))]

    def begin_series(self) -> Series:
        series = Series(self.path / f"series_{_stamp_now()}")
        series.path.mkdir(mode=0o700)
        series.log.mkdir()
        return series

    def copies(self) -> list[Copy]:
        """Of every series, oldest first."""
        copies = (copy for series in self.series() for copy in series.copies())
        return sorted(copies, key=lambda copy: copy.ended_at)

    def spare_copies(self) -> list[Copy]:
        """All but the newest copy, and the newest that passed its check. Oldest first."""
        copies = self.copies()
        needed = copies[-1:] + [copy for copy in copies if copy.is_checked][-1:]
        return [copy for copy in copies if copy not in needed]

    def prune(self, kept_for: timedelta, current: Series | None) -> None:
        """Remove the spare copies that are damaged or old, and the log that no copy needs."""
        for copy in self.spare_copies():
            if copy.is_damaged or datetime.now(UTC) - copy.ended_at > kept_for:
                shutil.rmtree(copy.path)
        for series in self.series():
            if copies := series.copies():
                first_needed = copies[0].first_segment
                for file in series.segments():
                    if segment_number(file) < first_needed:
                        file.unlink()
            elif series != current:
                shutil.rmtree(series.path)

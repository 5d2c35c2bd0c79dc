"""Chapter after chapter on one install, which stays in its folder with the record so far."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from threading import Event, Thread

from simulator.settings import pager_url
from standalone.ports import free_port
from testbed import plans, wire
from testbed.soak import chapter, sabotage
from testbed.soak.chapter import Chapter
from testbed.stack import Stack

CHAPTER_MESSAGES, SABOTAGED_MESSAGES = 10_000, 500
KEPT_MINUTES = 5
PURGE_EVERY_SECONDS = 30
SETTINGS = {
    "HOSPITAL_PROFILE": wire.PROFILE,
    "LOG_LEVEL": "WARNING",
    # Short enough for faults of a few seconds to run into them.
    "INBOX_LEASE_SECONDS": "15",
    "INBOX_SWEEP_SECONDS": "1",
    "HTTP_TIMEOUT_SECONDS": "2",
    "DATABASE_TIMEOUT_SECONDS": "4",
    "LOOKUP_CACHE_SECONDS": "5",
    **{
        f"RETENTION_{what}_DAYS": str(KEPT_MINUTES / 24 / 60)
        for what in ("PAYLOAD", "MESSAGE", "CONTACT", "ANSWER")
    },
}


def soak(folder: Path, seed: int, messages: int, minutes: float) -> bool:
    """Run chapters until the record has so many messages or time is up. Return whether all held."""
    record, stop_at = folder / "chapters.jsonl", time.monotonic() + minutes * 60
    lines = record.read_text().splitlines() if record.exists() else []
    chapters = [Chapter(**json.loads(line)) for line in lines]
    with suppress(KeyboardInterrupt), _install(folder) as stack, _purging(stack):
        while _total(chapters, "messages") < messages and time.monotonic() < stop_at:
            left = messages - _total(chapters, "messages")
            done = chapter.run(stack, f"{seed} {len(chapters)}", min(left, CHAPTER_MESSAGES))
            with record.open("a") as file:
                print(json.dumps(asdict(done)), file=file)
            chapters.append(done)
            print(f"{len(chapters):>4}. {_described(done)}", flush=True)

    totals = ("messages", "answers", "urgent", "faults", "overlapping", "seconds")
    found = sum((Counter(each.breaches) for each in chapters), Counter[str]())
    print("In all:", ", ".join(f"{_total(chapters, name):,} {name}" for name in totals))
    print(
        f"FAILED: {dict(found)}. The log is in {folder}." if found else "No guarantee was broken."
    )
    return not found


def sabotaged() -> bool:
    """Return whether the judge passes a sound chapter, and finds each breach that is caused."""
    with tempfile.TemporaryDirectory() as folder, _install(Path(folder)) as stack:

        def found_in_a_chapter() -> dict[str, int]:
            done = chapter.run(stack, "sabotage", SABOTAGED_MESSAGES, with_faults=False)
            return dict(+Counter(done.breaches))

        found = found_in_a_chapter()
        are_right = [not found]
        print(f"{'no sabotage':<16} the judge found {found or 'nothing'}", flush=True)
        for breach in sabotage.SABOTAGE:
            with sabotage.causing(stack, breach):
                found = found_in_a_chapter()
            are_right.append(breach in found)
            print(f"{breach:<16} the judge found {found or 'NOTHING'}", flush=True)
    return all(are_right)


@contextmanager
def _install(folder: Path) -> Iterator[Stack]:
    folder.mkdir(parents=True, exist_ok=True)
    with Stack(0.05, True, MLLP_PORT=str(free_port()), **SETTINGS) as stack:
        stack.home, stack.log = folder.absolute() / "home", folder / "output.log"
        stack.environ["SURVEY_INBOX_HOME"] = str(stack.home)
        stack.environ["URGENT_ALERT_URLS"] = pager_url(stack.simulator.url)
        stack.up().with_sample_forms(with_urgent_answers=True)
        plans.load(stack)
        chapter.clear_leftovers(stack)
        yield stack


@contextmanager
def _purging(stack: Stack) -> Iterator[None]:
    """Start a purge again and again, since each of PostgreSQL's faults cuts one short."""
    over = Event()

    def purge_until_over() -> None:
        purge = stack.spawn("inbox_purge")
        while not over.wait(PURGE_EVERY_SECONDS):
            if purge.poll() is not None:
                purge = stack.spawn("inbox_purge")

    purger = Thread(target=purge_until_over)
    purger.start()
    try:
        yield
    finally:
        over.set()
        purger.join()


def _total(chapters: list[Chapter], name: str) -> int:
    return sum(getattr(each, name) for each in chapters)


def _described(done: Chapter) -> str:
    found = dict(+Counter(done.breaches))
    return (
        f"{done.messages:,} messages at {done.messages / max(1, done.seconds):.0f}/s through "
        f"{done.faults} faults; memory {done.memory_mb} MB; ledger {done.ledger_rows:,} rows in "
        f"{done.ledger_mb} MB; {f'FAILED: {found}' if found else 'held'}"
    )

import random
from contextlib import nullcontext
from threading import Event

from testbed.soak import running, storm


def test_however_fast_the_load_200000_messages_meet_1000_faults(monkeypatch):
    monkeypatch.setattr(storm, "DISRUPTIONS", {"nothing": [nullcontext]})
    monkeypatch.setattr(storm, "SECONDS", (0, 0))
    over_at_once = Event()
    over_at_once.set()
    struck = storm.run(None, random.Random(1), over_at_once, lambda: running.CHAPTER_MESSAGES)
    assert struck.faults * (200_000 // running.CHAPTER_MESSAGES) >= 1000

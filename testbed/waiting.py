import time
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

DEADLINE_SECONDS = 180  # it ends a hang, and is no check of speed


def eventually(
    probe: Callable[[], Value], what: str = "", seconds: float = DEADLINE_SECONDS
) -> Value:
    """Call `probe` until it gives a true value, and return that value."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what or 'a condition'}.")
        time.sleep(0.05)
    return value

import time
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


def eventually(probe: Callable[[], Value], what: str = "", seconds: float = 180) -> Value:
    """The first true value that `probe` gives. The deadline is for a hang, not a check of speed."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what or 'a condition'}.")
        time.sleep(0.05)
    return value

"""One row of the drill: what its fault works with, and what it found broken."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from testbed.sender import Sender
from testbed.stack import Stack
from testbed.waiting import eventually


@dataclass
class Round:
    stack: Stack
    sender: Sender
    messages: list[dict[str, str]]
    seconds: float  # how long a fault lasts
    expected_dead: int = 0
    ended_at: float = 0
    broken: list[str] = field(default_factory=list)  # what had to hold, and did not

    def demand(self, holds: bool, what: str) -> None:
        if not holds:
            self.broken.append(what)

    def in_thirds(self) -> list[list[dict[str, str]]]:
        third = len(self.messages) // 3
        return [self.messages[:third], self.messages[third : 2 * third], self.messages[2 * third :]]


def soon(probe: Callable[[], bool], seconds: float = 60) -> bool:
    """Wait as `eventually` does, but return False instead of raising at the deadline."""
    with suppress(TimeoutError):
        return eventually(probe, seconds=seconds)
    return False

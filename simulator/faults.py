"""Ways for a simulated service to misbehave."""

from dataclasses import dataclass
from typing import Literal

SERVICES = ("lookups", "results", "alimtalk")
MODES = ("ok", "fail", "refuse", "hang", "slow", "html", "lose-answer")


@dataclass
class Fault:
    mode: Literal["ok", "fail", "refuse", "hang", "slow", "html", "lose-answer"] = "ok"
    status: int = 500  # for "fail"
    headers: dict[str, str] | None = None  # for "fail"
    body: str = "The simulator was told to fail."  # for "fail"
    seconds: float = 3  # for "slow"
    only: str = ""  # strikes only requests whose method, path or body holds this
    times: int | None = None  # strikes only so many

    def strikes(self, request: str) -> bool:
        if self.mode == "ok" or self.only not in request or self.times == 0:
            return False
        if self.times:
            self.times -= 1
        return True

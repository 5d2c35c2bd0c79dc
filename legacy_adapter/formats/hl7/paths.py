"""Paths such as `PID-5.1`, `PID-3[5=MR].1` and `OBX[3.1=PHONE]-5`."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")
Place = tuple[int, ...]  # each number counts from 1, and leads one level down

NUMBER = r"[1-9]\d{0,3}"
PATH = re.compile(
    rf"/?(?P<segment>[A-Za-z][A-Za-z0-9]{{2}})(?:\[(?P<segments>[^]]+)])?"
    rf"(?:[-.](?P<field>{NUMBER})(?:\[(?P<repeats>[^]]+)])?(?P<place>(?:[-.]{NUMBER}){{0,2}}))?"
)
CONDITION = re.compile(rf"\s*({NUMBER}(?:\.{NUMBER}){{0,2}})\s*=(.*)")


class Choice(NamedTuple):
    """What a path's brackets ask of segments or repeats: a position, conditions, or nothing."""

    position: int = 0
    conditions: tuple[tuple[Place, frozenset[str]], ...] = ()

    def choose(
        self, items: Sequence[Item], text_at: Callable[[Item, Place], str | None]
    ) -> list[Item]:
        if self.position:
            return list(items[self.position - 1 : self.position])
        chosen = list(items)
        for place, wanted in self.conditions:
            chosen = [x for x in chosen if (text_at(x, place) or "").strip().upper() in wanted]
        return chosen


class Path(NamedTuple):
    segment: str
    segments: Choice
    field: int  # 0: the path ends at the segment
    repeats: Choice
    place: Place  # within the repeat


@cache
def parse(path: str) -> Path:
    if not (parts := PATH.fullmatch(path.strip())):
        raise ValueError("it is no HL7 path, such as PID-5.1, PID-3[5=MR].1 or OBX[3.1=CODE]-5")
    return Path(
        parts["segment"].upper(),
        _choice(parts["segments"]),
        int(parts["field"] or 0),
        _choice(parts["repeats"]),
        _place(parts["place"] or ""),
    )


def _choice(written: str | None) -> Choice:
    if written is None:
        return Choice()
    if re.fullmatch(NUMBER, written.strip()):
        return Choice(position=int(written))
    conditions = []
    for each in written.split(","):
        if not (condition := CONDITION.fullmatch(each)):
            raise ValueError(f"[{written}] is neither a position from 1 nor a test such as [5=MR]")
        wanted = frozenset(text.strip(" '\"").upper() for text in condition[2].split("|"))
        conditions.append((_place(condition[1]), wanted))
    return Choice(conditions=tuple(conditions))


def _place(written: str) -> Place:
    return tuple(map(int, re.findall(NUMBER, written)))

"""Which segments belong to a dispatch: its own, and those of its order, visit and patient."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

ENCLOSING = ("PID", "PV1", "ORC", "OBR")  # each may stand over several groups that follow it


class Group:
    """A segment, and those that follow it until the next group begins."""

    def __init__(self, segments: Iterable[str] = ()) -> None:
        self.segments: list[str] = []
        self.by_name: dict[str, list[str]] = {}
        self.size = 0
        self.found: dict[str, list[str | None]] = {}  # by path, since many dispatches may ask
        for segment in segments:
            self.add(segment)

    def add(self, segment: str) -> None:
        self.segments.append(segment)
        self.by_name.setdefault(segment[:3], []).append(segment)
        self.size += len(segment)


Scope = tuple[Group, ...]  # from the message's header inwards


def before_any(name: str, segments: list[str]) -> Iterator[str]:
    return takewhile(lambda segment: not segment.startswith(name), segments)


def scopes_led_by(leader: str, segments: list[str]) -> list[Scope]:
    """Give a scope for each `leader` segment. A new patient, visit or order ends inner groups."""
    earlier = [segment[:3] for segment in before_any(leader, segments)]
    levels = [*dict.fromkeys(name for name in earlier if name in ENCLOSING), leader]
    if "OBR" in levels and "ORC" not in levels:  # a later OBR may have an ORC, if the first has not
        levels.insert(levels.index("OBR"), "ORC")
    depths = {name: depth for depth, name in enumerate(levels, start=1)}
    innermost = Group()
    open_groups = {0: innermost}  # by depth
    scopes = []
    for segment in segments:
        if depth := depths.get(segment[:3]):
            open_groups = {outer: group for outer, group in open_groups.items() if outer < depth}
            open_groups[depth] = innermost = Group()
            if depth == len(levels):
                scopes.append(tuple(open_groups.values()))
        innermost.add(segment)
    return scopes

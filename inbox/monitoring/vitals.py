"""Signs of health that /health, the metrics, the dashboard and the technical alerts all report."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from inbox.alerts import sources, worker
from inbox.alerts.channels import Channel
from inbox.models import ChannelState, Heartbeat
from inbox.phrases import joined, phrase

OK = "ok"
NEARLY_FULL_SHARE = 0.1
PLENTY_BYTES = 5 * 2**30  # so that a huge disk is not called nearly full with this much free


@dataclass(frozen=True)
class Vital:
    name: str  # its key in /health, and its label in the metrics
    state: str = OK  # or a word or two for what is wrong
    headline: str = ""  # this and the advice are said only while something is wrong
    advice: str = ""
    screen: str = "admin:index"
    figures: Mapping[str, float] = field(default_factory=dict)  # by their names as metrics

    @property
    def is_well(self) -> bool:
        return self.state == OK


def channel_states() -> list[tuple[Channel, ChannelState]]:
    known = ChannelState.objects.in_bulk()
    return [(each, known.get(each.key, ChannelState(each.key))) for each in sources.all_channels()]


def reserve_of(total_bytes: int) -> int:
    """A disk of this size is nearly full once it has fewer bytes free."""
    return int(min(NEARLY_FULL_SHARE * total_bytes, PLENTY_BYTES))


def disk() -> Vital:
    """Measure the disk of the private PostgreSQL, or else of the home, if either exists."""
    private = settings.HOME.path / "postgres"
    folder = private if private.is_dir() else settings.HOME.path
    if not folder.is_dir():
        return Vital("disk")
    space = shutil.disk_usage(folder)
    is_nearly_full = space.free < reserve_of(space.total)
    return Vital(
        "disk",
        "nearly full" if is_nearly_full else OK,
        phrase("The disk is nearly full"),
        phrase(
            "{free} MB are free. Once it is full, nothing can be stored. Call an engineer.",
            free=f"{space.free // 10**6:,}",
        ),
        figures={"disk_free_bytes": space.free, "disk_total_bytes": space.total},
    )


def urgent_worker() -> Vital:
    at = Heartbeat.objects.filter(chore=worker.HEARTBEAT).values_list("at", flat=True).first()
    silence = timezone.now() - at if at else timedelta.max
    return Vital(
        "urgent_worker",
        "stalled" if silence > worker.STALLED_AFTER else OK,
        phrase("The urgent worker has stalled"),
        phrase("The web sends its alerts meanwhile, if it can. Call an engineer."),
        figures={"urgent_worker_timestamp_seconds": at.timestamp() if at else 0},
    )


def alert_channels() -> Vital:
    failing = [channel.label for channel, state in channel_states() if state.is_in_trouble]
    return Vital(
        "alert_channels",
        "failing" if failing else OK,
        phrase("An alert channel is failing"),
        phrase(
            "Its latest alert missed a recipient: {channels}. Mend it, and test it.",
            channels=joined("; ", failing),
        ),
        figures={"failing_alert_channels": len(failing)},
    )


# Other apps add theirs. A function gives None if this install has no such part.
VITALS: list[Callable[[], Vital | None]] = [disk, urgent_worker, alert_channels]


def measure_all() -> list[Vital]:
    return [vital for take in VITALS if (vital := take())]

"""A channel is one Apprise URL. This module makes one call to it, and keeps how that went."""

import logging
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from django.utils import timezone

from inbox.errors import storable
from inbox.keys import keyring
from inbox.models import ChannelState
from inbox.phrases import for_alerts, phrase

if TYPE_CHECKING:
    from apprise.plugins import NotifyBase

logger = logging.getLogger(__name__)

LONGEST_CALL_SECONDS = 120  # Apprise's timeouts end a silent call, but not one that trickles
MOST_OPEN_CALLS = 100  # to one channel: a call that trickles keeps its thread and its socket
LONGEST_ERROR = 300
ANY_URL = re.compile(r"\w+://\S+")
ADDRESS = re.compile(r"[+\d.]+|.+@.+")  # of a phone, a machine or a mailbox
SHORTEST_SECRET = 4


@dataclass(frozen=True)
class Channel:
    url: str = field(repr=False)
    label: str = field(compare=False)  # for screens and logs; it holds nothing of the URL

    @cached_property
    def key(self) -> str:
        """Stands for the URL in rows, whatever place the URL has in a setting."""
        return keyring.digest("alert channel", self.url)


class Alert(NamedTuple):
    notify_type: str  # Apprise's: "failure", "success" or "info"
    title: str
    body: str

    @classmethod
    def worded(cls, notify_type: str, headline: str, link: str, detail: str) -> "Alert":
        """The link comes before the detail, because a text message may be cut short."""
        first_line = for_alerts(headline)
        body = f"{first_line}\n{link}\n{for_alerts(detail)}"
        return cls(notify_type, f"Survey Inbox: {first_line}", body)


class Outcome(NamedTuple):
    is_delivered: bool  # to at least one recipient
    error: str = ""  # blank if every recipient got it


_open_calls: defaultdict[Channel, threading.Semaphore] = defaultdict(
    lambda: threading.Semaphore(MOST_OPEN_CALLS)
)


class Call:
    """An alert on its way to a channel, in a thread of its own. It asks no database."""

    def __init__(self, channel: Channel, alert: Alert, answer_seconds: float) -> None:
        self.began_at = timezone.now()
        self.seconds = 0.0  # how long the call took, once it has ended
        self._started = time.monotonic()
        self._outcome: Outcome | None = None
        self._reached: list[object] = []  # the recipients who have got the alert
        # A daemon, so that a channel which hangs cannot keep the process from ending.
        self._thread = threading.Thread(
            target=self._make, args=[channel, alert, answer_seconds], daemon=True
        )
        self._thread.start()

    def _make(self, channel: Channel, alert: Alert, answer_seconds: float) -> None:
        open_calls = _open_calls[channel]
        if not open_calls.acquire(blocking=False):
            self._outcome = Outcome(False, phrase("The channel did not answer."))
            return
        try:
            outcome = _send(channel.url, alert, answer_seconds, self._reached)
        except Exception as error:  # its text may quote the URL
            outcome = Outcome(False, type(error).__name__)
        open_calls.release()
        self.seconds = time.monotonic() - self._started
        self._outcome = outcome

    @property
    def has_reached_anyone(self) -> bool:
        """True from the first recipient on, while the call may still go through the others."""
        return bool(self._reached or (self._outcome and self._outcome.is_delivered))

    @property
    def outcome(self) -> Outcome | None:
        """None while the call lasts."""
        if self._outcome is None and time.monotonic() > self._started + LONGEST_CALL_SECONDS:
            return self._time_out()
        return self._outcome

    def wait(self) -> Outcome:
        self._thread.join(LONGEST_CALL_SECONDS)
        return self._outcome or self._time_out()

    def _time_out(self) -> Outcome:
        self.seconds = LONGEST_CALL_SECONDS
        return Outcome(self.has_reached_anyone, phrase("The channel did not answer."))


def from_setting(name: str, urls: Iterable[str]) -> list[Channel]:
    return [
        Channel(url, phrase("{setting}, URL {position}", setting=name, position=position))
        for position, url in enumerate(dict.fromkeys(urls), start=1)
    ]


def name_service(url: str) -> str:
    """Apprise's name for the kind of channel, such as "E-Mail". Blank if it cannot read the URL."""
    plugin = _plugin_for(url)
    return "" if plugin is None else str(plugin.service_name)


def load_state(channel: Channel) -> ChannelState:
    """The channel's stored state, or an empty state if it has never been called."""
    return ChannelState.objects.filter(key=channel.key).first() or ChannelState(channel.key)


def record(channel: Channel, outcome: Outcome, began_at: datetime) -> None:
    now = timezone.now()
    state, _ = ChannelState.objects.get_or_create(key=channel.key)
    if not outcome.is_delivered and state.delivered_at and state.delivered_at > began_at:
        return  # the channel has taken another alert while this call hung, so it is not failing
    if outcome.is_delivered:
        state.delivered_at = now
    if outcome.error:
        state.failed_at, state.error = now, storable(outcome.error, LONGEST_ERROR)
        if not state.failing_since:
            logger.warning("An alert to %s missed a recipient. See its last error.", channel.label)
            state.failing_since = now
    else:
        state.failing_since = None
    state.save()


def _plugin_for(url: str) -> "NotifyBase | None":
    import apprise  # large, so loaded only where alerts are on

    # With a deadline, Apprise would run every call in one small pool, which hanging calls fill.
    return apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(service_timeout=0))


def _send(url: str, alert: Alert, answer_seconds: float, reached: list[object]) -> Outcome:
    import apprise

    plugin = _plugin_for(url)
    if plugin is None:
        return Outcome(False, phrase("Apprise cannot read this URL."))
    plugin.optional = False  # or a failure would be reported as a success
    if len(plugin) > 1:
        plugin.retry = max(plugin.retry, 1)  # Apprise tries again only those who missed it
    # With Apprise's own 4 s, a slow gateway's every success would look like a failure.
    plugin.socket_read_timeout = max(plugin.socket_read_timeout, answer_seconds)
    _watch_recipients(plugin, reached)
    # Where a channel has no title, as with SMS, Apprise would put ours in front of the body.
    title = alert.title if plugin.title_maxlen > 0 else ""
    # As plain text, so that Apprise escapes it for channels that read HTML.
    with apprise.Apprise(plugin).notify(alert.body, title, alert.notify_type, "text") as result:
        if result:
            return Outcome(True)
        warnings = dict.fromkeys(entry.message for entry in result.logs())
    error = _without_secrets(" ".join(warnings), url)
    return Outcome(bool(reached), error or phrase("The channel did not take the alert."))


def _without_secrets(error: str, url: str) -> str:
    """An error may quote the URL, or a token or topic from its path. Addresses stay."""
    host_and_path = url.partition("://")[2].partition("?")[0]
    for part in re.split("[:/]", unquote(host_and_path)):
        if len(part) >= SHORTEST_SECRET and not ADDRESS.fullmatch(part):
            error = error.replace(part, "…")
    return ANY_URL.sub("…", error)


def _watch_recipients(plugin: Any, reached: list[object]) -> None:
    """Note who got the alert. Apprise only tells whether all did, and a retry floods the rest."""
    mark_delivered = plugin.mark_delivered

    def note(key: object, per_message: bool = False) -> None:
        if not per_message:  # such a mark is for an icon or the like
            reached.append(key)
        mark_delivered(key, per_message)

    plugin.mark_delivered = note

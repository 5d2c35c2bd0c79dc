"""Start-up checks of settings whose type alone does not make them right."""

from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.core import checks
from django.utils.module_loading import import_string

from inbox.alerts import channels
from inbox.phrases import phrase

Faults = Iterator[tuple[str, str]]  # a setting's name, and what is wrong with it
TAG = "settings"


def setting_check(find_faults: Callable[[], Faults]) -> Callable[[], Faults]:
    def check(**_: Any) -> list[checks.CheckMessage]:
        return [
            checks.Error(f"The setting {name} is wrong: {fault}.") for name, fault in find_faults()
        ]

    checks.register(check, TAG)
    return find_faults


def import_faults(name: str) -> Faults:
    try:
        import_string(getattr(settings.ENV, name))
    except ImportError as error:
        yield name, f"it names no class ({error})"


def why_alerts_would_lack_a_link() -> str:
    """Blank if the link in an alert is known to lead to the console."""
    env = settings.ENV
    if env.TRUSTED_PROXIES and env.PUBLIC_URL and not env.ADMIN_URL:
        return phrase(
            "alerts link to the console, and behind a proxy its address need not be PUBLIC_URL. "
            "Set it to the address at which staff log in"
        )
    return ""


def channel_faults(name: str) -> Faults:
    """Check a setting that lists Apprise URLs."""
    urls = getattr(settings.ENV, name)
    for position, url in enumerate(urls, start=1):
        if not channels.name_service(url):
            yield name, f"Apprise cannot read URL number {position}"
    if urls and settings.ENV.SERVE == "all" and (why := why_alerts_would_lack_a_link()):
        yield "ADMIN_URL", why


@setting_check
def alert_settings() -> Faults:
    return channel_faults("ALERT_URLS")

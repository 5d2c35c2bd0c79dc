"""Alerts to staff, on any channel that Apprise has a URL for."""

from collections.abc import Iterable, Iterator

from inbox.keys import keyring
from inbox.outbound.service import Unavailable
from inbox.phrases import phrase


def by_subject(urls: Iterable[str]) -> dict[str, str]:
    """Each channel is a subject of its own, so that a dead one delays no other."""
    return {keyring.digest("alert channel", url): url for url in urls}


def alert(kind: str, title: str, body: str) -> dict[str, str]:
    """Some channels show no title, so the body has it too."""
    return {"notify_type": kind, "title": f"Survey Inbox: {title}", "body": f"{title}\n{body}"}


def notify(url: str, alert: dict[str, str]) -> None:
    """One try. Call it inside `Service.call`."""
    import apprise  # large, so loaded only where alerts are on

    # As plain text, so that Apprise escapes it for channels that read HTML.
    if not apprise.Apprise(url).notify(**alert, body_format="text"):  # type: ignore[arg-type]
        raise Unavailable(phrase("The channel did not take the alert."))


def faults(urls: Iterable[str]) -> Iterator[str]:
    for position, url in enumerate(urls, start=1):
        import apprise

        if not apprise.Apprise.instantiate(url):
            yield f"Apprise cannot read URL number {position}"

"""Clients that keep trying while the install is disrupted."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event
from typing import TypeVar

import httpx

from simulator.patients import Page
from testbed.waiting import eventually

Value = TypeVar("Value")

PATIENCE_SECONDS = 300


def insist(attempt: Callable[[], Value], what: str, aborted: Event) -> Value | None:
    """Repeat the attempt until it gives a true value. A lost connection is a failed attempt."""

    def try_once() -> Value | None:
        if aborted.is_set():
            raise InterruptedError
        with suppress(httpx.TransportError):
            return attempt()
        return None

    return eventually(try_once, what, PATIENCE_SECONDS)


def answer(phone: httpx.Client, link: str, answers: Mapping[str, object], aborted: Event) -> None:
    """Reload the link until it opens, answer, and press Send until the page gives an outcome.

    A link that has closed, or is unknown, ends the tries. The judge then misses the answer.
    """

    def try_to_open() -> Page | None:
        page = Page(phone, link)
        return None if page.opened.is_server_error else page

    page = insist(try_to_open, "the patient's page", aborted)
    if page and page.has_questions:
        page.fill_in(answers)
        insist(lambda: page.send().status_code in (303, 410), "the patient's Send", aborted)

"""The sample burst's first patients at their links, so that the demo has answers to show."""

import html
import re
import time
from collections.abc import Mapping
from contextlib import suppress

import httpx

from simulator import burst
from simulator.server import Simulator

ACTIVE = 90  # the others stay silent
URGENT, DECLINES_SURVEY, DECLINES_ALL = (3, 39), 5, 6
WRITES = (3, 9, 21)
OF_CARDIOLOGY = (269, 271)  # the second leaves an urgent answer unsent
CANNOT_WALK = "3"
HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')


def hidden_fields(page: httpx.Response) -> dict[str, object]:
    """The fields that a browser posts back beside the answers."""
    return {name: html.unescape(value) for name, value in HIDDEN_FIELD.findall(page.text)}


def send_answers(phone: httpx.Client, link: str, answers: Mapping[str, object]) -> httpx.Response:
    """Open the link and press Send. Press it again if the page asks about blank questions."""
    page = phone.get(link)
    page = phone.post(link, data={**hidden_fields(page), **answers})
    if page.status_code == httpx.codes.OK:
        page = phone.post(link, data={**hidden_fields(page), **answers})
    return page


def play(simulator: Simulator) -> None:
    """Each patient acts once, on the first notice."""
    seen: set[int] = set()
    with httpx.Client(timeout=60, trust_env=False) as phone:
        while True:
            for notice in list(simulator.alimtalk.messages):
                number = burst.patient_at(notice["recipientNo"])
                if (0 < number <= ACTIVE or number in OF_CARDIOLOGY) and number not in seen:
                    seen.add(number)
                    with suppress(httpx.TransportError):
                        _act(phone, notice["url"], number)
            time.sleep(1)


def _act(phone: httpx.Client, link: str, number: int) -> None:
    if number in (DECLINES_SURVEY, DECLINES_ALL):
        choice = "decline_all" if number == DECLINES_ALL else "decline_survey"
        phone.post(f"{link}?decline", data={"choice": choice})
    elif number in OF_CARDIOLOGY:
        button = {"save": "1"} if number == OF_CARDIOLOGY[1] else {}
        send_answers(phone, link, {"q1": 1, "q3": 0, "q4": CANNOT_WALK, **button})
    elif number % 2:  # the burst gives these PAIN01, and the others QOL02
        walking = CANNOT_WALK if number in URGENT else number % 3
        pain = {"q1": 0, "q2": [1, 2], "q3": number % 4, "q4": walking}
        words = {"q5": "Worse at night."} if number in WRITES else {}
        send_answers(phone, link, {"consent0": "yes", **pain, **words})
    else:
        send_answers(phone, link, {"consent0": "yes", "q0": number % 3, "q1": number % 8})

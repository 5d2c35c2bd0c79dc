"""The sample burst's first patients at their links, so that the demo has answers to show."""

import html
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

import httpx

from simulator import burst
from simulator.server import Simulator

ACTIVE = 90  # the others stay silent
URGENT, DECLINES_SURVEY, DECLINES_ALL = (3, 39), 5, 6
WRITES = (3, 9, 21)
OF_CARDIOLOGY = (269, 271)  # the second leaves an urgent answer unsent
CANNOT_WALK = "3"
HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
FORM = re.compile(r'<form id="answers" method="post" action="(?P<action>[^"]*)"')
TEXT_BOX = re.compile(r'<(?:textarea|input type="(?!hidden|radio|checkbox))[^>]* name="([^"]+)"')


def hidden_fields(page: httpx.Response) -> dict[str, object]:
    """The fields that a browser posts back beside the answers."""
    return {name: html.unescape(value) for name, value in HIDDEN_FIELD.findall(page.text)}


class Page:
    """The page behind a link, which posts what a browser with the page's script posts."""

    def __init__(self, phone: httpx.Client, link: str) -> None:
        self._phone, self._address = phone, link
        self._fields: dict[str, object] = {}
        self.opened = phone.get(link)
        self.has_questions = self._read_form(self.opened)

    def fill_in(self, answers: Mapping[str, object]) -> Self:
        """Give the answers in turn. Each is autosaved, and stays on the page if that fails."""
        for name, value in answers.items():
            self._fields[name] = value
            self._fields["base"] = f"{self._fields['base']} {name}:"  # marks the field as changed
            with suppress(httpx.TransportError):
                reply = self._post(autosave="1")
                if reply.headers.get("Content-Type") == "application/json":
                    self._fields["base"] = reply.json()["base"]
        return self

    def save_for_later(self) -> httpx.Response:
        return self._post(save="1")

    def send(self) -> httpx.Response:
        """Press Send. Press it again if the page asks about blank questions."""
        reply = self._post()
        return self._post() if self._read_form(reply) else reply

    def _post(self, **button: str) -> httpx.Response:
        return self._phone.post(self._address, data=self._fields | button)

    def _read_form(self, page: httpx.Response) -> bool:
        """Take the address and the fields of the page's form. Return False if it has no form."""
        form = FORM.search(page.text)
        if form is None:
            return False
        self._address = self._address.partition("?")[0] + html.unescape(form["action"])
        empty_boxes = dict.fromkeys(TEXT_BOX.findall(page.text), "")
        self._fields = empty_boxes | self._fields | hidden_fields(page)
        return True


def send_answers(phone: httpx.Client, link: str, answers: Mapping[str, object]) -> httpx.Response:
    """Open the link, answer, and press Send. Return the last page, with no redirect followed."""
    page = Page(phone, link)
    return page.fill_in(answers).send() if page.has_questions else page.opened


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
        answers = {"q1": 1, "q3": 0, "q4": CANNOT_WALK}
        if number == OF_CARDIOLOGY[0]:
            send_answers(phone, link, answers)
        elif (page := Page(phone, link)).has_questions:
            page.fill_in(answers).save_for_later()
    elif number % 2:  # the burst gives these PAIN01, and the others QOL02
        walking = CANNOT_WALK if number in URGENT else number % 3
        pain = {"q1": 0, "q2": [1, 2], "q3": number % 4, "q4": walking}
        words = {"q5": "Worse at night."} if number in WRITES else {}
        send_answers(phone, link, {"consent0": "yes", **pain, **words})
    else:
        send_answers(phone, link, {"consent0": "yes", "q0": number % 3, "q1": number % 8})

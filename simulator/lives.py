"""The demo's patients who change: a new number, a death, a wrong number, a lock and a merge."""

import re
import time
from functools import partial

import httpx

from simulator import burst
from simulator.patients import send_answers

BIRTH_DATE, MOST_TRIES = "19480523", 5
PATIENCE_SECONDS = 60

Message = dict[str, str]


def play(intake_url: str, key: str, simulator_url: str, prefix: str) -> None:
    def send(*messages: Message) -> None:
        burst.send(intake_url, key, messages, progress=False)

    def about(survey: Message, kind: str, **fields: str) -> Message:
        message_id = f"{survey['msgId']}-{kind}"
        return {"msgType": kind, "patno": survey["patno"], "msgId": message_id, **fields}

    names = ("MOVES", "DIES", "WRONG", "LOCKED", "MERGED", "TWIN", "TWO")
    surveys = [_survey(prefix, name, place) for place, name in enumerate(names, 1)]
    moves, dies, wrong, locked, doubled, twin, two = surveys
    locked["birthDt"] = two["birthDt"] = BIRTH_DATE
    twin["mblNo"] = doubled["mblNo"]
    send(moves, _second(moves), dies, wrong, locked, doubled, twin, two, _second(two))

    with httpx.Client(timeout=60, trust_env=False) as phone:
        link_of = partial(_wait_for_link, phone, simulator_url)
        link_of(dies)  # the notice goes out before the death is reported
        send_answers(phone, link_of(moves), {"consent0": "yes", "q0": "1", "q1": "2"})
        phone.post(f"{link_of(wrong)}?not_me", data={"choice": "not_me"})
        for _ in range(MOST_TRIES):
            phone.post(link_of(locked), data={"birthDt": "19700101"})
    send(
        about(moves, "UPDATE", mblNo="010-0001-9101"),
        about(dies, "DECEASED"),
        about(doubled, "MERGE", priorPatno=twin["patno"]),
    )


def _survey(prefix: str, name: str, place: int) -> Message:
    return {
        "srvyDrawupNo": f"{prefix}-{name}",
        "patno": f"{70009000 + place:08}",
        "formCd": "QOL02",
        "srvyNo": "SV1",
        "patNm": f"Sample patient {name.lower()}",
        "mblNo": f"010-0001-{9000 + place}",
        "msgId": f"{prefix}-{name}",
    }


def _second(survey: Message) -> Message:
    number = f"{survey['srvyDrawupNo']}-2"
    return survey | {"srvyDrawupNo": number, "msgId": number}


def _wait_for_link(phone: httpx.Client, simulator_url: str, survey: Message) -> str:
    """Read the link off the simulated phone's page. Raise httpx.HTTPError if no notice comes."""
    stop_at = time.monotonic() + PATIENCE_SECONDS
    to = survey["mblNo"].replace("-", "")
    while time.monotonic() < stop_at:
        page = phone.get(f"{simulator_url}/phone", params={"to": to}).text
        if link := re.search(r'href="([^"]+/s/\w+)"', page):
            return link[1]
        time.sleep(0.2)
    raise httpx.TimeoutException("A sample patient got no notice.")

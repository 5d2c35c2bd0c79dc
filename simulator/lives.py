"""The demo's patients who change: a new number, a death, a wrong number, a lock and a merge."""

import re
import time

import httpx

from simulator import burst

BIRTH_DATE, MOST_TRIES = "19480523", 5
PATIENCE_SECONDS = 60

Message = dict[str, str]


def play(intake_url: str, key: str, simulator_url: str, prefix: str) -> None:
    def send(*messages: Message) -> None:
        burst.send(intake_url, key, messages, progress=False)

    def about(survey: Message, kind: str, **fields: str) -> Message:
        message_id = f"{survey['msgId']}-{kind}"
        return {"msgType": kind, "patno": survey["patno"], "msgId": message_id, **fields}

    moves, dies, wrong, locked, doubled, twin, two = (
        _survey(prefix, name, place)
        for place, name in enumerate(
            ("MOVES", "DIES", "WRONG", "LOCKED", "MERGED", "TWIN", "TWO"), 1
        )
    )
    locked["birthDt"] = two["birthDt"] = BIRTH_DATE
    twin["mblNo"] = doubled["mblNo"]
    send(moves, _second(moves), dies, wrong, locked, doubled, twin, two, _second(two))

    with httpx.Client(timeout=60, trust_env=False) as phone:
        links = [_link(phone, simulator_url, each) for each in (moves, dies, wrong, locked)]
        answers = {"consent0": "yes", "q0": "1", "q1": "2"}
        phone.post(links[0], data=answers)
        phone.post(f"{links[2]}?not_me", data={"choice": "not_me"})
        for _ in range(MOST_TRIES):
            phone.post(links[3], data={"birthDt": "19700101"})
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


def _link(phone: httpx.Client, simulator_url: str, survey: Message) -> str:
    """From the simulated phone's page. Raises httpx.HTTPError if no notice comes."""
    stop_at, to = time.monotonic() + PATIENCE_SECONDS, survey["mblNo"].replace("-", "")
    while time.monotonic() < stop_at:
        page = phone.get(f"{simulator_url}/phone", params={"to": to}).text
        if link := re.search(r'href="([^"]+/s/\w+)"', page):
            return link[1]
        time.sleep(0.2)
    raise httpx.TimeoutException("A sample patient got no notice.")

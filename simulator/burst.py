"""A burst of dispatches, posted one by one as the legacy system posts them."""

from collections.abc import Iterable

import httpx
from tqdm import tqdm


def messages(count: int = 273, unknown: int = 29, prefix: str = "DEMO") -> list[dict[str, str]]:
    """Make dispatches over three survey codes. `unknown` of them name a form that we lack."""
    with_unknown_form = {position * count // unknown for position in range(unknown)}
    return [
        {
            "srvyDrawupNo": f"{prefix}-{n + 1:04}",
            "patno": f"{70000001 + n:08}",
            "formCd": "PAIN07" if n in with_unknown_form else ("PAIN01", "QOL02")[n % 2],
            "srvyNo": f"SV{n % 3 + 1}",
            "patNm": f"Sample patient {n + 1}",
            "mblNo": f"010-0000-{n % 7000:04}",
            "msgId": f"{prefix}-M{n + 1}",
        }
        for n in range(count)
    ]


def patient_at(dialled: str) -> int:
    """Return which of the burst's patients has this mobile number, counted from 1, or else 0."""
    return int(dialled[-4:]) + 1 if dialled.startswith("0100000") else 0


def send(url: str, key: str, burst: Iterable[dict[str, str]], progress: bool = True) -> list[int]:
    """Post the messages and return their ids. Sending a burst again stores nothing twice."""
    authorized = {"Authorization": f"Bearer {key}"}
    with httpx.Client(headers=authorized, timeout=60, trust_env=False) as client:
        return [
            client.post(url, json=message, headers={"Idempotency-Key": message["msgId"]})
            .raise_for_status()
            .json()["id"]
            for message in tqdm(burst, "Sending", unit=" messages", disable=not progress)
        ]


def send_without_form(url: str, key: str, prefix: str) -> None:
    """Post a message that intake refuses, and keeps for an operator to correct."""
    [message] = messages(1, 0, f"{prefix}-REFUSED")
    message |= {"formCd": "", "patno": "70009999", "patNm": "Sample patient without a form"}
    authorized = {"Authorization": f"Bearer {key}"}
    httpx.post(url, json=message, headers=authorized, timeout=60, trust_env=False)

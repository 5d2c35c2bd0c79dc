"""Messages as they go over a socket, in the contract's format and those of two_formats.toml."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from testbed import mllp
from testbed.stack import KEY

Message = dict[str, str]
Writer = Callable[[str, Sequence[Message]], bytes]  # `batch` or `frame`

PROFILE = str(Path(__file__).with_name("two_formats.toml"))
BATCHES = "/batches"
ORDER_CONTROL = {"SEND": "NW", "CANCEL": "CA", "SUBMIT": "SC"}
ORDER = (
    "PID|1||{patno}||{patNm}||||||||{mblNo}\r"
    "ORC|{control}|{srvyDrawupNo}|{msgId}\r"
    "OBR|1|{srvyDrawupNo}||{formCd}^^^{srvyNo}\r"
)


def request(path: str, document: object) -> bytes:
    body = json.dumps(document)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    return f"{head}\r\n{body}".encode()


def batch(batch_id: str, messages: Sequence[Message]) -> bytes:
    return request(BATCHES, {"id": batch_id, "list": messages})


def frame(control_id: str, messages: Sequence[Message]) -> bytes:
    header = f"MSH|^~\\&|HIS|H|SURVEY|H|20270105093000|{KEY}|ORM^O01|{control_id}|P|2.5.1\r"
    orders = (
        ORDER.format(control=ORDER_CONTROL[each.get("msgType", "SEND")], **each)
        for each in messages
    )
    return mllp.framed((header + "".join(orders)).encode())

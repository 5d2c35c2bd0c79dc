"""A load generator light enough to share two cores with what it measures."""

import asyncio
import re
import time
from collections.abc import Iterable, Iterator

from testbed import phones, wire


def messages(count: int, subjects: int, prefix: str = "B") -> list[dict[str, str]]:
    return [
        {
            "srvyDrawupNo": f"{prefix}-{n % subjects}",
            "patno": f"{n % subjects:08}",
            "formCd": "PAIN01",
            "srvyNo": f"{prefix}-SV{n % 3}",
            "patNm": "Benchmark patient",
            "mblNo": "010-0000-1234",
            "msgId": str(n),
        }
        for n in range(count)
    ]


def new_patients(first: int, count: int) -> list[dict[str, str]]:
    """Make dispatches for patients whose phone numbers differ, and so identify their notices."""
    return [
        each
        | {
            "msgType": "SEND",
            "patNm": f"Patient {each['patno']}",
            "mblNo": phones.number(int(each["patno"])),
        }
        for each in messages(first + count, first + count)[first:]
    ]


def post(port: int, path: str, bodies: Iterable[dict[str, str]], connections: int) -> list[float]:
    return send(port, [wire.request(path, body) for body in bodies], connections)


def send(port: int, requests: list[bytes], connections: int = 1) -> list[float]:
    """Send over HTTP or MLLP, and return each answer's seconds. Any failure raises an error."""
    unsent = iter(requests)

    async def send_on_all() -> list[list[float]]:
        return await asyncio.gather(*(_connection(port, unsent) for _ in range(connections)))

    return [seconds for times in asyncio.run(send_on_all()) for seconds in times]


async def _connection(port: int, requests: Iterator[bytes]) -> list[float]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    for request in requests:
        started = time.perf_counter()
        writer.write(request)
        if request.startswith(b"POST"):
            await _http_success(reader)
        else:
            await _hl7_success(reader)
        times.append(time.perf_counter() - started)
    writer.close()
    return times


async def _http_success(reader: asyncio.StreamReader) -> None:
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"content-length: (\d+)", head, re.IGNORECASE)
    if not head.startswith(b"HTTP/1.1 200") or not length:
        raise RuntimeError(head.decode())
    await reader.readexactly(int(length[1]))


async def _hl7_success(reader: asyncio.StreamReader) -> None:
    if b"MSA|AA|" not in (ack := await reader.readuntil(b"\x1c\r")):
        raise RuntimeError(ack.decode())

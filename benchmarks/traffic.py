"""A load generator light enough to share two cores with what it measures."""

import asyncio
import json
import re
import time
from collections.abc import Iterable, Iterator

from testbed.stack import KEY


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


def post(port: int, path: str, bodies: Iterable[dict[str, str]], connections: int) -> list[float]:
    """Each answer's time in seconds. Any answer but 200 is an error."""
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
    head += "Content-Type: application/json\r\nContent-Length: "
    requests = iter(
        [f"{head}{len(body)}\r\n\r\n{body}".encode() for body in map(json.dumps, bodies)]
    )

    async def together() -> list[list[float]]:
        return await asyncio.gather(*(_connection(port, requests) for _ in range(connections)))

    return [seconds for times in asyncio.run(together()) for seconds in times]


async def _connection(port: int, requests: Iterator[bytes]) -> list[float]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    for request in requests:
        started = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head, re.IGNORECASE)
        if not head.startswith(b"HTTP/1.1 200") or not length:
            raise RuntimeError(head.decode())
        await reader.readexactly(int(length[1]))
        times.append(time.perf_counter() - started)
    writer.close()
    return times

"""Patients at their links, who post what the page's script posts. It is as light as `traffic`."""

import asyncio
import html
import json
import re
from collections.abc import Iterator
from urllib.parse import urlencode, urlsplit

from simulator.patients import HIDDEN_FIELD

AT_ONCE = 16
LENGTH = re.compile(r"^content-length: (\d+)", re.IGNORECASE | re.MULTILINE)
COOKIE = re.compile(r"^set-cookie: ([^;]+)", re.IGNORECASE | re.MULTILINE)


def answer(links: list[str], ticks: dict[str, str]) -> None:
    """Have each patient open the link, tick the answers one by one, and send them."""
    waiting = iter(links)

    async def on_all_connections() -> None:
        await asyncio.gather(*(_one_after_another(waiting, ticks) for _ in range(AT_ONCE)))

    asyncio.run(on_all_connections())


async def _one_after_another(links: Iterator[str], ticks: dict[str, str]) -> None:
    for link in map(urlsplit, links):
        reader, writer = await asyncio.open_connection("127.0.0.1", link.port)
        browser = _Browser(reader, writer, link.path)
        page = await browser.request(200)
        fields = {name: html.unescape(value) for name, value in HIDDEN_FIELD.findall(page)}
        for name, value in ticks.items():
            fields |= {name: value, "base": f"{fields['base']} {name}:"}
            state = json.loads(await browser.request(200, fields | {"autosave": "1"}))
            fields["base"] = state["base"]
        await browser.request(303, fields)
        await browser.request(200)
        writer.close()


class _Browser:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, path: str
    ) -> None:
        self._reader, self._writer, self._path = reader, writer, path
        self._cookie = ""

    async def request(self, status: int, fields: dict[str, str] | None = None) -> str:
        """Get the page, or post the fields to it. Any other status raises an error."""
        body = urlencode(fields or {})
        lines = [
            f"{'POST' if fields else 'GET'} {self._path}?lang=ko HTTP/1.1",
            "Host: localhost",
            f"Cookie: {self._cookie}",
            "Content-Type: application/x-www-form-urlencoded",
            f"Content-Length: {len(body)}",
        ]
        self._writer.write("\r\n".join([*lines, "", body]).encode())
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        length = LENGTH.search(head)
        if not head.startswith(f"HTTP/1.1 {status}") or not length:
            raise RuntimeError(head)
        if cookie := COOKIE.search(head):
            self._cookie = cookie[1]
        return (await self._reader.readexactly(int(length[1]))).decode()

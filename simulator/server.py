"""One HTTP server on loopback that plays the hospital, the AlimTalk provider and a pager."""

import json
import re
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import TypeAdapter, ValidationError

from simulator import pages
from simulator.alimtalk import Alimtalk
from simulator.faults import SERVICES, Fault, modes_of
from simulator.hospital import Hospital
from simulator.sender_profile import SenderProfile

LONGEST_HANG_SECONDS = 120
ALIMTALK = r"/alimtalk/v2\.3/appkeys/[^/]+"
BODILESS_STATUSES = (204, 304)


class Simulator(ThreadingHTTPServer):
    request_queue_size = 128
    faults: dict[str, Fault]

    def __init__(self, port: int = 0, speed: float = 1) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset(speed)

    def __enter__(self) -> Self:
        """Serve in the background."""
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @contextmanager
    def switched_off(self) -> Iterator[None]:
        """Refuse new connections, and break each open one at its next request."""
        self.__exit__()
        usual = self.faults
        self.faults = {service: Fault("refuse") for service in SERVICES}
        try:
            yield
        finally:
            self.faults = usual
            self.socket = socket.create_server(("127.0.0.1", self.server_port))
            self.__enter__()

    def reset(self, speed: float) -> None:
        self.hospital = Hospital(speed)
        self.alimtalk = Alimtalk()
        self.alerts: list[dict[str, str]] = []
        self.alert_times: list[float] = []  # when each alert came, by the monotonic clock
        self.faults = {service: Fault() for service in SERVICES}
        self.requests: Counter[str] = Counter()
        self.last_headers: dict[str, Mapping[str, str]] = {}

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that gave up is no news
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Simulator

    def do_GET(self) -> None:
        hospital, alimtalk = self.server.hospital, self.server.alimtalk
        address = urlsplit(self.path)
        secret, query = self.headers.get("X-Secret-Key", ""), dict(parse_qsl(address.query))
        if lookup := re.fullmatch(r"/surveys/([^/]+)(/consents)?", address.path):
            answer = hospital.consents_of if lookup[2] else hospital.survey
            self._serve("lookups", lambda _: answer(unquote(lookup[1])))
        elif re.fullmatch(f"{ALIMTALK}/messages", address.path):
            self._serve("alimtalk", lambda code: (200, alimtalk.search(secret, query, code)))
        elif re.fullmatch(f"{ALIMTALK}/senders/[^/]+", address.path):
            self._serve("alimtalk", lambda code: (200, alimtalk.sender(secret, code)))
        elif address.path == "/results":
            self._reply(200, json.dumps(hospital.results))
        elif address.path == "/phone":
            self._reply(200, pages.phone(alimtalk.on_phones(), query.get("to", "")), "text/html")
        elif address.path == "/pager":
            self._reply(200, pages.pager(self.server.alerts), "text/html")
        elif address.path == "/":
            page = pages.controls(self.server.faults, alimtalk.profile, hospital.results)
            self._reply(200, page, "text/html")
        else:
            self._reply(404, "{}")

    def do_POST(self) -> None:
        hospital, alimtalk = self.server.hospital, self.server.alimtalk
        body = self._read_body()
        if self.path == "/survey-results":
            self._serve("results", lambda _: hospital.take_result(json.loads(body)), body)
        elif re.fullmatch(f"{ALIMTALK}/messages", self.path):
            secret = self.headers.get("X-Secret-Key", "")
            send = partial(alimtalk.send, secret, self.headers.get("X-NC-API-IDEMPOTENCY-KEY", ""))
            self._serve("alimtalk", lambda code: (200, send(json.loads(body), code)), body)
        elif pager := re.fullmatch(r"/pager(?:/(\w+))?", self.path):
            self._serve("alerts", partial(self._take_alert, body, pager[1] or ""), body)
        elif self.path == "/profile" or self.path.removeprefix("/faults/") in SERVICES:
            self._take_form(dict(parse_qsl(body)))
        else:
            self._reply(404, "{}")

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are counted, not logged."""

    def _read_body(self) -> str:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError  # its sender was killed
        return body.decode()

    def _serve(
        self, service: str, act: Callable[[int], tuple[int, object]], body: str = ""
    ) -> None:
        """`act` does the service's work, given the result code that a fault asks for, or 0."""
        self.server.requests[service] += 1
        self.server.last_headers[service] = dict(self.headers)
        fault = self.server.faults[service]
        mode = fault.mode if fault.strikes(f"{self.command} {self.path} {body}") else "ok"
        if mode == "fail":
            self._reply(fault.status, fault.body, headers=fault.headers)
        elif mode == "html":
            self._reply(200, "<html><body>Down for maintenance</body></html>", "text/html")
        elif mode in ("ok", "slow", "code"):
            time.sleep(fault.seconds if mode == "slow" else 0)
            status, answer = act(fault.code if mode == "code" else 0)
            self._reply(status, json.dumps(answer))
        else:
            if mode == "lose-answer":
                act(0)
            if mode == "hang":
                self.connection.settimeout(LONGEST_HANG_SECONDS)
                self.rfile.read(1)  # until the client gives up
            self.close_connection = True

    def _take_alert(self, body: str, pager: str, code: int) -> tuple[int, object]:
        self.server.alert_times.append(time.monotonic())
        self.server.alerts.append(json.loads(body) | {"pager": pager})
        return 200, {}

    def _take_form(self, form: dict[str, str]) -> None:
        service = self.path.removeprefix("/faults/")
        try:
            if self.path == "/profile":
                self.server.alimtalk.profile = TypeAdapter(SenderProfile).validate_python(form)
            elif form.get("mode") in modes_of(service):
                self.server.faults[service] = TypeAdapter(Fault).validate_python(form)
            else:
                self._reply(400, json.dumps({"mode": modes_of(service)}))
                return
        except ValidationError as error:
            self._reply(400, json.dumps({each["loc"][0]: each["msg"] for each in error.errors()}))
        else:
            self._reply(303, "{}", headers={"Location": "/"})

    def _reply(
        self,
        status: int,
        text: str,
        media_type: str = "application/json",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        body = b"" if status in BODILESS_STATUSES else text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

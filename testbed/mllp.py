"""Both ends of a hospital's MLLP interface. They share no code with the product's."""

import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from testbed.waiting import DEADLINE_SECONDS

START, END = b"\x0b", b"\x1c\r"


def framed(message: bytes) -> bytes:
    return START + message + END


def fields(message: bytes, name: str, charset: str = "utf-8") -> list[list[str]]:
    """Split each segment of that name by HL7's numbers: `fields(ack, "MSA")[0][1]` is MSA-1."""
    text = message.decode(charset)
    segments = [line.split(text[3]) for line in text.split("\r") if line.startswith(name)]
    return [[name, text[3], *each[1:]] if name == "MSH" else each for each in segments]


def code_of(ack: bytes) -> str:
    return fields(ack, "MSA", "latin-1")[0][1]


def order(
    control_id: str,
    *surveys: str,
    patient: str = "00012345",
    phone: str = "010-0000-1234",
    action: str = "NW",
) -> bytes:
    """An ORM^O01 that the example profile reads, with an order for each survey number."""
    segments = [
        f"MSH|^~\\&|EMR|WARD|SURVEY|HQ|20270301101500||ORM^O01|{control_id}|P|2.5.1",
        f"PID|1||{patient}^^^WARD^MR||홍^길동||||||||{phone}^PRN^CP",
        "PV1|1|O||||||||ONC",
        *(f"ORC|{action}|{survey}\rOBR|1|{survey}||PAIN01" for survey in surveys),
    ]
    return "".join(f"{segment}\r" for segment in segments).encode()


def ack(message: bytes, code: str = "AA", text: str = "") -> bytes:
    control_id = fields(message, "MSH", "latin-1")[0][10]
    return f"MSH|^~\\&|EMR||||20270301||ACK|1|P|2.5.1\rMSA|{code}|{control_id}|{text}\r".encode()


class Line:
    """One blocking connection. It raises OSError once the other end has gone."""

    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""

    @classmethod
    def to(cls, port: int, timeout: float = DEADLINE_SECONDS) -> Self:
        return cls(socket.create_connection(("127.0.0.1", port), timeout))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, message: bytes) -> bytes:
        """Send a message, and give its ACK."""
        self.socket.sendall(framed(message))
        return self.receive()

    def receive(self) -> bytes:
        while END not in self._unread:
            if not (data := self.socket.recv(2**16)):
                raise ConnectionError("The other end closed the connection.")
            self._unread += data
        frame, _, self._unread = self._unread.partition(END)
        return frame.removeprefix(START)


class ReceivingHospital(socketserver.ThreadingTCPServer):
    """Records each message. `answer` gives the bytes to write back, or None to hang up."""

    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"mllp://127.0.0.1:{self.server_address[1]}"
        self.messages: list[bytes] = []
        self.answer: Callable[[bytes], bytes | None] = lambda message: framed(ack(message))

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def results(self) -> list[dict[str, str]]:
        """The ORUs of the example profile, under the contract's names."""
        return [
            {
                "resultId": fields(message, "MSH")[0][10],
                "srvyDrawupNo": fields(message, "OBR")[0][2],
                "resultCd": fields(message, "OBX")[0][5],
            }
            for message in list(self.messages)
        ]


class _Handler(socketserver.BaseRequestHandler):
    server: ReceivingHospital

    def handle(self) -> None:
        with suppress(OSError):
            line = Line(self.request)
            while True:
                message = line.receive()
                self.server.messages.append(message)
                if (answer := self.server.answer(message)) is None:
                    return
                self.request.sendall(answer)

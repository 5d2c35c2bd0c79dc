"""The drill's faults in which intake is killed with a batch, or an HL7 frame, in hand."""

import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import psycopg

from testbed import wire
from testbed.round import Round
from testbed.stack import Stack
from testbed.waiting import eventually

STORED = "SELECT count(*) FROM inbox_message WHERE box = 'inbox'"
WAITS_FOR_ITS_KEYS = """
SELECT FROM pg_locks WHERE relation = 'inbox_idempotencykey'::regclass AND NOT granted
"""


@dataclass(frozen=True)
class Transport:
    program: str
    port_setting: str
    encode: wire.Writer
    success: bytes


HTTP = Transport("web", "PORT", wire.batch, b"HTTP/1.1 200")
MLLP = Transport("mllp", "MLLP_PORT", wire.frame, b"MSA|AA|")


def killed_in_the_middle(transport: Transport, round: Round) -> None:
    """Kill intake with a request half sent, then before its commit, then before its answer."""
    stack = round.stack
    moments = (_half_sent, _before_the_commit, _after_the_commit)
    for moment, messages in zip(moments, round.in_thirds(), strict=True):
        request = transport.encode(messages[0]["msgId"], messages)
        before = _stored(stack)
        with _connected(stack, transport) as connection, moment(stack, connection, request):
            stack.signal(transport.program, signal.SIGKILL)
        expected = len(messages) if moment is _after_the_commit else 0
        round.demand(_stored(stack) - before == expected, "all of a request stored, or none")
        eventually(partial(_is_accepted, stack, transport, request), "the retry", seconds=120)
        round.demand(_stored(stack) - before == len(messages), "each stored once after the retry")
        round.sender.acknowledged += messages


@contextmanager
def _half_sent(stack: Stack, connection: socket.socket, request: bytes) -> Iterator[None]:
    connection.sendall(request[: len(request) // 2])
    yield


@contextmanager
def _before_the_commit(stack: Stack, connection: socket.socket, request: bytes) -> Iterator[None]:
    """Hold intake at its idempotency keys, which it writes after every row."""
    with psycopg.connect(stack.setting("DATABASE_URL")) as database:
        database.execute("LOCK inbox_idempotencykey IN SHARE MODE")
        connection.sendall(request)
        eventually(lambda: database.execute(WAITS_FOR_ITS_KEYS).rowcount, "intake to be held")
        yield


@contextmanager
def _after_the_commit(stack: Stack, connection: socket.socket, request: bytes) -> Iterator[None]:
    """Wait for the commit, and never read the answer."""
    before = _stored(stack)
    connection.sendall(request)
    eventually(lambda: _stored(stack) > before, "the commit")
    yield


def _is_accepted(stack: Stack, transport: Transport, request: bytes) -> bool:
    with suppress(OSError), _connected(stack, transport) as connection:
        connection.sendall(request)
        return transport.success in connection.recv(2**16)
    return False


def _connected(stack: Stack, transport: Transport) -> socket.socket:
    return socket.create_connection(("127.0.0.1", int(stack.setting(transport.port_setting))), 60)


def _stored(stack: Stack) -> int:
    return int(stack.sql(STORED)[0][0])

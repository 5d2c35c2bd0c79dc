"""Frames, limits and stopping. No test here has a database."""

import queue
import socket
import threading
from asyncio import StreamReader
from ipaddress import ip_network

import pytest

from legacy_adapter.intake import receiving
from legacy_adapter.intake.mllp import server
from legacy_adapter.profile.routes import BATCH_BYTES
from testbed.mllp import END, START, ack, code_of, fields, framed, order
from testbed.waiting import DEADLINE_SECONDS, eventually
from tests.support.sockets import listens


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    """The numbers of the surveys that intake would have stored."""
    numbers = []

    def receive(routes, arrival):
        reception = receiving.read(routes, arrival)
        numbers.extend(found.message.survey_number for found in reception.found)
        return reception

    monkeypatch.setattr(receiving, "receive", receive)
    return numbers


def msa(answer):
    return fields(answer, "MSA")[0][1:]


def is_closed(line):
    with pytest.raises(ConnectionError):
        line.receive()
    return True


def held_bytes(listening):
    return sum(len(each.stream.buffer) for each in list(listening.server.connections))


def test_an_ack_gets_no_answer(line):
    line.socket.sendall(framed(ack(order("M0"))))
    assert msa(line.send(order("M1", "S-1"))) == ["AA", "M1"]


def test_a_frame_may_come_byte_by_byte(line, monkeypatch):
    feed_data, arrived = StreamReader.feed_data, queue.Queue()
    monkeypatch.setattr(StreamReader, "feed_data", lambda *given: arrived.put(feed_data(*given)))
    *most, last = framed(order("M1", "S-1"))
    for byte in most:
        line.socket.sendall(bytes([byte]))
        arrived.get(timeout=DEADLINE_SECONDS)
    line.socket.sendall(bytes([last]))
    assert msa(line.receive()) == ["AA", "M1"]


@pytest.mark.parametrize("between", [b"", b"\r\n", b"\0\0keepalive\x1c\r", START])
def test_joined_frames_are_answered_in_order(line, between, stored):
    numbers = [f"S-{number}" for number in range(5)]
    line.socket.sendall(b"".join(between + framed(order(each, each)) for each in numbers))
    assert [msa(line.receive()) for _ in numbers] == [["AA", each] for each in numbers]
    assert stored == numbers


def test_a_frame_that_is_abandoned_for_another_is_not_read(line, stored):
    line.socket.sendall(START + order("M1", "S-1"))
    assert msa(line.send(order("M2", "S-2"))) == ["AA", "M2"]
    assert stored == ["S-2"]


def test_a_frame_that_is_broken_off_is_not_read(line, stored):
    line.socket.sendall(START + order("M1", "S-1"))
    line.socket.shutdown(socket.SHUT_WR)
    assert msa(line.receive()) == ["AR", "M1", "The frame was broken off before its end."]
    assert stored == []


def test_a_message_without_its_start_block_is_told_so(line):
    line.socket.sendall(order("M1", "S-1") + END)
    assert msa(line.receive()) == ["AR", "M1", "The frame does not begin with the byte 0x0B."]


def test_a_stalled_frame_ends_and_an_idle_line_stays(listening, configure):
    configure(WEB_READ_SECONDS=0.5)
    idle, stalled = listening.line(), listening.line()
    stalled.socket.sendall(START + order("M1", "S-1"))
    assert msa(stalled.receive()) == ["AR", "M1", "The frame did not end within 0.5 s."]
    assert is_closed(stalled)
    assert code_of(idle.send(order("M2", "S-2"))) == "AA"


def test_stalled_frames_hold_up_no_other(listening):
    for _ in range(20):
        listening.line().socket.sendall(START + b"MSH|")
    assert code_of(listening.line().send(order("M1", "S-1"))) == "AA"
    assert len(listening.server.connections) == 21


@pytest.mark.parametrize("excess", [1, 2 * BATCH_BYTES])
def test_a_frame_that_is_too_large_is_refused_and_the_line_goes_on(line, excess):
    large = (order("M1", "S-1") + b"NTE|").ljust(BATCH_BYTES + excess, b"x")
    assert msa(line.send(large)) == ["AE", "M1", "The body is over 4096 KiB."]
    assert msa(line.send(large[:BATCH_BYTES].replace(b"M1", b"M2"))) == ["AA", "M2"]


def test_large_frames_share_a_limit_that_spares_small_ones(listening, monkeypatch):
    monkeypatch.setattr(server, "SHARED_BYTES", 150_000)
    first, second = listening.line(), listening.line()
    first.socket.sendall((START + order("M1", "S-1")).ljust(149_999))
    eventually(lambda: held_bytes(listening) == 149_999)
    assert code_of(second.send(order("M2", "S-2"))) == "AA"
    second.socket.sendall((START + order("M3", "S-3")).ljust(server.OWN_BYTES + 1))
    assert msa(second.receive())[:2] == ["AR", "M3"]


def test_the_longest_idle_line_makes_room_for_a_new_one(listening, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 2)
    older, newer = listening.line(), listening.line()
    newer.send(order("M1", "S-1"))
    older.send(order("M2", "S-2"))
    assert code_of(listening.line().send(order("M3", "S-3"))) == "AA"
    assert is_closed(newer)
    assert code_of(older.send(order("M4", "S-4"))) == "AA"


def test_a_stranger_takes_no_admitted_senders_place(listening, line, monkeypatch, configure):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)
    line.send(order("M1", "S-1"))
    configure(INTAKE_ALLOWED_NETWORKS=[ip_network("192.0.2.0/24")])
    assert is_closed(listening.line())
    assert code_of(line.send(order("M2", "S-2"))) == "AA"


def test_a_sender_that_never_reads_is_dropped(listening, configure):
    configure(WEB_READ_SECONDS=0.2)
    line = listening.line()
    echoed = framed(order("M1").replace(b"ORM", b"ADT").replace(b"EMR", b"E" * 7000))

    def keep_sending():
        while True:
            line.socket.sendall(echoed)

    with pytest.raises(ConnectionError):
        keep_sending()


@pytest.mark.parametrize("ending", [END, b"x" * 9000], ids=["whole", "endless"])
def test_an_address_that_is_not_admitted_is_rejected(listening, configure, ending, stored):
    configure(INTAKE_ALLOWED_NETWORKS=[ip_network("192.0.2.0/24")])
    line = listening.line()
    line.socket.sendall(START + order("M1", "S-1") + ending)
    assert msa(line.receive()) == ["AR", "M1", "The sender's address is not admitted."]
    assert is_closed(line)
    assert stored == []


def test_stopping_finishes_what_has_arrived(listening, line, monkeypatch):
    receive, in_hand, go_on = receiving.receive, threading.Event(), threading.Event()

    def held(*arguments):
        in_hand.set()
        go_on.wait()
        return receive(*arguments)

    monkeypatch.setattr(receiving, "receive", held)
    line.socket.sendall(framed(order("M1", "S-1")) + framed(order("M2", "S-2")))
    eventually(in_hand.is_set)
    listening.ask_to_stop()
    eventually(lambda: not listens(listening.port))
    go_on.set()
    assert [code_of(line.receive()), code_of(line.receive())] == ["AA", "AA"]
    assert is_closed(line)


def test_stopping_ends_a_half_sent_frame_at_once(listening, line):
    line.socket.sendall(START + order("M1", "S-1"))
    eventually(lambda: held_bytes(listening))
    listening.ask_to_stop()
    assert msa(line.receive())[:2] == ["AR", "M1"]
    assert is_closed(line)

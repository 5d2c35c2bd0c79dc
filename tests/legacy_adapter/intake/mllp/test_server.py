import logging
import queue
import socket
import threading
from ipaddress import ip_network

import pytest
from django.db import OperationalError, connection

from inbox import intake
from inbox.models import Message
from legacy_adapter.formats.hl7.frames import FrameReader
from legacy_adapter.intake.mllp import server
from legacy_adapter.profile.routes import BATCH_BYTES
from testbed.mllp import END, START, ack, code_of, fields, framed, order
from testbed.stack import KEY
from testbed.waiting import DEADLINE_SECONDS, eventually
from tests.support.driving import PATIENT
from tests.support.profiles import example
from tests.support.sockets import listens


def stored():
    return [each.reading["srvyDrawupNo"] for each in Message.objects.order_by("id")]


def msa(answer):
    return fields(answer, "MSA")[0][1:]


def is_closed(line):
    with pytest.raises(ConnectionError):
        line.receive()
    return True


def held_bytes(listening):
    return sum(each.reader.held_bytes for each in list(listening.server.connections))


@pytest.fixture
def database_away(monkeypatch):
    """For one try."""
    accept_all, tries = intake.accept_all, []

    def failing(*arguments):
        tries.append(1)
        if len(tries) == 1:
            raise OperationalError("connection refused")
        return accept_all(*arguments)

    monkeypatch.setattr(intake, "accept_all", failing)


def test_orders_are_stored_by_the_time_of_their_ack(line):
    assert msa(line.send(order("M1", "S-1", "S-2"))) == ["AA", "M1"]
    assert stored() == ["S-1", "S-2"]


def test_one_bad_order_keeps_out_its_whole_message(line):
    answer = msa(line.send(order("M1", "S-1", "")))
    assert answer == ["AE", "M1", "Dispatch 2 of 2: ORC-2.1 is required, and is missing or blank."]
    assert stored() == []


def test_a_retry_with_a_new_time_is_stored_once(listening):
    message = order("M1", "S-1", "S-2")
    for each in (message, message.replace(b"20270301101500", b"20270301101530")):
        assert code_of(listening.line().send(each)) == "AA"
    assert stored() == ["S-1", "S-2"]


def test_another_senders_control_id_is_no_retry(line):
    line.send(order("M1", "S-1"))
    line.send(order("M1", "S-1").replace(b"|EMR|", b"|LAB|"))
    assert stored() == ["S-1", "S-1"]


def test_an_ack_gets_no_answer(line):
    line.socket.sendall(framed(ack(order("M0"))))
    assert msa(line.send(order("M1", "S-1"))) == ["AA", "M1"]


def test_a_frame_may_come_byte_by_byte(line, monkeypatch):
    feed_data, arrived = FrameReader.feed_data, queue.Queue()
    monkeypatch.setattr(FrameReader, "feed_data", lambda *given: arrived.put(feed_data(*given)))
    *most, last = framed(order("M1", "S-1"))
    for byte in most:
        line.socket.sendall(bytes([byte]))
        arrived.get(timeout=DEADLINE_SECONDS)
    line.socket.sendall(bytes([last]))
    assert msa(line.receive()) == ["AA", "M1"]


@pytest.mark.parametrize("between", [b"", b"\r\n", b"\0\0keepalive\x1c\r", START])
def test_joined_frames_are_answered_in_order(line, between):
    numbers = [f"S-{number}" for number in range(5)]
    line.socket.sendall(b"".join(between + framed(order(each, each)) for each in numbers))
    assert [msa(line.receive()) for _ in numbers] == [["AA", each] for each in numbers]
    assert stored() == numbers


def test_a_frame_that_is_abandoned_for_another_is_not_read(line):
    line.socket.sendall(START + order("M1", "S-1"))
    assert msa(line.send(order("M2", "S-2"))) == ["AA", "M2"]
    assert stored() == ["S-2"]


def test_a_frame_that_is_broken_off_is_not_read(line):
    line.socket.sendall(START + order("M1", "S-1"))
    line.socket.shutdown(socket.SHUT_WR)
    assert msa(line.receive()) == ["AR", "M1", "The frame was broken off before its end."]
    assert stored() == []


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
def test_an_address_that_is_not_admitted_is_rejected(listening, configure, ending):
    configure(INTAKE_ALLOWED_NETWORKS=[ip_network("192.0.2.0/24")])
    line = listening.line()
    line.socket.sendall(START + order("M1", "S-1") + ending)
    assert msa(line.receive()) == ["AR", "M1", "The sender's address is not admitted."]
    assert is_closed(line)
    assert stored() == []


def test_a_key_admits_a_sender_and_is_not_stored(listening, configure, use_profile):
    configure(INTAKE_ALLOWED_NETWORKS=[])
    use_profile(example("hl7").replace("[intake]", '[intake]\nkey = { field = "MSH-8" }'))
    assert code_of(listening.line().send(order("M1", "S-1"))) == "AR"
    keyed = order("M2", "S-2").replace(b"||ORM", f"|{KEY}|ORM".encode())
    assert code_of(listening.line().send(keyed)) == "AA"
    assert b"|***|ORM" in bytes(Message.objects.get().payload)


def test_while_the_database_is_away_the_sender_is_asked_again(line, database_away):
    assert [code_of(line.send(order("M1", "S-1"))) for _ in range(2)] == ["AR", "AA"]
    assert stored() == ["S-1"]


def test_a_message_that_wants_no_ack_waits_for_the_database(line, database_away):
    line.socket.sendall(framed(order("M1", "S-1").replace(b"2.5.1", b"2.5.1|||NE|NE")))
    assert msa(line.send(order("M2", "S-2"))) == ["AA", "M2"]
    assert stored() == ["S-1", "S-2"]


def test_a_database_connection_that_was_cut_is_replaced(line):
    line.send(order("M1", "S-1"))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert code_of(line.send(order("M2", "S-2"))) == "AA"


def test_stopping_finishes_what_has_arrived(listening, line, monkeypatch):
    accept_all, in_hand, go_on = intake.accept_all, threading.Event(), threading.Event()

    def held(*arguments):
        in_hand.set()
        go_on.wait()
        return accept_all(*arguments)

    monkeypatch.setattr(intake, "accept_all", held)
    line.socket.sendall(framed(order("M1", "S-1")) + framed(order("M2", "S-2")))
    eventually(in_hand.is_set)
    listening.ask_to_stop()
    eventually(lambda: not listens(listening.port))
    go_on.set()
    assert [code_of(line.receive()), code_of(line.receive())] == ["AA", "AA"]
    assert is_closed(line)


def test_nothing_of_a_patient_is_logged(line, database_away, caplog):
    caplog.set_level(logging.DEBUG)
    message = order("M1", "S-1").replace("길동".encode(), "길동\\Q\\\\Xzz\\\\".encode())
    codes = [code_of(line.send(each)) for each in (message, message, message + b"\xff")]
    assert codes == ["AR", "AA", "AE"]
    assert caplog.text
    assert not any(secret in caplog.text for secret in ("길동", PATIENT, "0000-1234"))

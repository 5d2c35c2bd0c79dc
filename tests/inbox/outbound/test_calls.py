import socket
import threading
import time
from contextlib import suppress
from datetime import timedelta
from email.utils import format_datetime

import httpx
import pytest
from django.utils import timezone

from inbox.errors import Outage
from inbox.models import Breaker, Message
from inbox.outbound import http
from simulator.faults import Fault
from standalone.ports import free_port
from tests.support.driving import age, codes, send, skip_waits, status_of, work


def test_a_blip_is_ridden_out_within_one_attempt(simulator):
    simulator.faults["lookups"] = Fault("fail", times=2)
    message = send()
    work()
    [attempt] = Message.objects.get(id=message).history.all()
    assert [(call["call"], call["result"]) for call in attempt.calls] == [
        ("survey", "It answered HTTP 500."),
        ("survey", "It answered HTTP 500."),
        ("survey", "answered"),
        ("consents", "answered"),
    ]


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        *((Fault("fail", status=code), f"HTTP {code}") for code in (503, 401, 403, 408, 429, 302)),
        (Fault("refuse"), "connection broke"),
        (Fault("hang"), "did not answer within 0.2 s"),
        (Fault("html"), "HTML page"),
        (Fault("fail", status=200, body="OK"), "not JSON"),
        (Fault("fail", status=200, body='{"grpCd": "ONC"}'), "validDays"),
        (Fault("fail", status=200, body=" " * 2000), "over 1000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_outage_uses_no_attempt_and_is_never_cached(simulator, configure, fault, detail):
    timeout = 0.2 if fault.mode == "hang" else 30
    configure(HTTP_TRIES=1, HTTP_TIMEOUT_SECONDS=timeout, HTTP_MAX_REPLY_BYTES=1000)
    simulator.faults["lookups"] = fault
    message = Message.objects.get(id=send())
    work()
    assert detail in message.history.get().detail
    assert (status_of(message.id)["status"], status_of(message.id)["attempts"]) == ("RECEIVED", 0)
    configure(HTTP_TIMEOUT_SECONDS=30)
    simulator.faults["lookups"] = Fault()
    skip_waits()
    work()
    assert codes(simulator.hospital) == ["REGISTERED"]


def test_setting_up_our_own_client_is_not_counted_against_the_service(simulator, monkeypatch):
    now, make_client = time.monotonic, httpx.Client

    def make_client_in_a_minute(**options):
        monkeypatch.setattr(time, "monotonic", lambda: now() + 60)
        return make_client(**options)

    monkeypatch.setattr(httpx, "Client", make_client_in_a_minute)
    http._client.cache_clear()
    assert http.exchange("GET", f"{simulator.url}/surveys/SV1", {}).status == 200


def test_retry_after_on_one_surveys_500_delays_only_its_message(simulator):
    simulator.faults["lookups"] = Fault("fail", headers={"Retry-After": "600"}, only="BROKEN")
    send(srvyDrawupNo="S-1", srvyNo="BROKEN")
    send(srvyDrawupNo="S-2")
    work()
    assert codes(simulator.hospital) == ["REGISTERED"]
    assert Message.objects.open().get().due_at > timezone.now() + timedelta(seconds=590)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_off_the_whole_service(simulator, as_date):
    until = timezone.now() + timedelta(seconds=600)
    header = format_datetime(until, usegmt=True) if as_date else "600"
    simulator.faults["lookups"] = Fault("fail", status=429, headers={"Retry-After": header})
    first = send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2", srvyNo="SV2")
    work()
    assert simulator.requests["lookups"] == 1
    for moment in (Message.objects.get(id=first).due_at, Breaker.objects.get().next_trials_at):
        assert moment > until - timedelta(seconds=2)


def test_a_message_outlasts_an_outage_for_96_hours_and_a_result_for_ever(simulator, configure):
    configure(HTTP_TRIES=1)
    simulator.faults |= {"lookups": Fault("fail"), "results": Fault("fail")}
    message = send()
    work()
    for hours, status in ((95, "RECEIVED"), (2, "DEAD"), (10_000, "DEAD")):
        age(Message.objects.all(), "outage_since", hours=hours)
        skip_waits()
        work()
        assert status_of(message)["status"] == status
    simulator.faults["results"] = Fault()
    skip_waits()
    work()
    [result] = simulator.hospital.results
    assert result["reason"] == "A service that the message depends on is unavailable."


def test_an_address_where_nothing_listens_is_an_outage():
    with pytest.raises(Outage, match="No connection could be made"):
        http.exchange("GET", f"http://127.0.0.1:{free_port()}", {})


def test_an_answer_that_trickles_for_ever_is_cut_off(configure):
    configure(HTTP_TIMEOUT_SECONDS=0.3)

    def trickle(server):
        with server.accept()[0] as caller, suppress(OSError):
            caller.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                caller.sendall(b" ")
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, args=[server], daemon=True).start()
        with pytest.raises(Outage, match="did not answer within"):
            http.exchange("GET", f"http://127.0.0.1:{server.getsockname()[1]}", {})

import socket
import time

import pytest

from legacy_adapter.outbound import lookups
from simulator.faults import Fault
from tests.support.driving import codes, command, send, work, work_to_the_end
from tests.support.racing import on_another_connection


@pytest.fixture
def six_minutes_later(monkeypatch):
    now = time.time
    return lambda: monkeypatch.setattr(time, "time", lambda: now() + 360)


def test_answers_are_kept_for_five_minutes_even_an_empty_list(hospital, six_minutes_later):
    assert lookups.look_up_terms("SV2") == lookups.look_up_terms("SV2")
    assert hospital.lookups == {"survey SV2": 1, "consents SV2": 1}
    six_minutes_later()
    lookups.look_up_terms("SV2")
    assert hospital.lookups.total() == 4


def test_zero_turns_it_off(hospital, configure):
    configure(LOOKUP_CACHE_SECONDS=0)
    assert lookups.look_up_terms("SV1") == lookups.look_up_terms("SV1")
    assert hospital.lookups.total() == 4


def test_not_configured_is_asked_again_each_time(hospital):
    send(srvyNo="UNCONFIGURED")
    work_to_the_end()
    assert hospital.lookups == {"survey UNCONFIGURED": 5}


@pytest.mark.django_db(transaction=True)
def test_concurrent_misses_make_one_call(hospital):
    hospital.speed = 0.3
    asking = [on_another_connection(lambda: lookups.look_up_terms("SV1")) for _ in range(6)]
    assert [len(each.result().consents) for each in asking] == [1] * 6
    assert hospital.lookups.total() == 2


@pytest.mark.parametrize("hung", [False, True])
def test_without_redis_there_is_a_warning_and_a_direct_call(hospital, settings, caplog, hung):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if hung:
            silent.listen()
        address = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        settings.CACHES = {"default": settings.CACHES["default"] | {"LOCATION": address}}
        assert lookups.look_up_terms("SV1").group_code == "ONC"
    assert "The lookup cache is away" in caplog.text


@pytest.mark.parametrize("serve_stale", [False, True])
def test_the_last_known_answer_is_served_only_if_asked_for(
    simulator, configure, six_minutes_later, serve_stale
):
    configure(LOOKUP_SERVE_STALE=serve_stale, HTTP_TRIES=1)
    lookups.look_up_terms("PAIN01")
    six_minutes_later()
    simulator.faults["lookups"] = Fault("fail")
    send()
    work()
    assert codes(simulator.hospital) == ["REGISTERED"] * serve_stale


def test_a_requeue_forgets_the_surveys_answers(hospital):
    hospital.surveys["PAIN01"] = {"grpCd": "WRONG", "validDays": 7}
    send()
    work_to_the_end()
    del hospital.surveys["PAIN01"]
    command("inbox_requeue", "--all-dead")
    work()
    assert codes(hospital) == ["FAILED", "REGISTERED"]

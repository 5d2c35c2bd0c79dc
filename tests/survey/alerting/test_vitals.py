"""What /health, the metrics and the dashboard say of urgent answers."""

from ipaddress import ip_network

import pytest

from inbox.models import ChannelState
from inbox.sweep import sweep
from simulator.faults import Fault
from survey.alerting.vitals import ChannelWatch
from survey.models import FollowUp, Form
from tests.support.driving import age, alerts_after, metrics
from tests.support.follow_ups import CLOSE, add_pager, answer_urgently
from tests.support.patient import ask
from tests.support.questionnaires import post_marks, scale


@pytest.fixture
def health(client):
    def ask_it():
        sweep()
        answer = client.get("/health")
        return {"code": answer.status_code, **answer.json()}

    return ask_it


def test_they_show_the_oldest_untaken_and_the_oldest_unclosed(
    its_page, simulator, clinician, health
):
    age(FollowUp.objects.all(), "opened_at", minutes=15)
    clinician.post(its_page, {"take": 1})
    answer_urgently(simulator, "S-2")
    age(FollowUp.objects.all(), "opened_at", minutes=5)
    for report in (health(), metrics()):
        assert 300 <= report["oldest_untaken_follow_up_seconds"] < 900
        assert 1200 <= report["oldest_unclosed_follow_up_seconds"] < 1800
    assert health()["code"] == 200


@pytest.mark.parametrize(("is_taken", "minutes"), [(False, 31), (True, 91)])
def test_one_that_has_needed_someone_for_long_is_trouble(
    its_page, clinician, health, is_taken, minutes
):
    clinician.post(its_page, {"take": 1} if is_taken else {})
    age(FollowUp.objects.all(), "opened_at", "taken_at", minutes=minutes)
    assert (health()["code"], health()["follow_ups"]) == (503, "neglected")
    assert metrics()['in_trouble{part="follow_ups"}'] == 1
    for act in ({"take": 1}, CLOSE):
        clinician.post(its_page, act)
    assert (health()["code"], health()["oldest_unclosed_follow_up_seconds"]) == (200, 0)


def test_marks_with_no_channel_show_everywhere_until_each_department_has_one(
    simulator, cardiology, operator, health, caplog
):
    assert health()["code"] == 200
    add_pager(simulator, "oncology", "--group", "ONC")
    report = ask(scale("mood", 0, 1), urgent=["mood=c1"])
    marking = f"/admin/survey/form/{Form.objects.get(code='PAIN01').pk}/urgent/"
    saved = post_marks(operator, marking, follow=True, urgent=["mood=c0"]).text
    ChannelWatch()()
    for shown in (report, saved, operator.get("/admin/").text, caplog.text):
        assert "Nobody is alerted to an urgent answer in CARD:" in shown
    assert (health()["code"], health()["urgent_channels"]) == (503, "missing")
    assert metrics()["departments_without_alert_channel"] == 1
    add_pager(simulator, "cardiology", "--group", "CARD")
    assert (health()["code"], "Nobody is alerted" in operator.get("/admin/").text) == (200, False)


def test_a_channel_that_fails_for_more_than_a_blip_is_trouble(follow_up, simulator, health):
    simulator.faults["alerts"] = Fault("fail")
    alerts_after(seconds=2)
    age(ChannelState.objects.all(), "failing_since", "failed_at", seconds=11)
    assert health()["code"] == 200
    alerts_after(seconds=5)
    assert (health()["code"], health()["alert_channels"]) == (503, "failing")
    simulator.faults["alerts"] = Fault()
    alerts_after(seconds=5)
    assert health()["code"] == 200


def test_a_proxy_that_is_set_up_after_a_channel_needs_the_consoles_address(
    simulator, configure, health
):
    add_pager(simulator, "ward")
    configure(TRUSTED_PROXIES=[ip_network("127.0.0.1")], PUBLIC_URL="https://survey.example.org")
    assert (health()["code"], health()["alert_links"]) == (503, "unknown")
    configure(ADMIN_URL="https://survey.inner.example.org:8443")
    assert health()["code"] == 200

"""Who hears of an urgent answer, and what they read."""

import pytest
from apprise.plugins.smseagle import NotifySMSEagle

from inbox.models import ChannelState
from simulator.faults import Fault
from simulator.settings import pager_url
from survey.models import Group
from tests.support.driving import NAME, PATIENT, alerts_after, command, work
from tests.support.follow_ups import add_pager, answer_urgently, paged

pytestmark = pytest.mark.usefixtures("marked", "pager", "cardiology")


def test_a_department_with_a_channel_gets_it_and_the_others_get_the_setting(simulator):
    add_pager(simulator, "cardiology", "--group", "CARD")
    for number, code, heard in (("S-2", "CARD1", ["cardiology"]), ("S-3", "SV2", [""])):
        answer_urgently(simulator, number, code)
        alerts_after(seconds=2)
        assert paged(simulator) == heard


def test_a_channel_for_all_is_heard_beside_a_departments_own(simulator):
    add_pager(simulator, "cardiology", "--group", "CARD")
    add_pager(simulator, "all")
    answer_urgently(simulator, "S-2", "CARD1")
    answer_urgently(simulator, "S-3")
    alerts_after(seconds=2)
    first_lines = {each["pager"]: each["message"].splitlines()[0] for each in simulator.alerts}
    assert first_lines == {"cardiology": "URGENT: Cardiology (CARD)", "all": "URGENT: CARD, ONC"}


def test_one_url_that_serves_in_two_ways_gets_one_alert(simulator):
    add_pager(simulator, "desk", "--group", "ONC")
    add_pager(simulator, "desk", "--after-minutes", 1)
    answer_urgently(simulator, "S-2")
    for minutes, heard in ((0.1, ["desk"]), (2, [])):
        alerts_after(minutes=minutes)
        assert paged(simulator) == heard


def test_an_escalation_is_heard_after_its_minutes(simulator):
    add_pager(simulator, "supervisor", "--group", "ONC", "--after-minutes", "7.5")
    answer_urgently(simulator, "S-2")
    for minutes, heard in ((0.1, [""]), (4, []), (3.5, ["supervisor"])):
        alerts_after(minutes=minutes)
        assert paged(simulator) == heard


def test_with_nothing_but_escalations_the_first_is_heard_at_once(simulator, configure):
    configure(URGENT_ALERT_URLS=[])
    add_pager(simulator, "first", "--after-minutes", 5)
    add_pager(simulator, "second", "--after-minutes", 9)
    answer_urgently(simulator, "S-2")
    alerts_after(seconds=2)
    assert paged(simulator) == ["first"]


@pytest.mark.parametrize(("has_own", "heard"), [(True, ""), (False, "technical")])
def test_the_technical_channels_get_it_only_if_it_has_no_other(
    simulator, configure, has_own, heard
):
    configure(ALERT_URLS=[pager_url(simulator.url, "technical")])
    configure(**{} if has_own else {"URGENT_ALERT_URLS": []})
    answer_urgently(simulator, "S-2")
    alerts_after(seconds=2)
    assert paged(simulator) == [heard]


def test_while_its_own_channel_is_down_all_are_called_but_other_departments(simulator, configure):
    configure(ALERT_URLS=[pager_url(simulator.url, "technical")])
    add_pager(simulator, "oncology", "--group", "ONC")
    add_pager(simulator, "cardiology", "--group", "CARD")
    add_pager(simulator, "supervisor", "--after-minutes", 60)
    simulator.faults["alerts"] = Fault("fail", only="/pager/oncology")
    answer_urgently(simulator, "S-2")
    alerts_after(seconds=2)
    assert paged(simulator) == []
    alerts_after(seconds=4.1)
    assert paged(simulator) == ["", "supervisor", "technical"]


def test_a_dead_channel_holds_up_no_other_and_keeps_its_own_state_when_reordered(
    simulator, configure
):
    urls = [pager_url(simulator.url, name) for name in ("dead", "well")]
    simulator.faults["alerts"] = Fault("refuse", only="/pager/dead")
    for number, order in (("S-2", urls), ("S-3", urls[::-1])):
        configure(URGENT_ALERT_URLS=order)
        answer_urgently(simulator, number)
        alerts_after(seconds=2)
        assert paged(simulator) == ["well"]
    assert ChannelState.objects.count() == 2
    assert "URL 1. OK." in command("list_alert_channels")
    assert "URL 2. FAILING." in command("list_alert_channels")


def test_a_channel_that_is_added_later_hears_of_what_waits(simulator, configure):
    configure(URGENT_ALERT_URLS=[])
    answer_urgently(simulator, "S-2")
    alerts_after(minutes=1)
    add_pager(simulator, "new")
    alerts_after(seconds=0)
    assert paged(simulator) == ["new"]


def test_an_erased_patients_follow_up_still_goes_to_her_department(simulator):
    add_pager(simulator, "cardiology", "--group", "CARD")
    answer_urgently(simulator, "S-2", "CARD1")
    work()
    command("erase_patient", PATIENT)
    alerts_after(seconds=2)
    assert paged(simulator) == ["cardiology"]


def test_it_names_the_department_and_nothing_of_the_patient(simulator):
    Group.objects.filter(code="ONC").update(name="Oncology")
    follow_up = answer_urgently(simulator, "S-2")
    alerts_after(seconds=2)
    [alert] = simulator.alerts
    link = f"http://127.0.0.1:8000/admin/survey/followup/{follow_up.pk}/change/"
    assert alert["message"].splitlines()[:2] == ["URGENT: Oncology (ONC)", link]
    for private in (NAME, PATIENT, "S-2", "0000-1234", "walk", "Pain"):
        assert private not in str(alert)


def test_as_an_sms_it_has_its_title_once_and_its_link_whole(
    simulator, configure, settings, monkeypatch
):
    """SMSEagle is a gateway that a hospital hosts itself, so its requests can come to a test."""
    settings.ADMIN_URL = "https://survey-inbox.clinical-systems.hospital.example.org:8443"
    Group.objects.filter(code="ONC").update(name="Haematology and oncology, " * 7)
    configure(URGENT_ALERT_URLS=[f"smseagle://token@127.0.0.1:{simulator.server_port}/15550000001"])
    follow_up = answer_urgently(simulator, "S-2")
    monkeypatch.setattr(NotifySMSEagle, "notify_path", "/pager")
    alerts_after(seconds=2)
    text = simulator.alerts[0]["params"]["message"]
    assert text.count("URGENT") == 1
    assert f"{settings.ADMIN_URL}/admin/survey/followup/{follow_up.pk}/change/" in text[:140]

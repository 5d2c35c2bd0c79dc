"""Managing channels, on the screen and by command."""

import pytest
from django.core.management import CommandError
from django.core.management.base import SystemCheckError
from django.db import connection

from inbox.keys import rotation
from inbox.models import AuditEntry, ChannelState
from simulator.faults import Fault
from simulator.settings import pager_url
from survey.models import AlertChannel, Group
from tests.support.driving import command
from tests.support.follow_ups import add_pager, paged
from tests.support.mail import REFUSED, mail_server

LIST = "/admin/survey/alertchannel/"
BEHIND_A_PROXY = {"TRUSTED_PROXIES": ["127.0.0.1"], "PUBLIC_URL": "https://survey.example.org"}


def press_test(client):
    [line] = client.get(LIST).context["lines"]
    return client.post(f"{LIST}test/", {"channel": line["state"].key}, follow=True).text


def test_an_administrator_adds_changes_and_removes_one(simulator, admin_client):
    onc = Group.objects.get(code="ONC")
    given = {"name": "Ward 7", "group": onc.pk, "after_minutes": 0}
    admin_client.post(f"{LIST}add/", given | {"address": pager_url(simulator.url, "s3cret")})
    page = f"{LIST}{AlertChannel.objects.get().pk}/"
    admin_client.post(f"{page}change/", given | {"address": "", "after_minutes": 5})
    channel = AlertChannel.objects.get()
    assert (channel.group, channel.after_minutes) == (onc, 5)
    assert channel.url == pager_url(simulator.url, "s3cret")
    admin_client.post(f"{page}delete/", {"post": "yes"})
    assert not AlertChannel.objects.exists()
    assert [*AuditEntry.objects.order_by("pk").values_list("action", flat=True)] == [
        f"{verb} alert channel" for verb in ("add", "change", "delete")
    ]


def test_its_url_is_sealed_and_is_on_no_page_and_in_no_log(simulator, admin_client, caplog):
    printed = add_pager(simulator, "s3cret")
    simulator.faults["alerts"] = Fault("fail")
    pages = [press_test(admin_client), command("list_alert_channels"), printed]
    page = f"{LIST}{AlertChannel.objects.get().pk}/change/"
    pages += [admin_client.get(url).text for url in (page, "/admin/", "/admin/inbox/auditentry/")]
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM survey_alertchannel, inbox_channelstate")
        stored = repr(cursor.fetchall())
    assert "s3cret" not in "".join([*pages, stored, caplog.text])
    sealed = {(each.table, each.column) for each in rotation.sealed_columns()}
    assert {("survey_alertchannel", "url"), ("inbox_channelstate", "error")} < sealed


def test_the_test_button_says_how_it_went_and_the_last_error_stays(simulator, admin_client):
    add_pager(simulator, "ward")
    simulator.faults["alerts"] = Fault("fail", status=503, times=1)
    assert "failed" in press_test(admin_client)
    page = press_test(admin_client)
    assert ("The test went to" in page, "503" in page, paged(simulator)) == (True, True, ["ward"])
    assert ChannelState.objects.get().failing_since is None


def test_a_channel_of_a_setting_is_listed_and_tested_too(simulator, pager, admin_client):
    assert "URGENT_ALERT_URLS, URL 1" in press_test(admin_client)
    assert "URGENT" not in pager[0]["message"]


def test_a_test_that_misses_one_recipient_is_no_success(db):
    with mail_server() as (url, delivered):
        command("add_alert_channel", url)
        with pytest.raises(CommandError, match=f"missed some recipients.*{REFUSED}"):
            command("test_alert_channel", AlertChannel.objects.get().pk)
    assert delivered == ["ward@example.org"]


def test_an_error_that_quotes_a_part_of_the_url_is_masked(simulator):
    command("add_alert_channel", f"ntfy://127.0.0.1:{simulator.server_port}/s3cret?mode=private")
    with pytest.raises(CommandError, match="topic '…'"):
        command("test_alert_channel", AlertChannel.objects.get().pk)


def test_a_url_that_calls_itself_optional_still_fails(simulator):
    command("add_alert_channel", f"{pager_url(simulator.url)}?optional=yes")
    simulator.faults["alerts"] = Fault("fail")
    with pytest.raises(CommandError, match="failed"):
        command("test_alert_channel", AlertChannel.objects.get().pk)


def test_an_operator_may_neither_see_nor_change_them(simulator, operator):
    add_pager(simulator, "ward")
    answers = [operator.get(LIST), operator.post(f"{LIST}add/"), operator.post(f"{LIST}test/")]
    assert {each.status_code for each in answers} == {403}


def test_the_command_can_run_twice_and_be_undone(marked, simulator):
    for _ in range(2):
        add_pager(simulator, "ward", "--group", " ONC ", "--name", "Ward 7")
    channel = AlertChannel.objects.get()
    assert f"#{channel.pk} Ward 7: ONC, at once." in command("list_alert_channels")
    assert "Nobody is alerted" in command("remove_alert_channel", channel.pk)
    assert not AlertChannel.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nonsense://s3cret"], "Apprise cannot read"),
        (["json://127.0.0.1:1/a,json://127.0.0.1:1/b"], "one URL at a time"),
        (["json://127.0.0.1:1", "--group", "onc"], "Group onc is not registered.*: ONC"),
        (["json://127.0.0.1:1", "--group", ""], "is not registered"),
        (["json://127.0.0.1:1", "--after-minutes=-1"], "--after-minutes"),
        (["json://127.0.0.1:1", "--after-minutes", "nan"], "--after-minutes"),
        (["json://127.0.0.1:1", "--after-minutes", "1e9"], "--after-minutes"),
    ],
)
def test_a_wrong_argument_is_named_and_adds_nothing(simulator, arguments, words):
    with pytest.raises(CommandError, match=words) as refusal:
        command("add_alert_channel", *arguments)
    assert ("s3cret" in str(refusal.value), AlertChannel.objects.count()) == (False, 0)


def test_an_unreadable_url_in_the_setting_stops_start_up(configure):
    configure(URGENT_ALERT_URLS=["nonsense://x"])
    with pytest.raises(SystemCheckError, match="URGENT_ALERT_URLS is wrong"):
        command("check")


def test_behind_a_proxy_there_is_no_channel_without_the_consoles_address(simulator, configure):
    configure(**BEHIND_A_PROXY)
    with pytest.raises(CommandError, match="ADMIN_URL"):
        add_pager(simulator, "ward")
    configure(URGENT_ALERT_URLS=[pager_url(simulator.url)])
    with pytest.raises(SystemCheckError, match="ADMIN_URL is wrong"):
        command("check")
    configure(ADMIN_URL="https://survey.inner.example.org:8443")
    assert "no issues" in command("check")

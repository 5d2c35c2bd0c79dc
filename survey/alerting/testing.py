"""Trying a channel with an alert that is about no patient."""

from typing import NamedTuple

from django.conf import settings

from inbox.access import audit
from inbox.alerts import channels
from inbox.alerts.channels import Alert, Call, Channel
from inbox.phrases import phrase
from survey.alerting.wording import worklist_url


class Result(NamedTuple):
    reached_all: bool
    report: str


def send_test(channel: Channel, actor: audit.Actor) -> Result:
    audit.record(actor, phrase("test alert channel"), channel.label)
    detail = phrase("It is about no patient. Check that you can open the link.")
    alert = Alert.worded("info", phrase("A test of this channel"), worklist_url(), detail)
    call = Call(channel, alert, settings.ENV.HTTP_TIMEOUT_SECONDS)
    outcome = call.wait()
    channels.record(channel, outcome, call.began_at)
    values = {"channel": channel.label, "error": outcome.error}
    if not outcome.is_delivered:
        return Result(False, phrase("The test of {channel} failed: {error}", **values))
    if outcome.error:
        report = phrase("The test of {channel} missed some recipients: {error}", **values)
        return Result(False, report)
    return Result(True, phrase("The test went to {channel}. Ask whether it arrived.", **values))

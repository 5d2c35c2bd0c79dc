"""The outbox topic that calls staff to a follow-up, again and again until one takes it on.

An alert is worded when it is sent, so one that has waited out an outage is still true.
"""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from inbox import ledger
from inbox.models import Box, Message
from inbox.outbound import channels
from inbox.outbound.service import Service
from inbox.phrases import counted, for_alerts, phrase
from inbox.topics import Consequences, Effect, Envelope, Reference, Settings, Topic
from survey.models import FollowUp


def urls(env: Settings) -> list[str]:
    return list(dict.fromkeys(env.URGENT_ALERT_URLS or env.ALERT_URLS))


def services() -> dict[str, Service]:
    """By URL. Under one breaker, a dead channel would stop the others."""
    return {
        url: Service(
            f"urgent-{position}", phrase("Urgent alerts, channel {position}", position=position)
        )
        for position, url in enumerate(urls(settings.ENV), start=1)
    }


def warnings(has_marks: bool) -> list[str]:
    if not has_marks or urls(settings.ENV):
        return []
    return [
        phrase(
            "Nobody is alerted to an urgent answer: it shows only on the dashboard. "
            "Have URGENT_ALERT_URLS set."
        )
    ]


def queue_first(follow_up: FollowUp) -> None:
    """Call this in the transaction that opens it."""
    for subject in sorted(_channels()):
        ledger.add(Envelope(TOPIC.name, subject, b"", {"follow_up": str(follow_up.pk)}))


@transaction.atomic
def queue_repeats() -> None:
    """One alert for all that wait. It also makes up for a web that knew of no channel."""
    long_ago = timezone.now() - timedelta(minutes=settings.ENV.URGENT_REPEAT_MINUTES)
    unheard = FollowUp.objects.untaken().filter(Q(alerted_at=None) | Q(alerted_at__lte=long_ago))
    if not (_channels() and unheard.exists()):
        return
    ledger.lock_all(_channels())
    behind = Message.objects.current().filter(topic=TOPIC.name).values_list("subject", flat=True)
    if unheard.exists():
        for subject in _channels().keys() - set(behind):
            ledger.add(Envelope(TOPIC.name, subject, b"", {}))


def _channels() -> dict[str, str]:
    return channels.by_subject(urls(settings.ENV))


def _deliver(envelope: Envelope) -> Effect | None:
    url, first_of = _channels().get(envelope.subject), envelope.reference.get("follow_up")
    untaken = FollowUp.objects.untaken().only("opened_at").order_by("pk")
    waiting = list(untaken.filter(pk=first_of) if first_of else untaken)
    if not (url and waiting):
        return None
    notify = partial(channels.notify, url, _alert_about(waiting))
    services()[url].call("notify", envelope.subject, notify)
    return partial(_note_as_alerted, [each.pk for each in waiting])


def _note_as_alerted(ids: list[int]) -> None:
    FollowUp.objects.filter(pk__in=ids).update(alerted_at=timezone.now())


def _alert_about(waiting: list[FollowUp]) -> dict[str, str]:
    oldest, *others = waiting
    since = f"{timezone.localtime(oldest.opened_at):%Y-%m-%d %H:%M}"
    if others:
        title = counted(
            "URGENT: {count} answer needs someone",
            "URGENT: {count} answers need someone",
            len(waiting),
        )
        words = phrase("Nobody has taken them on. The oldest came at {time}.", time=since)
        page = reverse("admin:survey_followup_changelist")
    else:
        title = phrase("URGENT: a patient's answer needs someone")
        words = phrase("Nobody has taken it on. It came at {time}.", time=since)
        page = reverse("admin:survey_followup_change", args=[oldest.pk])
    body = f"{for_alerts(words)}\n{settings.ADMIN_URL}{page}"
    return channels.alert("failure", for_alerts(title), body)


def _describe(reference: Reference) -> str:
    if reference:
        return _("Urgent alert, unless taken on by then")
    return _("Urgent alert again, unless taken on by then")


_REPEATS = phrase("Urgent alerts go on until their follow-ups are taken on.")
TOPIC = Topic(
    "urgent",
    phrase("Urgent alerts"),
    Box.OUTBOX,
    _deliver,
    _describe,
    slots=lambda env: len(urls(env)),  # a channel that hangs holds only its own
    can_be_superseded=False,
    consequences=Consequences(of_running_late="", of_giving_up=_REPEATS, of_dismissing=_REPEATS),
)

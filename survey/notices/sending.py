"""The outbox topic that sends a notice: after a last check, and never twice."""

from functools import partial
from typing import NoReturn

from django.conf import settings
from django.db.models import F
from django.utils import timezone, translation

from inbox.errors import Postponed
from inbox.ledger import prepared
from inbox.models import Box
from inbox.phrases import coded, joined, phrase
from inbox.topics import Consequences, Effect, Envelope, Settings, Topic
from survey.lifecycle import references
from survey.lifecycle.events import Outcome
from survey.links import tokens
from survey.models import Notice, Task
from survey.notices import (
    final_check,
    holds,
    limits,
    outbox,
    outcomes,
    phone_numbers,
    progress,
    provider,
    waves,
)
from survey.notices.final_check import Snapshot
from survey.notices.provider import SERVICE, Outgoing, Provider
from survey.patients import declines, names

LIMIT_WAIT_SECONDS = 3600
PATIENTS_LANGUAGE = "ko"  # the language of the template that the title goes into

FINDING_OUT = coded("notice_in_doubt", "Finding out whether an earlier try got through")
WHY_UNWANTED: dict[str, str] = {
    Task.Status.OPEN: phrase("A resend replaced it."),
    Task.Status.CANCELLED: phrase("The survey is cancelled."),
    Task.Status.SUBMITTED: phrase("The survey is answered at the hospital."),
    Task.Status.ANSWERED: phrase("The survey is answered."),
    Task.Status.DECEASED: phrase("The patient has died."),
    Task.Status.WITHDRAWN: phrase("The survey is withdrawn."),
}

# Gives a row unless the notice had been tried already.
MARK_AS_TRIED = """
UPDATE survey_notice SET tried_at = %(now)s WHERE id = %(id)s AND tried_at IS NULL RETURNING id
"""


def handle(envelope: Envelope, has_searched: bool = False) -> Effect | None:
    snapshot = final_check.read(envelope.reference["notice"])
    if snapshot is None:
        return None
    notice, sender = snapshot.notice, provider.configured()
    drop = _drop_if_unsendable(snapshot)
    # After a restore, even a notice that is to be dropped is looked up: it may have gone out.
    doubts = list(filter(None, [snapshot.lost_since, None if drop else notice.tried_at]))
    if sender and doubts and not has_searched:
        find = partial(sender.find, str(notice.id), min(doubts))
        if receipt := SERVICE.call("find", envelope.subject, find):
            return partial(outcomes.accept, notice, receipt)
        return handle(envelope, has_searched=True)  # a CANCEL may have come meanwhile
    if drop:
        return drop
    if sender is None:
        _postpone(holds.NO_PROVIDER)
    if cause := holds.why_all_wait() or snapshot.hold:
        _postpone(cause)
    is_requeued = notice.state == Notice.State.FAILED
    if is_requeued and limits.is_used_up_by_others(notice):
        raise Postponed(holds.DAILY_LIMIT, LIMIT_WAIT_SECONDS)

    try:
        send = partial(_send, sender, notice)
        receipt = SERVICE.call("send", envelope.subject, send, repeatable=False)
    except provider.BadNumber as failure:
        return partial(outcomes.give_up, notice, phrase("{cause}.", cause=failure.cause))
    except provider.LimitReached as failure:
        raise Postponed(failure.cause, LIMIT_WAIT_SECONDS) from None
    except provider.Repeated:
        # Either the notice is about to appear in the provider's list, or its key will lapse.
        raise Postponed(FINDING_OUT(), 2 * settings.ENV.INBOX_SWEEP_SECONDS) from None
    return partial(outcomes.accept, notice, receipt)


def _postpone(cause: str) -> NoReturn:
    if quiet_until := holds.end_of_quiet_hours():
        raise Postponed(cause, (quiet_until - timezone.now()).seconds + 1)
    raise Postponed(cause, settings.ENV.INBOX_SWEEP_SECONDS)


def _drop_if_unsendable(snapshot: Snapshot) -> Effect | None:
    """Return the effect that drops the notice, if it must never go out."""
    notice, dropped = snapshot.notice, Notice.State.DROPPED
    survey = notice.assignment
    if not snapshot.is_wanted:
        is_revoked = notice.revoked_at and survey.task.status == Task.Status.OPEN
        note = phrase("Its link was revoked.") if is_revoked else WHY_UNWANTED[survey.task.status]
        return partial(outcomes.end, notice, _with_doubt(note, notice), dropped)
    if survey.task.is_expired:
        note = _with_doubt(outcomes.EXPIRED, notice)
    elif declined := declines.find_survey_refusals(survey).declined:
        note = _with_doubt(declined[0].reason, notice)
    elif not phone_numbers.mobile_number(survey.recipient.phone or ""):
        # A script may register any number, and a provider might send to a stranger.
        note = _with_doubt(phrase("The mobile number is unusable."), notice)
    elif allowed_numbers() and survey.recipient.phone not in allowed_numbers():
        note = phrase("The number is not on the allow-list.")
    else:
        return None
    return partial(outcomes.give_up, notice, note, dropped)


def _with_doubt(note: str, notice: Notice) -> str:
    return joined(" ", [note, outcomes.IN_DOUBT]) if notice.tried_at else note


def allowed_numbers() -> list[str | None]:
    entries = settings.ENV.NOTICE_ALLOWED_NUMBERS.split(",")
    return [phone_numbers.mobile_number(entry) for entry in entries if entry.strip()]


def _send(sender: Provider, notice: Notice) -> str:
    recipient = notice.assignment.recipient
    token = notice.token or Notice.objects.get(pk=notice.first_id).token
    now = timezone.now()
    # Committed first: after a crash from here on, the next attempt looks before it sends.
    is_first_try = any(prepared.run(MARK_AS_TRIED, id=notice.pk, now=now))
    try:
        return sender.send(
            Outgoing(
                id=str(notice.id),
                idempotency_key=f"{notice.id}-{notice.refusals}",
                phone=recipient.phone,
                name=names.masked(recipient.name),
                title=notice.assignment.form.message_title or _neutral_title(),
                url=tokens.url_of(token),
                is_reminder=bool(notice.reminds_of),
                wave=waves.name_of(notice.tried_at or now),
            )
        )
    except provider.Rejected:
        if is_first_try:
            # Nothing went out, so the next try need not wait for this key to lapse.
            Notice.objects.filter(pk=notice.pk).update(tried_at=None, refusals=F("refusals") + 1)
        raise


@translation.override(PATIENTS_LANGUAGE)
def _neutral_title() -> str:
    return translation.pgettext("patient", "Patient survey")


def _on_dead(envelope: Envelope, reason: str) -> None:
    if notice := Notice.objects.filter(pk=envelope.reference["notice"]).first():
        # Only the hospital hears of the operator: the note outlasts the wait.
        note = _with_doubt(phrase("The notice could not be sent."), notice)
        outcomes.end(notice, note, Notice.State.FAILED, failed_in_doubt=bool(notice.tried_at))
        reason = phrase("The notice could not be sent, and waits for an operator.")
        outcomes.tell_hospital(notice, Outcome.NOTICE_FAILED, _with_doubt(reason, notice))


def _calls(env: Settings) -> int:
    is_custom = env.NOTICE_PROVIDER not in ("", provider.NHN_ALIMTALK)
    return int(env.limit_on_calls("NOTICE_CALLS", "NOTICE_SLOTS", is_delicate=is_custom))


TOPIC = Topic(
    holds.TOPIC,
    phrase("Notices to patients"),
    Box.OUTBOX,
    handle,
    describe=outbox.describe,
    on_dead=_on_dead,
    slots=lambda env: env.NOTICE_SLOTS,
    calls=_calls,
    identify=references.identify,
    can_be_superseded=False,  # `handle` itself drops a notice that is no longer wanted
    consequences=Consequences(
        of_requeueing=phrase(
            "A notice is dropped if its survey was answered, cancelled or resent since."
        ),
        of_running_late="",
        of_giving_up=phrase(
            "A notice is not sent again, though an earlier try may have arrived. The hospital gets "
            "NOTICE_FAILED if the survey still waits for it, unless it is a reminder."
        ),
    ),
    aftermaths=progress.describe_outbox_rows,
)

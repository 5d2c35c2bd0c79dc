"""The outbox topic that sends a notice: after a last check, and never twice."""

from functools import partial

from django.conf import settings
from django.db.models import F
from django.utils import timezone, translation

from inbox.errors import Postponed
from inbox.ledger import prepared
from inbox.models import Box
from inbox.phrases import coded, joined, phrase
from inbox.topics import Consequences, Effect, Envelope, Settings, Topic
from survey.lifecycle import references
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
from survey.notices.final_check import Look
from survey.notices.provider import (
    SERVICE,
    BadNumber,
    LimitReached,
    Outgoing,
    Provider,
    Rejected,
    Repeated,
)
from survey.patients import declines, names

LIMIT_WAIT_SECONDS = 3600
PATIENTS_LANGUAGE = "ko"  # that of the template which the title goes into

FINDING_OUT = coded("notice_in_doubt", "Finding out whether an earlier try got through")
WHY_UNWANTED: dict[str, str] = {
    Task.Status.OPEN: phrase("A resend replaced it."),
    Task.Status.CANCELLED: phrase("The survey is cancelled."),
    Task.Status.SUBMITTED: phrase("The survey is answered at the hospital."),
    Task.Status.ANSWERED: phrase("The survey is answered."),
    Task.Status.DECEASED: phrase("The patient has died."),
    Task.Status.WITHDRAWN: phrase("The survey is withdrawn."),
}

# Marks the notice as tried, and gives a row unless it was so already.
MARK_AS_TRIED = """
UPDATE survey_notice SET tried_at = %(now)s WHERE id = %(id)s AND tried_at IS NULL RETURNING id
"""


def handle(envelope: Envelope) -> Effect | None:
    look = _look_if_wanted(envelope)
    if not isinstance(look, Look):
        return look

    sender = provider.configured()
    if sender and look.notice.tried_at:
        find = partial(sender.find, str(look.notice.id), look.notice.tried_at)
        if receipt := SERVICE.call("find", envelope.subject, find):
            return partial(outcomes.accept, look.notice, receipt)
        look = _look_if_wanted(envelope)  # the search took its time
        if not isinstance(look, Look):
            return look
    notice, sweep = look.notice, settings.ENV.INBOX_SWEEP_SECONDS
    if (hold := holds.hold_on_all() or look.hold) or sender is None:
        quiet_until = holds.end_of_quiet_hours()
        raise Postponed(hold, (quiet_until - timezone.now()).seconds + 1 if quiet_until else sweep)
    if notice.state == Notice.State.FAILED and limits.has_had_its_notices(notice):  # requeued
        raise Postponed(holds.DAILY_LIMIT, LIMIT_WAIT_SECONDS)

    try:
        send = partial(_send, sender, notice)
        receipt = SERVICE.call("send", envelope.subject, send, repeatable=False)
    except BadNumber as failure:
        return partial(outcomes.give_up, notice, phrase("{cause}.", cause=failure.cause))
    except LimitReached as failure:
        raise Postponed(failure.cause, LIMIT_WAIT_SECONDS) from None
    except Repeated:
        # Either it is about to appear in the provider's list, or its key will lapse.
        raise Postponed(FINDING_OUT(), 2 * sweep) from None
    return partial(outcomes.accept, notice, receipt)


def _look_if_wanted(envelope: Envelope) -> Look | Effect | None:
    """Or else the effect that drops the notice, unless it has been erased."""
    look = final_check.at(envelope.reference["notice"])
    return look and (_dropping(look) or look)


def _dropping(look: Look) -> Effect | None:
    notice, dropped = look.notice, Notice.State.DROPPED
    survey = notice.assignment
    if not look.is_wanted:
        is_revoked = notice.revoked_at and survey.task.status == Task.Status.OPEN
        note = phrase("Its link was revoked.") if is_revoked else WHY_UNWANTED[survey.task.status]
        return partial(outcomes.end, notice, _with_doubt(note, notice), dropped)
    if survey.task.is_expired:
        note = _with_doubt(outcomes.EXPIRED, notice)
    elif declined := declines.of_survey(survey).declined:
        note = _with_doubt(declined[0].reason, notice)
    elif not phone_numbers.mobile_number(survey.recipient.phone or ""):
        # It passed a laxer check when it was stored, and a provider may take it all the same.
        note = _with_doubt(phrase("The mobile number is unusable."), notice)
    elif (allowed := allowed_numbers()) and survey.recipient.phone not in allowed:
        note = phrase("The number is not on the allow-list.")
    else:
        return None
    return partial(outcomes.give_up, notice, note, dropped)


def _with_doubt(note: str, notice: Notice) -> str:
    return joined(" ", [note, progress.IN_DOUBT]) if notice.tried_at else note


def allowed_numbers() -> list[str | None]:
    entries = settings.ENV.NOTICE_ALLOWED_NUMBERS.split(",")
    return [phone_numbers.mobile_number(entry) for entry in entries if entry.strip()]


def _send(sender: Provider, notice: Notice) -> str:
    recipient = notice.assignment.recipient
    token = notice.token or Notice.objects.get(pk=notice.first_id).token
    now = timezone.now()
    # Committed first: after a crash from here on, the next attempt looks before it sends.
    is_first_in_doubt = any(prepared.run(MARK_AS_TRIED, id=notice.pk, now=now))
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
    except Rejected:
        if is_first_in_doubt:
            # Nothing went out, so the next try need not wait for this key to lapse.
            Notice.objects.filter(pk=notice.pk).update(tried_at=None, refusals=F("refusals") + 1)
        raise


@translation.override(PATIENTS_LANGUAGE)
def _neutral_title() -> str:
    return translation.pgettext("patient", "Patient survey")


def _on_dead(envelope: Envelope, reason: str) -> None:
    if notice := Notice.objects.filter(pk=envelope.reference["notice"]).first():
        # The note stays on the screens, also when no operator is awaited any more.
        note = phrase("The notice could not be sent.")
        told = phrase("The notice could not be sent, and waits for an operator.")
        outcomes.give_up(notice, _with_doubt(note, notice), reason=_with_doubt(told, notice))


def _calls(env: Settings) -> int:
    is_ones_own = env.NOTICE_PROVIDER not in ("", provider.NHN_ALIMTALK)
    return int(env.limit_on_calls("NOTICE_CALLS", "NOTICE_SLOTS", is_delicate=is_ones_own))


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
    can_be_superseded=False,  # `handle` itself drops one that is no longer wanted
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
    aftermaths=progress.of_outbox_rows,
)

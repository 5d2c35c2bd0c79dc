"""All that happens to a person's second factor. Each change is audited in its transaction."""

import math

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from inbox.access import audit
from inbox.logins import codes, sessions
from inbox.logins.models import WRONG_CODES_BEFORE_A_WAIT, SecondFactor
from inbox.phrases import counted, joined, phrase


class Refused(Exception):
    """A code or a change was refused. The text is for the user who typed the code."""


def find(user: User) -> SecondFactor | None:
    return SecondFactor.objects.filter(user=user).first()


def spend(factor: SecondFactor, typed: str, actor: audit.Actor) -> None:
    """Use up a code of the user's app or a recovery code, or raise `Refused`."""
    with transaction.atomic():
        factor = _lock(factor)
        _require_no_wait(factor)
        step, key = codes.find_step(factor.secret, typed), codes.recovery_key(typed)
        if step is not None:
            if step <= factor.last_step:
                raise Refused(_("That code has been used. Wait for the app to show the next one."))
            factor.last_step = step
            factor.throttle_reset()
            return
        if key in factor.recovery_keys:
            factor.recovery_keys.remove(key)
            factor.throttle_reset()
            left = len(factor.recovery_keys)
            detail = counted("{count} recovery code left", "{count} recovery codes left", left)
            _record(actor, phrase("use recovery code"), factor.user, detail)
            return
        factor.throttle_increment()
        wrong = factor.throttling_failure_count
        if wrong >= WRONG_CODES_BEFORE_A_WAIT:
            detail = counted("{count} wrong code in a row", "{count} wrong codes in a row", wrong)
            _record(actor, phrase("lock second factor"), factor.user, detail)
    # Outside the transaction, so that the wrong code stays counted.
    raise Refused(_("That code is wrong, or is no longer valid."))


@transaction.atomic
def enrol(
    user: User, secret: bytes, step: int, actor: audit.Actor, replacing: SecondFactor | None = None
) -> tuple[SecondFactor, list[str]]:
    """Store a second factor. `step` belongs to the code that proved the app, and is used up."""
    if replacing:
        _lock(replacing).delete()
    recovery_codes = codes.new_recovery_codes()
    keys = list(map(codes.recovery_key, recovery_codes))
    factor, is_new = SecondFactor.objects.get_or_create(
        user=user, defaults={"secret": secret, "last_step": step, "recovery_keys": keys}
    )
    if not is_new:
        raise _changed_meanwhile()
    action = phrase("move second factor") if replacing else phrase("turn on second factor")
    _record(actor, action, user)
    return factor, recovery_codes


@transaction.atomic
def renew_recovery_codes(factor: SecondFactor, actor: audit.Actor) -> list[str]:
    factor, recovery_codes = _lock(factor), codes.new_recovery_codes()
    factor.recovery_keys = list(map(codes.recovery_key, recovery_codes))
    factor.save()
    _record(actor, phrase("renew recovery codes"), factor.user)
    return recovery_codes


@transaction.atomic
def turn_off(factor: SecondFactor, actor: audit.Actor) -> None:
    _lock(factor).delete()
    _record(actor, phrase("turn off second factor"), factor.user)


@transaction.atomic
def reset(user: User, actor: audit.Actor) -> int | None:
    """Remove the user's second factor, and count the logins that this ends. None if it had none."""
    deleted, _by_model = SecondFactor.objects.filter(user=user).delete()
    if not deleted:
        return None
    ended = sessions.end_all(user)
    detail = counted("{count} login ended", "{count} logins ended", ended)
    _record(actor, phrase("reset second factor"), user, detail)
    return ended


def _lock(factor: SecondFactor) -> SecondFactor:
    """django-otp checks and counts on whatever copy it is given, so requests must take turns."""
    locked = SecondFactor.objects.select_for_update()
    current: SecondFactor | None = locked.filter(pk=factor.pk).first()
    if current is None:
        raise _changed_meanwhile()
    return current


def _changed_meanwhile() -> Refused:
    return Refused(_("Your second factor has just been changed elsewhere. Reload this page."))


def _require_no_wait(factor: SecondFactor) -> None:
    is_allowed, why = factor.verify_is_allowed()
    if not is_allowed:
        minutes = max(1, math.ceil((why["locked_until"] - timezone.now()).total_seconds() / 60))
        words = ngettext(
            "Too many wrong codes, so this one was not checked. Try again in {count} minute.",
            "Too many wrong codes, so this one was not checked. Try again in {count} minutes.",
            minutes,
        )
        raise Refused(words.format(count=minutes))


def _record(actor: audit.Actor, action: str, user: User, detail: str = "") -> None:
    # Not by `reverse`: the command may run on a machine that serves only patients.
    page = audit.Page(f"/admin/auth/user/{user.pk}/change/", user.get_username())
    audit.record(actor, action, joined(": ", [user.get_username(), detail]), page=page)

"""What staff do with a follow-up: take it on, and close it."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from inbox.access import audit
from inbox.phrases import phrase
from survey.models import FollowUp

OUTCOMES = {  # by the code that a follow-up stores
    "safe": _("Reached her: she needs no further help now"),
    "care_arranged": _("Reached her: care is arranged"),
    "emergency": _("Emergency services or the emergency room took over"),
    "handed_over": _("Not reached: handed over to her care team"),
    "mistake": _("A mistaken answer, or not hers"),
    "other": _("Something else"),
}
THE_WORKER = audit.Actor(phrase("the urgent worker"), phrase("its rounds"))


@transaction.atomic
def take_on(follow_up: FollowUp, actor: audit.Actor, instead_of: str = "") -> bool:
    """Return False if the follow-up is closed, or no longer with the user `instead_of`."""
    as_seen = FollowUp.objects.open().filter(pk=follow_up.pk, taken_by=instead_of)
    if instead_of == actor.name or not as_seen.update(taken_by=actor.name, taken_at=Now()):
        return False
    follow_up.alerts.all().delete()
    detail = _describe_handover(follow_up, instead_of) if instead_of else ""
    record(actor, phrase("take on follow-up"), follow_up, detail)
    return True


@transaction.atomic
def close(follow_up: FollowUp, actor: audit.Actor, outcome: str, note: str, seen_with: str) -> bool:
    """Return False if a colleague came first. `seen_with` is the holder that the page showed."""
    if seen_with not in ("", actor.name):
        take_on(follow_up, actor, instead_of=seen_with)
    own = FollowUp.objects.open().filter(pk=follow_up.pk, taken_by=actor.name)
    closing = {"outcome": outcome, "note": note}
    if not own.update(closed_by=actor.name, closed_at=Now(), closing=closing):
        return False
    follow_up.alerts.all().delete()
    # The audit log outlives erasure, so the outcome stays out of it.
    record(actor, phrase("close follow-up"), follow_up)
    return True


def free_follow_ups_of_former_staff() -> None:
    """Free each open follow-up whose holder can no longer log in to close it."""
    holder = User.objects.filter(username=OuterRef("taken_by"), is_active=True, is_staff=True)
    stranded = FollowUp.objects.open().filter(~Exists(holder), taken_at__isnull=False)
    for follow_up in stranded.defer("content", "closing"):
        with transaction.atomic():
            if stranded.filter(pk=follow_up.pk).update(taken_by="", taken_at=None):
                follow_up.alerts.all().delete()
                detail = _describe_handover(follow_up, follow_up.taken_by)
                record(THE_WORKER, phrase("free follow-up"), follow_up, detail)


def record(actor: audit.Actor, action: str, follow_up: FollowUp, detail: str = "") -> None:
    subjects = [follow_up.assignment.subject] if follow_up.assignment else []
    audit.record(actor, action, detail or str(follow_up), subjects=subjects)


def _describe_handover(follow_up: FollowUp, user: str) -> str:
    return phrase("{follow_up}, from {user}", follow_up=str(follow_up), user=user)

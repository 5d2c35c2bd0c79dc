"""What staff do with a follow-up. Each returns False if somebody else came first."""

from django.db import transaction
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from inbox.access import audit
from inbox.phrases import phrase
from survey.models import FollowUp

# A follow-up keeps the English, which is looked up when it is shown.
OUTCOMES = {
    "safe": gettext_noop("Reached her: she needs no further help now"),
    "care_arranged": gettext_noop("Reached her: care is arranged"),
    "emergency": gettext_noop("Emergency services or the emergency room took over"),
    "handed_over": gettext_noop("Not reached: handed over to her care team"),
    "mistake": gettext_noop("A mistaken answer, or not hers"),
    "other": gettext_noop("Something else"),
}


@transaction.atomic
def take_on(follow_up: FollowUp, actor: audit.Actor, instead_of: str = "") -> bool:
    as_seen = FollowUp.objects.open().filter(pk=follow_up.pk, taken_by=instead_of)
    if not as_seen.update(taken_by=actor.name, taken_at=Now()):
        return False
    detail = str(follow_up)
    if instead_of:
        detail = phrase("{follow_up}, from {user}", follow_up=detail, user=instead_of)
    record(actor, phrase("take on follow-up"), follow_up, detail)
    return True


@transaction.atomic
def close(follow_up: FollowUp, actor: audit.Actor, outcome: str, note: str) -> bool:
    taken = FollowUp.objects.open().filter(pk=follow_up.pk).exclude(taken_at=None)
    if not taken.update(closed_by=actor.name, closed_at=Now(), closing=closing(outcome, note)):
        return False
    # The log outlives erasure, so it gets no outcome.
    record(actor, phrase("close follow-up"), follow_up)
    return True


def closing(outcome: str, note: str) -> dict[str, str]:
    return {"outcome": OUTCOMES[outcome], "note": note}


def record(actor: audit.Actor, action: str, follow_up: FollowUp, detail: str = "") -> None:
    subjects = [follow_up.assignment.subject] if follow_up.assignment else []
    audit.record(actor, action, detail or str(follow_up), subjects=subjects)

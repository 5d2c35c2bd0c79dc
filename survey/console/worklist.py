"""The follow-ups as the worklist and the dashboard show them, without naming a patient."""

from typing import Any

from django.db.models import F, QuerySet
from django.db.models.lookups import IsNull
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _

from inbox.console import wording
from inbox.monitoring.status import seconds_since
from survey.console import access
from survey.models import FollowUp

ON_THE_DASHBOARD = 10
# Untaken follow-ups come first, then the taken, each oldest first. Closed follow-ups come last.
IN_ORDER = (F("closed_at").desc(nulls_first=True), IsNull(F("taken_at"), True).desc(), "id")


def listed(user: Any) -> QuerySet[FollowUp]:
    visible = access.follow_ups_visible_to(user)
    return visible.select_related("assignment__form", "group").defer("content", "closing")


def waiting_elsewhere(user: Any) -> QuerySet[FollowUp]:
    """Other departments' follow-ups that need someone. An escalation may call the user to them."""
    if not (user.has_perm(access.MAY_LOOK_BEYOND) and access.departments_of(user)):
        return FollowUp.objects.none()
    return FollowUp.objects.needing_someone().exclude(pk__in=listed(user).values("pk"))


def age(follow_up: FollowUp) -> str:
    return wording.format_duration(seconds_since(follow_up.opened_at))


def describe_state(follow_up: FollowUp) -> str:
    if follow_up.closed_at:
        words = _("Closed by {user}, {time}")
        return words.format(user=follow_up.closed_by, time=wording.format_time(follow_up.closed_at))
    if follow_up.taken_at:
        words = _("With {user} since {time}")
        words = words.format(user=follow_up.taken_by, time=wording.format_time(follow_up.taken_at))
        is_overdue = follow_up.needs_someone_from <= timezone.now()
        return _flagged(_("OVERDUE"), words) if is_overdue else words
    if follow_up.alerted_at:
        words = _("Last alert {ago}.").format(ago=wording.format_ago(follow_up.alerted_at))
    else:
        words = _("No alert has gone out.")
    return _flagged(_("NOT TAKEN ON"), words)


def _flagged(flag: str, words: str) -> str:
    return format_html('<span class="state URGENT">{}</span> {}', flag, words)


def for_the_dashboard(user: Any) -> dict[str, Any]:
    still_open = listed(user).filter(closed_at=None)
    first = still_open.order_by(*IN_ORDER)[:ON_THE_DASHBOARD]
    return {
        "rows": [(each, age(each), describe_state(each)) for each in first],
        "count": still_open.count(),
        "elsewhere": waiting_elsewhere(user).count(),
        "departments": ", ".join(group.full_name for group in access.departments_of(user)),
    }

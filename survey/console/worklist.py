"""What lists say of follow-ups. It names no patient."""

from typing import Any

from django.db.models import F
from django.db.models.lookups import IsNull
from django.utils.html import format_html
from django.utils.translation import gettext as _

from inbox.console import wording
from inbox.monitoring.status import seconds_since
from survey.follow_up import alerts
from survey.models import FollowUp, Form
from survey.models.follow_up import FollowUpQuerySet

ON_THE_DASHBOARD = 10
# Those that nobody has taken on, then the other open ones, each oldest first; then the closed.
IN_ORDER = (F("closed_at").desc(nulls_first=True), IsNull(F("taken_at"), True).desc(), "id")


def listed() -> FollowUpQuerySet:
    related = ("assignment__form", "assignment__group")
    return FollowUp.objects.select_related(*related).defer("content", "closing")


def age(follow_up: FollowUp) -> str:
    return wording.span(seconds_since(follow_up.opened_at))


def standing(follow_up: FollowUp) -> str:
    if at := follow_up.closed_at:
        words = _("Closed by {user}, {time}")
        return words.format(user=follow_up.closed_by, time=wording.clock(at))
    if at := follow_up.taken_at:
        words = _("With {user} since {time}")
        return words.format(user=follow_up.taken_by, time=wording.clock(at))
    if at := follow_up.alerted_at:
        alerted = _("Last alert {ago}.").format(ago=wording.ago(at))
    else:
        alerted = _("No alert has gone out.")
    return format_html('<span class="state URGENT">{}</span> {}', _("NOT TAKEN ON"), alerted)


def for_the_dashboard() -> dict[str, Any]:
    first = listed().open().order_by(*IN_ORDER)[:ON_THE_DASHBOARD]
    marked = Form.objects.exclude(questionnaire=None).exclude(questionnaire__urgent_answers=[])
    return {
        "rows": [(each, age(each), standing(each)) for each in first],
        "count": FollowUp.objects.open().count(),
        "warnings": alerts.warnings(marked.exists()),
    }

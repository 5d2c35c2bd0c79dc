"""What an urgent alert says: the department, a count, a time and a link. Nothing of the patient."""

from datetime import datetime

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from inbox.alerts.channels import Alert
from inbox.phrases import counted, joined, phrase
from survey.models import FollowUp, Group

LONGEST_NAMES = 40  # with them, a link of 100 characters still ends within one SMS


def worklist_url() -> str:
    return f"{settings.ADMIN_URL}{reverse('admin:survey_followup_changelist')}"


def alert_about(follow_ups: list[FollowUp]) -> Alert:
    """Word one alert. The follow-ups must come oldest first, and be all taken or all untaken."""
    groups = list(dict.fromkeys(each.group for each in follow_ups if each.group))
    names = _short_names(groups) or phrase("department unknown")
    if taken := [each.taken_at for each in follow_ups if each.taken_at]:
        headline = phrase("URGENT, still open: {departments}", departments=names)
        detail = counted(
            "{count} follow-up is not closed. It was taken on at {time}.",
            "{count} follow-ups are not closed. The oldest was taken on at {time}.",
            len(follow_ups),
            time=_clock(min(taken)),
        )
    else:
        headline = phrase("URGENT: {departments}", departments=names)
        detail = counted(
            "{count} answer needs someone. It came at {time}.",
            "{count} answers need someone. The oldest came at {time}.",
            len(follow_ups),
            time=_clock(follow_ups[0].opened_at),
        )
    if len(groups) > 1:
        detail = joined("\n", [detail, ", ".join(group.full_name for group in groups)])
    return Alert.worded("failure", headline, _link_to(follow_ups), detail)


def _short_names(groups: list[Group]) -> str:
    names = ", ".join(group.code for group in groups)
    if len(groups) == 1 and len(groups[0].full_name) <= LONGEST_NAMES:
        names = groups[0].full_name
    return Truncator(" ".join(names.split())).chars(LONGEST_NAMES, "...")


def _link_to(follow_ups: list[FollowUp]) -> str:
    if len(follow_ups) > 1:
        return worklist_url()
    page = reverse("admin:survey_followup_change", args=[follow_ups[0].pk])
    return f"{settings.ADMIN_URL}{page}"


def _clock(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"

from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.expressions import Combinable
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from inbox.crypto.fields import Sealed
from inbox.phrases import phrase
from survey.models.catalogue import Group
from survey.models.notice import Notice
from survey.models.registration import Assignment
from survey.models.response import Response


def _time_to_close() -> timedelta:
    return timedelta(minutes=settings.ENV.URGENT_CLOSE_MINUTES)


class FollowUpQuerySet(models.QuerySet["FollowUp"]):
    def open(self) -> "FollowUpQuerySet":
        return self.filter(closed_at=None)

    def needing_someone(self, by: Combinable | None = None) -> "FollowUpQuerySet":
        """The follow-ups that are untaken or overdue at the time `by`, which defaults to now."""
        by = by or Now()
        is_untaken = Q(taken_at=None, opened_at__lte=by)
        return self.open().filter(is_untaken | Q(taken_at__lte=by - _time_to_close()))


class FollowUp(models.Model):
    """An urgent answer, and what staff did about it. `survey.follow_up` has the rules."""

    assignment = models.ForeignKey(
        Assignment,
        models.CASCADE,
        null=True,
        related_name="follow_ups",
        help_text="Empty if the patient was erased while this was open.",
    )
    group = models.ForeignKey(
        Group, models.SET_NULL, null=True, help_text="Its survey's, kept here to outlast erasure."
    )
    response = models.OneToOneField(
        Response, models.CASCADE, null=True, help_text="Empty if it came too late, or unfinished."
    )
    notice = models.ForeignKey(
        Notice, models.SET_NULL, null=True, help_text="Whose link the answer came through."
    )
    content = Sealed(null=True, help_text="What was urgent, and any late answers, until wiped.")
    opened_at = models.DateTimeField(_("opened at"), db_default=Now())
    alerted_at = models.DateTimeField(null=True, help_text="When a channel last took its alert.")

    taken_at = models.DateTimeField(null=True)
    taken_by = models.TextField(default="")
    closed_at = models.DateTimeField(null=True)
    closed_by = models.TextField(default="")
    closing = Sealed(null=True, help_text="The outcome and the note, until wiped.")

    objects = FollowUpQuerySet.as_manager()

    class Meta:
        verbose_name = _("urgent follow-up")
        verbose_name_plural = _("urgent follow-ups")
        default_permissions = ("view",)
        permissions = [
            ("follow_up", gettext_noop("Can take on and close follow-ups, and see their patients"))
        ]
        indexes = [
            models.Index(name="follow_up_open", fields=["id"], condition=Q(closed_at=None)),
            models.Index(
                name="follow_up_unwiped", fields=["closed_at"], condition=Q(closing__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return phrase("follow-up {id}", id=self.pk)

    @property
    def needs_someone_from(self) -> datetime:
        """When the follow-up's alerts begin, if it is still open by then."""
        return self.taken_at + _time_to_close() if self.taken_at else self.opened_at

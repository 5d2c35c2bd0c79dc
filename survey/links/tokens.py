"""The link behind a token, whether it came in a notice or from a member of staff."""

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from inbox import ledger
from survey.models import Assignment, HelpedLink, Notice, Task, hashes

Link = Notice | HelpedLink

TOKEN_LENGTH = 22  # 131 bits in letters and digits: gateways mangle "_"
ENDED_FOR_GOOD = ("revoked", "deceased")  # such a link shows nothing, and offers no choice
RELATED = (
    "assignment__task",
    "assignment__form",
    "assignment__schedule",
    "assignment__recipient__account",
)


def new_token() -> str:
    return get_random_string(TOKEN_LENGTH)


def new_notice(survey: Assignment) -> Notice:
    """With a link of its own, for the survey's number. It is not saved."""
    token = new_token()
    return Notice(
        assignment=survey,
        phone=survey.recipient.phone,
        token=token,
        token_key=hashes.link(token),
        expires_at=survey.task.expires_at,
    )


def url_of(token: str) -> str:
    return f"{settings.PUBLIC_URL}{reverse('questionnaire', args=[token])}"


def notice_with(token: str) -> Notice | None:
    return Notice.objects.select_related(*RELATED).filter(token_key=hashes.link(token)).first()


def find(token: str) -> Link | None:
    helped = HelpedLink.objects.select_related(*RELATED).filter(token_key=hashes.link(token))
    return notice_with(token) or helped.first()


def locked(token: str) -> Link | None:
    """Its survey is held until the transaction ends."""
    if link := find(token):
        ledger.lock(link.assignment.subject)
    return link and find(token)


def why_closed(notice: Link) -> str | None:
    """Why the link takes no answers, as a code that the page words."""
    task = notice.assignment.task
    if notice.assignment.recipient.account.has_died:
        return "deceased"
    if is_revoked(notice):
        return "revoked"
    if task.is_answered:
        return "answered"
    if task.status in (Task.Status.CANCELLED, Task.Status.DECEASED):
        return "cancelled"
    if task.is_expired or notice.expires_at <= timezone.now():
        return "expired"
    return "early" if _is_early(notice) else None


def is_revoked(link: Link) -> bool:
    """A notice's link ends with its number, even while its survey has yet to follow her.

    So it also ends when retention wipes her number, and with it the birth date that guarded it.
    """
    recipient = link.assignment.recipient
    if link.revoked_at or isinstance(link, HelpedLink):
        return bool(link.revoked_at)
    if recipient.account.has_lagging_surveys:
        return bool((link.phone or recipient.phone or "") != recipient.account.phone)
    return recipient.account.phone is None


def _is_early(link: Link) -> bool:
    """The survey was moved to a later time after the link's notice went out.

    A helped link is never early: a member of staff has chosen to give it out.
    """
    schedule = link.assignment.schedule
    return isinstance(link, Notice) and schedule.notice_id != link.pk and schedule.is_still_to_come

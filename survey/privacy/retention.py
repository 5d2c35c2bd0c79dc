from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from inbox import ledger
from inbox.retention import Step, days_ago
from survey.models import GuestAccount, Recipient, Response, Task


def steps() -> list[Step]:
    env = settings.ENV
    recent_tasks = Task.objects.alias(ended_at=Coalesce("closed_at", "expires_at")).filter(
        ended_at__gte=days_ago(env.RETENTION_CONTACT_DAYS)
    )

    def has_recent(account: str) -> Exists:
        return Exists(recent_tasks.filter(assignment__recipient__account=OuterRef(account)))

    recipients = Recipient.objects.filter(
        Q(name__isnull=False) | Q(phone__isnull=False), ~has_recent("account")
    )
    accounts = GuestAccount.objects.filter(~has_recent("pk"), patient_number__isnull=False)
    answers = Response.objects.filter(
        submitted_at__lt=days_ago(env.RETENTION_ANSWER_DAYS), content__isnull=False
    )
    return [
        Step("names and mobile numbers wiped", recipients, _wipe_contacts),
        Step("patient numbers wiped", accounts, lambda rows: rows.update(patient_number=None)),
        Step("answers wiped", answers, lambda rows: rows.update(content=None)),
    ]


def _wipe_contacts(recipients: QuerySet[Recipient]) -> None:
    # Under the locks the condition is asked again, so a survey just resent keeps its number.
    ledger.lock_all(recipients.values_list("assignment__subject", flat=True))
    recipients.update(name=None, phone=None)

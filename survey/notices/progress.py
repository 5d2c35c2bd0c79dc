"""How far a notice has got, as the screens and the hospital's status route show it."""

from django.utils.translation import gettext_noop

from inbox.phrases import phrase, phrase_in
from inbox.topics import Aftermath, Reference
from survey.models import Notice


def describe(notice: Notice) -> Aftermath:
    """The state is a code, which the screens translate."""
    note = phrase_in(notice, "note")
    match notice.state:
        case Notice.State.QUEUED:
            return Aftermath(gettext_noop("QUEUED"), phrase("Not sent yet."))
        case Notice.State.ACCEPTED if notice.ended_at or note:
            return Aftermath(gettext_noop("UNCONFIRMED"), note)
        case Notice.State.ACCEPTED:
            note = phrase("The provider has it, and has not yet said that it arrived.")
            return Aftermath(gettext_noop("SENT"), note)
        case Notice.State.FAILED if notice.failed_in_doubt:
            return Aftermath(gettext_noop("UNCONFIRMED"), note)
        case Notice.State.FAILED:  # among the ledger's states, FAILED promises a retry
            return Aftermath(gettext_noop("UNDELIVERED"), note)
        case Notice.State.DELIVERED:
            return Aftermath(gettext_noop("DELIVERED"), note)
    return Aftermath(gettext_noop("DROPPED"), note)


def describe_outbox_rows(references: list[Reference]) -> list[Aftermath | None]:
    ids = [reference["notice"] for reference in references]
    notices = Notice.objects.filter(pk__in=ids).defer("token", "phone")
    by_id = {str(notice.pk): describe(notice) for notice in notices}
    return [by_id.get(each) for each in ids]

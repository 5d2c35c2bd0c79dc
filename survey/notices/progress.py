"""How a notice stands, in the words that every screen uses."""

from inbox.phrases import phrase, phrase_in
from inbox.topics import Aftermath, Reference
from survey.models import Notice

State = Notice.State
IN_DOUBT = phrase("An earlier try may have reached the patient.")


def of(notice: Notice) -> Aftermath:
    note = phrase_in(notice, "note")
    match notice.state:
        case State.QUEUED:
            return Aftermath(phrase("QUEUED"), phrase("Not sent yet."))
        case State.ACCEPTED if not (notice.ended_at or note):
            note = phrase("The provider has it, and has not yet said that it arrived.")
            return Aftermath(phrase("SENT"), note)
        case State.ACCEPTED:
            return Aftermath(phrase("UNCONFIRMED"), note)
        case State.FAILED if note.endswith(IN_DOUBT):
            return Aftermath(phrase("UNCONFIRMED"), note)
        case State.FAILED:  # among the ledger's states, FAILED promises a retry
            return Aftermath(phrase("UNDELIVERED"), note)
        case State.DELIVERED:
            return Aftermath(phrase("DELIVERED"), note)
    return Aftermath(phrase("DROPPED"), note)


def of_outbox_rows(references: list[Reference]) -> list[Aftermath | None]:
    ids = [reference["notice"] for reference in references]
    notices = Notice.objects.filter(pk__in=ids).only("state", "note", "phrases", "ended_at")
    by_id = {str(notice.pk): of(notice) for notice in notices}
    return [by_id.get(each) for each in ids]

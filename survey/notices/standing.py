"""How a notice stands, in the words that every screen uses."""

from inbox.topics import Aftermath, Reference
from survey.models import Notice

State = Notice.State
IN_DOUBT = "An earlier try may have reached the patient."


def of(notice: Notice) -> Aftermath:
    match notice.state:
        case State.QUEUED:
            return Aftermath("QUEUED", "Not sent yet.")
        case State.ACCEPTED if not (notice.ended_at or notice.note):
            return Aftermath("SENT", "The provider has it, and has not yet said that it arrived.")
        case State.ACCEPTED:
            return Aftermath("UNCONFIRMED", notice.note)
        case State.FAILED if notice.note.endswith(IN_DOUBT):
            return Aftermath("UNCONFIRMED", notice.note)
        case State.FAILED:  # among the ledger's states, FAILED promises a retry
            return Aftermath("UNDELIVERED", notice.note)
    return Aftermath(notice.state, notice.note)


def of_outbox_rows(references: list[Reference]) -> list[Aftermath | None]:
    ids = [reference["notice"] for reference in references]
    notices = Notice.objects.filter(pk__in=ids).only("state", "note", "ended_at")
    by_id = {str(notice.pk): of(notice) for notice in notices}
    return [by_id.get(each) for each in ids]

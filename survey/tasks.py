from inbox.background.chores import Chore, register
from survey import drafts
from survey.notices import following, holds, scheduling

register(Chore("survey.queue_notices", scheduling.queue_due_notices, label="Queueing notices"))
register(Chore("survey.discard_drafts", drafts.discard_expired, label="Discarding drafts"))
# It calls the provider, which must not hold up the sweep.
register(
    Chore(
        "survey.follow_notices",
        following.follow_notices,
        label="Following notices",
        queue=holds.TOPIC,
    )
)

from inbox.background.chores import Chore, register
from survey.notices import following, holds, scheduling

register(Chore("survey.queue_notices", scheduling.queue_due_notices, label="Queueing notices"))
# It calls the provider, which must not hold up the sweep.
register(
    Chore(
        "survey.follow_notices",
        following.follow_notices,
        label="Following notices",
        queue=holds.TOPIC,
    )
)

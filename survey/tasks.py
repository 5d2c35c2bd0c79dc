from inbox.background.chores import Chore, register
from inbox.phrases import phrase
from survey.links import drafts
from survey.notices import delivery_checks, holds, scheduling
from survey.patients import survey_updates
from survey.reporting.uptake import counting

register(
    Chore("survey.queue_notices", scheduling.queue_due_notices, label=phrase("Queueing notices"))
)
register(Chore("survey.count_uptake", counting.catch_up, label=phrase("Counting uptake")))
register(Chore("survey.discard_drafts", drafts.discard_expired, label=phrase("Discarding drafts")))
register(Chore("survey.catch_up", survey_updates.catch_up, label=phrase("Updating surveys")))
# It calls the provider, which must not hold up the sweep.
register(
    Chore(
        "survey.follow_notices",
        delivery_checks.follow_notices,
        label=phrase("Following notices"),
        queue=holds.TOPIC,
    )
)

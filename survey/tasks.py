from inbox.tasks import register
from survey.notices import following, scheduling

register("survey.queue_notices", scheduling.queue_due_notices)
register("survey.follow_notices", following.follow_notices)

"""Ways to break a guarantee on purpose, in the soak's own database, to see the judge fail."""

from collections.abc import Iterator
from contextlib import contextmanager

from testbed.stack import Stack

_NEW_ROW = "BEFORE INSERT ON inbox_message"
_SOME_RESULTS = "NEW.topic = 'results' AND NEW.id % 20 = 0"
_FINISHED = "NEW.due_at = NULL; NEW.finished_at = now(); NEW.status ="

# By the breach that the judge must find: when a trigger fires, on what condition, and what it does.
SABOTAGE = {
    "lost": (_NEW_ROW, _SOME_RESULTS, f"{_FINISHED} 'COMPLETED'"),
    "doubled": (
        "AFTER UPDATE ON survey_notice",
        "OLD.state = 'QUEUED' AND NEW.state = 'ACCEPTED' AND NEW.id::text < '1'",
        "UPDATE survey_schedule SET notice_id = NULL WHERE notice_id = NEW.id",
    ),
    "reordered": (
        _NEW_ROW,
        "NEW.topic = 'registration' AND NEW.due_at IS NULL",
        "NEW.id = -NEW.id",
    ),
    "dead": (_NEW_ROW, _SOME_RESULTS, f"{_FINISHED} 'DEAD'"),
    "after a cancel": ("BEFORE UPDATE ON survey_schedule", "NEW.due_at IS NULL", "NEW = OLD"),
    "after a death": ("BEFORE INSERT ON survey_death", "true", "NEW.patient_key = random()"),
    "to an old number": (
        _NEW_ROW,
        "NEW.subject = 'patient-' || NEW.owner_key",  # an UPDATE or a DECEASED
        f"{_FINISHED} 'COMPLETED'",
    ),
    "not merged": (
        _NEW_ROW,
        "NEW.subject ^@ 'patient-' AND NEW.subject <> 'patient-' || NEW.owner_key",
        f"{_FINISHED} 'COMPLETED'",
    ),
    "not followed up": (
        "BEFORE INSERT ON survey_followup",
        "true",
        "NEW.alerted_at = now(); NEW.opened_at = now() + interval '1 day'",
    ),
}
TRIGGER = """
CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {2}; RETURN NEW; END $$;
CREATE TRIGGER sabotage {0} FOR EACH ROW WHEN ({1}) EXECUTE FUNCTION sabotage()
"""


@contextmanager
def causing(stack: Stack, breach: str) -> Iterator[None]:
    stack.sql(TRIGGER.format(*SABOTAGE[breach]))
    try:
        yield
    finally:
        stack.sql("DROP FUNCTION sabotage CASCADE")

"""A chore's step on many subjects, at the cost of few transactions."""

import logging
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import islice

from django.db import transaction

from inbox.background.heartbeats import run_isolated
from inbox.ledger import transitions

logger = logging.getLogger(__name__)

SUBJECTS_AT_ONCE = 100

Step = Callable[[list[str]], object]


def run_in_locked_batches(step: Step, subjects: Iterable[str]) -> None:
    """Run the step on batches of locked subjects. A busy or failing subject is retried alone."""

    @wraps(step)
    @transaction.atomic
    def run_alone(subject: str) -> None:
        transitions.lock(subject)
        step([subject])

    left = iter(subjects)
    while batch := list(islice(left, SUBJECTS_AT_ONCE)):
        done = _try_batch(step, batch)
        for subject in batch:
            if subject not in done:
                run_isolated(run_alone, subject)


def _try_batch(step: Step, subjects: list[str]) -> list[str]:
    try:
        with transaction.atomic():
            free = transitions.try_lock_all(subjects)
            step(free)
    except Exception as error:
        logger.info("%s goes one by one, after %s", step.__name__, type(error).__name__)
        return []
    return free

"""The record of each chore's rounds, by which a late or failing chore is noticed."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.utils import timezone

from inbox.background.diagnosis import as_failure, connection_is_lost
from inbox.errors import DATABASE_AWAY
from inbox.models import Heartbeat
from inbox.phrases import recipes_of

logger = logging.getLogger(__name__)

_problems: ContextVar[list[str]] = ContextVar("problems_of_the_round")


@contextmanager
def record_round(chore: str) -> Iterator[None]:
    problems: list[str] = []
    outer = _problems.set(problems)
    try:
        yield
    except Exception as error:
        _note(chore, as_failure(error).cause)
        raise
    finally:
        _problems.reset(outer)
    if problems:
        _note(chore, problems[0])
    else:
        _note(chore, "", at=timezone.now())


def run_isolated(step: Callable[..., object], *arguments: object) -> None:
    """Run a step of a chore. If it fails, the round goes on, but does not count as a good round."""
    try:
        step(*arguments)
    except Exception as error:
        if isinstance(error, DATABASE_AWAY) and connection_is_lost():
            raise  # the other steps would only wait for it in turn
        logger.exception("A chore's step %s failed", step.__name__)
        _problems.get([]).append(as_failure(error).cause)


def _note(chore: str, problem: str, **columns: object) -> None:
    columns |= {"problem": problem, "phrases": recipes_of(problem=problem)}
    Heartbeat.objects.bulk_create(
        [Heartbeat(chore=chore, **columns)],
        update_conflicts=True,
        update_fields=list(columns),
        unique_fields=["chore"],
    )

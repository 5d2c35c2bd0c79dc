"""Random histories of the ledger, against a model of what must be true.

A seed must always give the same history. So the seed, and not the clock or PostgreSQL, chooses
when a lease runs out and which subject has been due for longest.
"""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from functools import partial
from random import Random
from unittest.mock import patch

import pytest
from django.db import connection, transaction
from django.db.models import Case, F, Value, When
from django.utils import timezone

from inbox import ledger, requeue
from inbox.errors import BusinessError, Outage
from inbox.give_up import give_up
from inbox.ledger import counts, deaths
from inbox.models import Message
from inbox.monitoring import status
from inbox.sweep import sweep
from inbox.topics import TOPICS
from tests.support.driving import expire_leases

HISTORIES, STEPS = 15, 70
SUBJECTS = "ab"
ERRORS = [None, None, BusinessError("No"), BusinessError("No"), Outage("Away")]
UNANNOUNCED = deaths.UNANNOUNCED(cause="")


def make_all_due(first_subject):
    """Of rows with equal times, a claim takes whichever PostgreSQL happens to store first."""
    now = timezone.now()
    earlier = When(subject=first_subject, then=Value(now - timedelta(seconds=1)))
    Message.objects.current().update(due_at=Case(earlier, default=Value(now)))


def count_unannounced(rows):
    return sum(row.cause.endswith(UNANNOUNCED) for row in rows)


class History:
    """Senders, workers, the sweep and an operator, who act in the order that a seed gives."""

    def __init__(self, feed, seed):
        self.feed = feed
        self.seed = seed
        self.random = Random(seed)
        TOPICS["toy"] = replace(TOPICS["toy"], on_dead=self.on_dead)
        self.path = []  # each step, and the state of each row after it
        self.rows = []  # as stored after the last step
        self.reported = []  # the subjects of the deaths that on_dead has heard of
        self.is_hook_broken = False
        self.poisoned = set()  # these meet an outage in every attempt
        self.given_up = set()  # while in a worker's hand
        self.open = {}  # subject by id
        self.in_hand = []  # stale claims stay here too
        self.valid_tokens = set()
        self.completions = Counter()
        self.accepted = self.requeued = 0

    def live_through(self):
        """Return its path, and leave no rows behind."""
        savepoint = transaction.savepoint()
        try:
            for _ in range(STEPS):
                self.take(self.choose_a_step())
            self.check_what_operators_see()
            self.check_that_it_drains()
        except Exception as error:
            error.add_note("\n".join([f"Seed {self.seed}, after these steps:", *self.path]))
            raise
        finally:
            transaction.savepoint_rollback(savepoint)
        return self.path

    def choose_a_step(self):
        """Steps that can change something now are the likely ones."""
        weights = {
            self.accept: 3 if len(self.open) < 4 else 0.3,
            self.claim: 6 if self.free_subjects() else 0.5,
            self.end: 4 if self.in_hand else 0,
            self.lose_leases: 1.5 if self.valid_tokens else 0,
            self.sweep: 2 if self.stored_as("PROCESSING") else 0.1,
            self.give_up: 1.5 if self.open else 0,
            self.requeue: 1.5 if self.stored_as("DEAD") else 0,
            self.break_or_mend_the_hook: 0.5,
        }
        [step] = self.random.choices(list(weights), list(weights.values()))
        return step

    def take(self, step):
        self.path.append(step.__name__)
        step()
        columns = ("id", "subject", "status", "due_at", "cause")
        self.rows = list(Message.objects.order_by("id").values_list(*columns, named=True))
        self.path[-1] += ": " + ", ".join(f"{row.subject} {row.status}" for row in self.rows)
        self.check_that_nothing_is_lost_doubled_or_silent()

    def stored_as(self, state):
        return [row for row in self.rows if row.status == state]

    def free_subjects(self):
        """Those with an open row, and none that a worker has claimed."""
        return set(self.open.values()) - {row.subject for row in self.stored_as("PROCESSING")}

    def valid_claims(self):
        return [claim for claim in self.in_hand if claim.claim_token in self.valid_tokens]

    def on_dead(self, envelope, reason):
        if self.is_hook_broken:
            connection.cursor().execute("SELECT 1 / 0")
        self.reported.append(envelope.subject)

    def break_or_mend_the_hook(self):
        self.is_hook_broken = not self.is_hook_broken

    def accept(self):
        subject = self.random.choice(SUBJECTS)
        message = self.feed.add(subject, "x")
        self.open[message] = subject
        self.accepted += 1
        if self.random.random() < 0.2:
            self.poisoned.add(message)

    def claim(self):
        first, free = self.random.choice(SUBJECTS), self.free_subjects()
        make_all_due(first)
        claim = ledger.claim("toy")
        assert bool(claim) == bool(free)
        if claim:
            assert claim.subject == (first if first in free else free.pop())
            assert claim.id == min(id for id, each in self.open.items() if each == claim.subject)
            assert claim.subject not in {each.subject for each in self.valid_claims()}
            self.in_hand.append(claim)
            self.valid_tokens.add(claim.claim_token)

    def end(self):
        claim = self.random.choice(self.in_hand)
        error = Outage("HTTP 500") if claim.id in self.poisoned else self.random.choice(ERRORS)
        self.end_claim(claim, error)

    def end_claim(self, claim, error):
        self.in_hand.remove(claim)
        ending = claim.failed(error) if error else claim.completed()
        effect = None if error else partial(self.completions.update, [claim.id])
        committed = ledger.end(claim, ending, effect).recorded
        assert committed == (claim.claim_token in self.valid_tokens)
        self.valid_tokens.discard(claim.claim_token)
        if committed and (ending.wait is None or claim.id in self.given_up):
            del self.open[claim.id]

    def lose_leases(self):
        expire_leases()
        self.valid_tokens.clear()
        if self.random.random() < 0.25:  # it is the fifth, after which a row is DEAD
            Message.objects.filter(status="PROCESSING").update(lost_leases=F("lost_leases") + 4)
        if self.random.random() < 0.5:
            self.sweep()

    def sweep(self):
        sweep()
        for dead in Message.objects.dead().values_list("id", flat=True):
            self.open.pop(dead, None)

    def give_up(self):
        chosen = self.random.choice(sorted(self.open))
        assert list(give_up(Message.objects.filter(id=chosen))) == [chosen]
        if chosen in {claim.id for claim in self.valid_claims()}:
            self.given_up.add(chosen)
        else:
            del self.open[chosen]

    def requeue(self):
        chosen = self.random.choice(self.stored_as("DEAD"))
        include_superseded = self.random.random() < 0.3
        later = [row for row in self.rows if row.subject == chosen.subject and row.id >= chosen.id]
        may = include_superseded or all(row.status != "COMPLETED" for row in later)
        coming_back = [row for row in later if may and row.status == "DEAD"]
        expected = [row.id for row in coming_back]
        requeued = requeue.requeue(Message.objects.filter(id=chosen.id), include_superseded)
        assert list(requeued) == expected
        self.requeued += len(coming_back) - count_unannounced(coming_back)
        self.open |= dict.fromkeys(expected, chosen.subject)
        self.given_up -= set(expected)

    def check_that_nothing_is_lost_doubled_or_silent(self):
        assert len(self.rows) == self.accepted
        assert self.completions == {row.id: 1 for row in self.stored_as("COMPLETED")}
        deaths_so_far = len(self.stored_as("DEAD")) + self.requeued
        assert len(self.reported) + count_unannounced(self.rows) == deaths_so_far
        unfinished = {row.id for row in self.rows if row.status not in ("COMPLETED", "DEAD")}
        assert unfinished == set(self.open)
        current = [row.subject for row in self.rows if row.due_at]
        assert sorted(current) == sorted(set(self.open.values()))

    def check_what_operators_see(self):
        """Once for each history, since a count that has gone wrong stays wrong."""
        assert +counts.by_topic()["toy"] == Counter(row.status for row in self.rows)
        [state] = status.topics()
        ages = [row.open_since for row in Message.objects.filter(id__in=self.open)]
        assert state.open == len(ages)
        assert (state.oldest_open and state.oldest_open.open_since) == min(ages, default=None)

    def check_that_it_drains(self):
        self.take(self.lose_leases)
        self.take(self.sweep)
        for _ in list(self.open):
            self.take(self.complete_one)
        assert not Message.objects.open().exists()

    def complete_one(self):
        self.claim()
        self.end_claim(self.in_hand[-1], error=None)


@pytest.fixture
def live_through(feed, configure):
    configure(INBOX_MAX_ATTEMPTS=2, INBOX_LEASE_SECONDS=86_400)
    with patch.dict(TOPICS, {"toy": TOPICS["toy"]}, clear=True):  # each topic costs queries
        yield lambda seed: History(feed, seed).live_through()


def test_the_guarantees_hold_through_random_histories(live_through):
    paths = [live_through(seed) for seed in range(HISTORIES)]
    assert all(state in str(paths) for state in ("FAILED", "DEAD", "COMPLETED", "requeue"))


def test_a_seed_takes_one_path_however_postgresql_plans_and_stores(live_through):
    first = live_through(seed=0)
    connection.cursor().execute("ANALYZE inbox_message")  # as autovacuum does, at any moment
    assert live_through(seed=0) == first

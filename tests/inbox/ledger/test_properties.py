"""Random histories of the ledger, against a model of what must be true."""

from collections import Counter
from dataclasses import replace
from functools import partial

from django.db import connection, transaction
from django.db.models import F
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from inbox import ledger, requeue
from inbox.errors import BusinessError, Outage
from inbox.give_up import give_up
from inbox.ledger import counts, deaths
from inbox.models import Message
from inbox.monitoring import status
from inbox.sweep import sweep
from inbox.topics import TOPICS
from tests.support.driving import expire_leases, skip_waits


class LedgerMachine(RuleBasedStateMachine):
    def __init__(self, feed):
        super().__init__()
        self.feed = feed
        TOPICS["toy"] = replace(TOPICS["toy"], on_dead=self.on_dead)
        self.reported = []  # the subjects of the deaths that on_dead has heard of
        self.is_hook_broken = False
        self.poisoned = set()  # these meet an outage in every attempt
        self.given_up = set()  # while in a worker's hand
        self.savepoint = transaction.savepoint()
        self.open = {}  # subject by id
        self.in_hand = []  # stale claims stay here too
        self.valid_tokens = set()
        self.completions = Counter()
        self.accepted = self.requeued = 0

    def on_dead(self, envelope, reason):
        if self.is_hook_broken:
            connection.cursor().execute("SELECT 1 / 0")
        self.reported.append(envelope.subject)

    @rule(subject=st.sampled_from("ab"), is_poisoned=st.sampled_from([False, False, True]))
    def accept(self, subject, is_poisoned):
        message = self.feed.add(subject, "x")
        self.open[message] = subject
        self.poisoned |= {message} if is_poisoned else set()
        self.accepted += 1

    @rule(is_broken=st.booleans())
    def change_the_hook(self, is_broken):
        self.is_hook_broken = is_broken

    @precondition(lambda self: self.open)
    @rule(which=st.integers(0, 3))
    def give_up(self, which):
        chosen = sorted(self.open)[which % len(self.open)]
        assert list(give_up(Message.objects.filter(id=chosen))) == [chosen]
        if any(c.id == chosen and c.claim_token in self.valid_tokens for c in self.in_hand):
            self.given_up.add(chosen)
        else:
            del self.open[chosen]

    @rule()
    def claim(self):
        skip_waits()
        if claim := ledger.claim("toy"):
            assert claim.id == min(id for id, each in self.open.items() if each == claim.subject)
            busy = {each.subject for each in self.in_hand if each.claim_token in self.valid_tokens}
            assert claim.subject not in busy
            self.in_hand.append(claim)
            self.valid_tokens.add(claim.claim_token)

    @precondition(lambda self: self.in_hand)
    @rule(
        which=st.integers(0, 3),
        error=st.sampled_from([None, BusinessError("No"), BusinessError("No"), Outage("Away")]),
    )
    def end(self, which, error):
        claim = self.in_hand.pop(which % len(self.in_hand))
        error = Outage("HTTP 500") if claim.id in self.poisoned else error
        ending = claim.failed(error) if error else claim.completed()
        effect = None if error else partial(self.completions.update, [claim.id])
        committed = ledger.end(claim, ending, effect).recorded
        assert committed == (claim.claim_token in self.valid_tokens)
        self.valid_tokens.discard(claim.claim_token)
        if committed and (ending.wait is None or claim.id in self.given_up):
            del self.open[claim.id]

    @precondition(lambda self: self.valid_tokens)
    @rule(swept=st.booleans(), fifth=st.booleans())
    def lose_leases(self, swept, fifth):
        expire_leases()
        self.valid_tokens.clear()
        if fifth:
            Message.objects.filter(status="PROCESSING").update(lost_leases=F("lost_leases") + 4)
        if swept:
            self.sweep()

    @rule()
    def sweep(self):
        sweep()
        for dead in Message.objects.dead():
            self.open.pop(dead.id, None)

    @rule(which=st.integers(0, 3), include_superseded=st.booleans())
    def requeue(self, which, include_superseded):
        if dead := list(Message.objects.dead().order_by("id")):
            chosen = dead[which % len(dead)]
            later = Message.objects.filter(subject=chosen.subject, id__gte=chosen.id)
            may = include_superseded or not later.filter(status="COMPLETED").exists()
            expected = [each.id for each in later.dead().order_by("id")] if may else []
            self.requeued += len(expected) - self.unreported(id__in=expected)
            assert (
                list(requeue.requeue(Message.objects.filter(id=chosen.id), include_superseded))
                == expected
            )
            self.open |= dict.fromkeys(expected, chosen.subject)
            self.given_up -= set(expected)

    def unreported(self, **among):
        return Message.objects.filter(cause__endswith=deaths.UNANNOUNCED(cause=""), **among).count()

    @invariant()
    def the_oldest_open_row_is_seen(self):
        [state] = (each for each in status.topics() if each.topic.name == "toy")
        ages = [row.open_since for row in Message.objects.filter(id__in=self.open)]
        assert state.open == len(ages)
        assert (state.oldest_open and state.oldest_open.open_since) == min(ages, default=None)

    @invariant()
    def nothing_is_lost_doubled_or_silent(self):
        rows = list(Message.objects.values_list("id", "subject", "status", "due_at"))
        statuses = Counter(state for _, _, state, _ in rows)
        assert len(rows) == self.accepted
        assert self.completions == {id: 1 for id, _, state, _ in rows if state == "COMPLETED"}
        assert len(self.reported) + self.unreported() == statuses["DEAD"] + self.requeued
        current = [subject for _, subject, _, due_at in rows if due_at]
        assert sorted(current) == sorted(set(self.open.values()))
        assert +counts.by_topic()["toy"] == statuses

    def teardown(self):
        """Whatever happened, the ledger drains once an operator has given up on the poison."""
        try:
            self.lose_leases(swept=True, fifth=False)
            self.in_hand.clear()
            for message in give_up(Message.objects.filter(id__in=self.poisoned)):
                del self.open[message]
            for _ in list(self.open):
                self.claim()
                self.end(0, None)
            assert not Message.objects.open().exists()
        finally:
            transaction.savepoint_rollback(self.savepoint)


def test_the_guarantees_hold_through_random_histories(feed, configure):
    configure(INBOX_MAX_ATTEMPTS=2)
    seeded = settings(
        derandomize=True, database=None, deadline=None, max_examples=60, stateful_step_count=50
    )
    run_state_machine_as_test(partial(LedgerMachine, feed), settings=seeded)

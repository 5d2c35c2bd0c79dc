"""Random lives of two patients, handled in random orders, against a model that knows no workers.

The model takes the messages as they arrived. The product must end in the same state, whichever
message a worker finishes first, and must never message a number that is no longer hers.
"""

from dataclasses import dataclass, field
from itertools import count
from random import Random

import pytest

from inbox import ledger, worker
from inbox.models import Message
from survey.models import Assignment, Notice
from survey.notices import scheduling
from survey.patients import identity
from tests.support.driving import notify, send, skip_waits, work
from tests.support.lives import tell

LIVES, MESSAGES = 25, 12
NUMBERS = ("P1", "P2", "P3", "P4")
PHONES = ("+821000000001", "+821000000002", "+821000000003")


@dataclass(eq=False)
class Patient:
    numbers: set[str]
    phone: tuple[int, str] = (-1, "")  # when it arrived, and the number
    has_died: bool = False
    surveys: dict[str, bool] = field(default_factory=dict)  # whether each is cancelled


class Model:
    def __init__(self):
        self.patients = {number: Patient({number}) for number in NUMBERS}
        self.clock = count()

    def note(self, number, phone):
        self.patients[number].phone = (next(self.clock), phone)

    def merge(self, number, prior_number):
        one, other = self.patients[number], self.patients[prior_number]
        one.phone, one.has_died = max(one.phone, other.phone), one.has_died or other.has_died
        one.numbers, one.surveys = one.numbers | other.numbers, one.surveys | other.surveys
        self.patients |= dict.fromkeys(one.numbers, one)

    def owner_of(self, survey):
        return next(each for each in self.patients.values() if survey in each.surveys)


class Life:
    def __init__(self, seed):
        self.random, self.model = Random(seed), Model()
        self.in_hand, self.path = [], []

    def live_through(self):
        for _ in range(MESSAGES):
            self.arrive()
            while self.random.random() < 0.6:
                self.random.choice([self.claim, self.claim, self.finish, self.notify])()
        while Message.objects.open().filter(topic="registration").exists():
            self.claim()
            self.claim()
            self.finish()
        skip_waits()
        notify()
        self.check_the_end()

    def arrive(self):
        number, prior_number = self.random.sample(NUMBERS, 2)
        patient, phone = self.model.patients[number], self.random.choice(PHONES)
        kinds = {
            "SEND": 5,
            "UPDATE": 3,
            "MERGE": 2,
            "DECEASED": 0.7,
            "CANCEL": 2 * bool(patient.surveys),
        }
        [kind] = self.random.choices(list(kinds), list(kinds.values()))
        new = [] if kind == "CANCEL" else [f"S-{len(self.path)}"]
        survey = self.random.choice([*patient.surveys, *new])
        self.path.append(f"{kind} {number} {survey} {phone} prior {prior_number}")
        if kind in ("SEND", "CANCEL"):
            send(srvyDrawupNo=survey, patno=number, mblNo=phone, msgType=kind)
            patient.surveys[survey] = kind == "CANCEL"
        elif kind == "MERGE":
            tell(kind, number, priorPatno=prior_number)
            self.model.merge(number, prior_number)
        else:
            tell(kind, number, mblNo=phone if kind == "UPDATE" else "")
            patient.has_died |= kind == "DECEASED"
        # A stranger's number is not stored, and her first SEND brings a newer one anyway.
        if kind == "SEND" or (kind == "UPDATE" and patient.surveys):
            self.model.note(number, phone)

    def claim(self):
        skip_waits()
        if claim := ledger.claim("registration"):
            self.in_hand.append(claim)

    def finish(self):
        if self.in_hand:
            claim = self.in_hand.pop(self.random.randrange(len(self.in_hand)))
            self.path.append(f"finish #{claim.id}")
            worker.attempt(claim)

    def notify(self):
        self.path.append("notify")
        before = set(Notice.objects.exclude(accepted_at=None).values_list("pk", flat=True))
        scheduling.queue_due_notices()
        skip_waits()
        work("notices")
        for notice in Notice.objects.exclude(accepted_at=None).exclude(pk__in=before):
            patient = self.model.owner_of(notice.assignment.number)
            assert not patient.has_died
            # Only another survey's SEND, which holds no notice, can have brought a newer number.
            sends = Message.objects.open().filter(topic="registration")
            if not any(each.reference["kind"] == "SEND" for each in sends):
                assert notice.phone == patient.phone[1]

    def check_the_end(self):
        assert not Message.objects.exclude(status="COMPLETED").exists()
        assert not Message.objects.filter(attempts__gt=0).exists()
        for patient in set(self.model.patients.values()):
            [patient_key] = set(map(identity.key_of, patient.numbers))
            hers = Assignment.objects.filter(recipient__account__patient_key=patient_key)
            assert {each.number for each in hers} == set(patient.surveys)
            for survey in hers:
                is_cancelled = patient.surveys[survey.number]
                status = "CANCELLED" if is_cancelled else "DECEASED" if patient.has_died else "OPEN"
                live = survey.notices.filter(revoked_at=None).exclude(accepted_at=None)
                phones = {each.phone for each in live}
                assert (survey.task.status, survey.recipient.account.phone) == (
                    status,
                    patient.phone[1],
                )
                assert phones <= {patient.phone[1]}
                assert phones or status != "OPEN"


@pytest.mark.parametrize("seed", range(LIVES))
def test_she_ends_in_the_same_state_whatever_order_the_workers_took(simulator, configure, seed):
    configure(NOTICE_DAILY_LIMIT=0, NOTICE_MIN_INTERVAL_MINUTES=0, INBOX_LEASE_SECONDS=86_400)
    life = Life(seed)
    try:
        life.live_through()
    except AssertionError as error:
        error.add_note("\n".join(life.path))
        raise

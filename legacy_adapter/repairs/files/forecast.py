"""What a file would do to patients, beyond the surveys that it registers."""

from dataclasses import dataclass, field

from django.db.models import Q
from django.db.models.functions import Now

from legacy_adapter.repairs.files.dispatches import Entry
from survey.models import Assignment, GuestAccount, Task, hashes
from survey.patients import declines, identity
from survey.patients.declines import Addressee


@dataclass
class Forecast:
    """Of the rows that go in, as things will stand once all of them have been handled."""

    patients: dict[int, str] = field(default_factory=dict)  # each row's patient, by its line
    renumbering: list[Entry] = field(default_factory=list)  # they replace a mobile number
    notified_anew: list[str] = field(default_factory=list)  # the patient of each such open survey
    dead: set[int] = field(default_factory=set)  # this and the next three hold the lines of SENDs
    declined: set[int] = field(default_factory=set)
    wrong_number: set[int] = field(default_factory=set)
    no_number: set[int] = field(default_factory=set)


@dataclass(eq=False)
class Patient:
    """One person after the file's merges."""

    accounts: list[GuestAccount]  # the surviving one is first
    phone: str | None = None
    has_died: bool = False

    @property
    def key(self) -> str:
        return self.accounts[0].patient_key

    def addressees(self, subject: str) -> list[Addressee]:
        return [
            Addressee(each.patient_key, hashes.phone(self.phone), subject) for each in self.accounts
        ]


def of(going: list[Entry]) -> Forecast:
    rows, found = sorted(going, key=lambda each: each.line), Forecast()
    patients = _patients(rows)
    for entry in rows:
        patient, phone = patients[entry.message.patient_number], entry.message.phone
        found.patients[entry.line] = patient.key
        patient.has_died |= entry.message.tells_of_death
        if phone != "" and (entry.is_send or entry.message.is_about_patient):
            if patient.phone not in (None, phone):
                found.renumbering.append(entry)
            patient.phone = phone

    sends = {
        e.line: (patients[e.message.patient_number], e.message.subject) for e in rows if e.is_send
    }
    wrong, declined = _refusals(list(sends.values()))
    for line, (patient, subject) in sends.items():
        if patient.has_died:
            found.dead.add(line)
        elif subject in wrong:
            found.wrong_number.add(line)
        elif subject in declined:
            found.declined.add(line)
        elif not patient.phone:
            found.no_number.add(line)
    found.notified_anew = _notified_anew(set(patients.values()))
    return found


def _patients(rows: list[Entry]) -> dict[str, Patient]:
    """By patient number."""
    pairs = [(entry.message.patient_number, entry.message.prior_number) for entry in rows]
    accounts = identity.accounts_of({number for pair in pairs for number in pair if number})
    by_key = {each.patient_key: Patient([each]) for each in accounts.values()}
    for number, prior_number in (pair for pair in pairs if pair[1]):
        patient, prior = (by_key[accounts[each].patient_key] for each in (number, prior_number))
        if patient is not prior:
            patient.accounts += prior.accounts
            by_key |= {each.patient_key: patient for each in prior.accounts}
    for patient in set(by_key.values()):
        patient.has_died = any(each.has_died for each in patient.accounts)
        dated = [(each.phone_at, each.phone) for each in patient.accounts if each.phone_at]
        patient.phone = max(dated, key=lambda each: each[0])[1] if dated else None
    return {number: by_key[account.patient_key] for number, account in accounts.items()}


def _refusals(surveys: list[tuple[Patient, str]]) -> tuple[set[str], set[str]]:
    """The subjects of those whose number is reported as wrong, and of those that are declined."""
    addressees = [each for patient, subject in surveys for each in patient.addressees(subject)]
    refusals = list(zip(addressees, declines.of_each(addressees), strict=True))
    return (
        {each.subject for each, own in refusals if own.is_wrong_number},
        {each.subject for each, own in refusals if own.declined},
    )


def _notified_anew(patients: set[Patient]) -> list[str]:
    """Their open surveys get a further notice, unless the first one is still waiting."""
    moved = {
        account.pk: patient
        for patient in patients
        for account in patient.accounts
        if account.pk and patient.phone not in (None, account.phone) and not patient.has_died
    }
    held = Assignment.objects.filter(
        Q(schedule__notice__isnull=False) | Q(schedule__due_at=None),
        recipient__account__in=moved,
        task__status=Task.Status.OPEN,
        task__expires_at__gt=Now(),
        schedule__wants_notice=True,
        schedule__opens_at__isnull=False,
    )
    surveys = [
        (moved[pk], subject) for pk, subject in held.values_list("recipient__account", "subject")
    ]
    refused = set().union(*_refusals(surveys))
    return [patient.key for patient, subject in surveys if subject not in refused]

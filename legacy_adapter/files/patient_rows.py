"""What a file would do to patients, beyond the surveys that it registers."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from legacy_adapter.files.dispatches import Entry
from survey import keys
from survey.patients import declines, identity
from survey.patients.declines import Addressee


@dataclass
class Forecast:
    """Of the rows that go in, as things will stand once all of them have been handled."""

    renumbering: list[Entry] = field(default_factory=list)  # they replace a mobile number
    dead: set[int] = field(default_factory=set)  # this and the next three hold the lines of SENDs
    declined: set[int] = field(default_factory=set)
    wrong_number: set[int] = field(default_factory=set)
    no_number: set[int] = field(default_factory=set)


def forecast(going: list[Entry]) -> Forecast:
    found = Forecast()
    accounts = identity.accounts_of({entry.message.patient_number for entry in going})
    patient_of = {entry.line: accounts[entry.message.patient_number] for entry in going}
    phones = {account.patient_key: account.phone for account in accounts.values()}
    dead = {account.patient_key for account in accounts.values() if account.has_died}
    for entry in sorted(going, key=lambda each: each.line):
        key, phone = patient_of[entry.line].patient_key, entry.message.phone
        if entry.message.tells_of_death:
            dead.add(key)
        if phone != "" and (entry.is_send or entry.message.is_about_patient):
            if phones[key] not in (None, phone):
                found.renumbering.append(entry)
            phones[key] = phone

    sends = [entry for entry in going if entry.is_send]
    patient_keys = [patient_of[entry.line].patient_key for entry in sends]
    addressees = [
        Addressee(key, keys.phone(phones[key]), entry.message.subject)
        for entry, key in zip(sends, patient_keys, strict=True)
    ]
    for entry, key, refusals in zip(sends, patient_keys, declines.of_each(addressees), strict=True):
        if key in dead:
            found.dead.add(entry.line)
        elif refusals.is_wrong_number:
            found.wrong_number.add(entry.line)
        elif refusals.declined:
            found.declined.add(entry.line)
        elif not phones[key]:
            found.no_number.add(entry.line)
    return found


def in_storing_order(groups: Iterable[list[Entry]]) -> list[list[Entry]]:
    """Each group is one survey's rows, or one row about a patient.

    Deaths and merges come first, and a patient's other rows stand together, in the file's order.
    So no notice leaves between two parts of the import that a later row would have stopped.
    """
    by_line = sorted(groups, key=lambda group: group[0].line)
    first_lines = {group[0].message.patient_number: group[0].line for group in reversed(by_line)}

    def place(group: list[Entry]) -> int:
        message = group[0].message
        return 0 if message.kind in ("DECEASED", "MERGE") else first_lines[message.patient_number]

    return sorted(by_line, key=place)

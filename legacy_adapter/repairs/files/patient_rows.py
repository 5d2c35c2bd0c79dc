"""Which of a file's rows about patients go in, and where they stand among the others."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from inbox import intake
from inbox.keys import keyring
from legacy_adapter.intake import handler
from legacy_adapter.repairs.files.dispatches import Entry


def sift(entries: Iterable[Entry]) -> tuple[list[Entry], list[int]]:
    """The rows about patients that go in, and the lines of those that an earlier file had.

    A row is known by itself and by its patient's rows above it. So a list that has grown brings
    back no older number, and a number may still change back within a list.
    """
    history: dict[str, str] = defaultdict(str)
    keyed = []
    for entry in (each for each in entries if each.message.is_about_patient):
        number, reading = entry.message.patient_number, entry.message.reading
        facts = json.dumps([history[number], reading], sort_keys=True)
        history[number] = keyring.digest("file", facts)
        keyed.append(replace(entry, repeat_key=history[number]))
    known = intake.known_keys(handler.TOPIC.name, (entry.repeat_key for entry in keyed))
    repeated = [entry.line for entry in keyed if entry.repeat_key in known]
    return [entry for entry in keyed if entry.repeat_key not in known], repeated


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

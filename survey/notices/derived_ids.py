"""A notice's id and link follow from what the notice is, and are not drawn at random.

A restored database therefore gives a notice that it has lost the same id again. The provider is
asked for that id, so the patient gets no second message, and the link in the first one works.
"""

import string
from collections.abc import Sequence
from itertools import count
from uuid import UUID

from inbox.crypto import cipher
from inbox.keys import keyring
from survey.links import tokens
from survey.models import Erasure, Notice, Schedule

TOKEN_CHARACTERS = string.ascii_letters + string.digits


def new_notices(schedules: Sequence[Schedule]) -> list[Notice]:
    """Build an unsaved notice for each of these schedules, whose surveys are locked."""
    surveys = [each.assignment for each in schedules]
    erasures = Erasure.objects.in_bulk([each.patient_key for each in surveys])
    names = [_name_of(each, erasures.get(each.assignment.patient_key)) for each in schedules]
    notices = []
    for survey, notice_id in zip(surveys, _first_unused(names), strict=True):
        notice = tokens.new_notice(survey, _token_of(notice_id))
        notice.id, notice.phone_key = notice_id, survey.recipient.account.phone_key
        notices.append(notice)
    return notices


def of_reminders(reminded: Sequence[Notice]) -> list[UUID]:
    """The id of the next reminder for each of these notices, whose surveys are locked."""
    return _first_unused([f"reminder of {notice.first_id}" for notice in reminded])


def _name_of(schedule: Schedule, erasure: Erasure | None) -> str:
    survey = schedule.assignment
    # An erased patient's old link must not open a survey that is registered again.
    erased_at = erasure.at.timestamp() if erasure else ""
    parts = [survey.subject, survey.timepoint, survey.recipient.phone, schedule.edition, erased_at]
    return " ".join(map(str, parts))


def _first_unused(names: Sequence[str]) -> list[UUID]:
    """Each name stands for a series of ids. Give the first in each series that no notice has."""
    found: dict[int, UUID] = {}
    for ordinal in count():
        tried = {
            UUID(keyring.digest("notice", f"{name} {ordinal}"), version=4): position
            for position, name in enumerate(names)
            if position not in found
        }
        if not tried:
            break
        used = set(Notice.objects.filter(pk__in=tried).values_list("pk", flat=True))
        found |= {position: each for each, position in tried.items() if each not in used}
    return [found[position] for position in range(len(names))]


def _token_of(notice_id: UUID) -> str:
    """Made with the newest encryption key, so that a key which was replaced foretells no link."""
    number = int.from_bytes(cipher.sign(notice_id.bytes))
    base = len(TOKEN_CHARACTERS)
    return "".join(
        TOKEN_CHARACTERS[number // base**place % base] for place in range(tokens.TOKEN_LENGTH)
    )

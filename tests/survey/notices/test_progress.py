from importlib import import_module

import pytest
from django.db import connection

from simulator.faults import Fault
from survey.models import Notice
from survey.notices import progress
from tests.support.driving import notify, send, work_to_the_end

DOUBT = "An earlier try may have reached the patient."


@pytest.mark.parametrize(
    ("failed_in_doubt", "note", "state"),
    [(True, "Any words.", "UNCONFIRMED"), (False, DOUBT, "UNDELIVERED")],
)
def test_the_words_of_a_note_do_not_decide_the_state(failed_in_doubt, note, state):
    notice = Notice(state=Notice.State.FAILED, failed_in_doubt=failed_in_doubt, note=note)
    assert progress.describe(notice).state == state


def test_only_a_notice_that_died_after_an_unanswered_try_is_unconfirmed(simulator):
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send(srvyDrawupNo="tried")
    notify()
    simulator.faults["alimtalk"] = Fault("code", code=-1001)
    send(srvyDrawupNo="refused")
    notify()
    work_to_the_end()
    expected = {"tried": "UNCONFIRMED", "refused": "UNDELIVERED"}
    assert states() == expected

    Notice.objects.update(failed_in_doubt=False)  # as a release without the column left them
    connection.cursor().execute(import_module("survey.migrations.0023_failed_in_doubt").MARK_DOUBTS)
    assert states() == expected


def states():
    return {each.assignment.number: progress.describe(each).state for each in Notice.objects.all()}

from django.utils import timezone

from inbox.models import Message
from simulator.faults import Fault
from tests.support.correcting import RIGHT, current, patient_of, put_right
from tests.support.driving import PATIENT, send, work_to_the_end


def test_a_survey_changes_hands_only_once_its_dead_results_are_settled(operator, simulator):
    simulator.faults["results"] = Fault("fail", status=400)
    send()
    work_to_the_end()
    assert "requeue or dismiss the failed result first" in put_right(operator).text
    assert patient_of(current()) == PATIENT
    Message.objects.dead().update(dismissed_at=timezone.now())
    put_right(operator)
    assert patient_of(current()) == RIGHT["patno"]

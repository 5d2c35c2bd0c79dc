"""Today's install, started on a backup that release 1.0.0 wrote in the middle of its work."""

from collections import defaultdict

import pytest

from simulator.patients import send_answers
from survey.patients import names
from testbed.waiting import eventually
from tests.releases import NEVER_EXPIRING, SECRETS
from tests.releases.stored import FORMAT_1

SENT_BEFORE = FORMAT_1.notices_sent
# The backup grows older, and that must change no outcome.
FOR_EVER = "100000"
NOTICES_TO_END = """
SELECT 1 FROM survey_notice WHERE ended_at IS NULL
UNION SELECT 1 FROM survey_schedule WHERE due_at < now() AND notice_id IS NULL
"""


@pytest.fixture(scope="module")
def restored(installs):
    limits = ("INBOX_OUTAGE_HOURS", "RETENTION_MESSAGE_DAYS", "RETENTION_ANSWER_DAYS")
    one_phone = {"NOTICE_DAILY_LIMIT": "0"}  # its patients share a number
    with installs.empty(**dict.fromkeys(limits, FOR_EVER), **one_phone) as stack:
        stack.simulator.alimtalk.messages += SENT_BEFORE
        stack.simulator.hospital.surveys |= dict.fromkeys(["SV1", "SV2", "SV3"], NEVER_EXPIRING)
        stack.command("restore", str(FORMAT_1.backup), "--secrets", str(SECRETS))
        stack.up().sql("DELETE FROM inbox_pause")
        eventually(
            lambda: stack.is_drained() and not stack.sql(NOTICES_TO_END) and stack.is_drained(),
            "the waiting work to finish",
        )
        yield stack


def results_by_survey(stack):
    codes = defaultdict(list)
    for result in stack.simulator.hospital.results:
        codes[result["srvyDrawupNo"]].append((result["resultCd"], result["msgId"]))
    return codes


def test_each_waiting_message_and_result_reaches_the_hospital_once_and_in_order(restored):
    registered = ("NOTICE-QUEUED", "NOTICE-DUE", "OUTAGE", "PARKED", "PROCESSING")
    results = results_by_survey(restored)
    results.pop("OPEN-LINK", None)  # another test answers it
    assert results == {
        **{number: [("REGISTERED", f"M-{number}")] for number in registered},
        "RECEIVED": [("REGISTERED", None)],
        "FAILED": [("REGISTERED", "M-FAILED"), ("CANCELLED", "M-HELD")],
        "FAILED-RESULT": [("NOTICE_SKIPPED", "M-FAILED-RESULT")],
    }


def test_each_waiting_notice_goes_out_and_none_twice(restored):
    sent = [each["name"] for each in restored.simulator.alimtalk.messages[len(SENT_BEFORE) :]]
    waited = ["NOTICE-DUE", "NOTICE-QUEUED", "OUTAGE", "PARKED", "PROCESSING", "박똠뷁"]
    assert sorted(sent) == sorted(map(names.masked, waited))
    states = restored.sql("SELECT state, count(*) FROM survey_notice GROUP BY 1 ORDER BY 1")
    assert states == [("DELIVERED", len(SENT_BEFORE) + len(waited) - 1), ("FAILED", 1)]


def test_the_old_link_can_be_answered(restored):
    link = FORMAT_1.link("OPEN-LINK")
    assert "Have you had any pain?" in restored.http.get(link).text
    answers = {"consent0": "yes", "q1": "0", "q2": "1", "q3": "1", "q4": "2"}
    assert send_answers(restored.http, link, answers).status_code == 303
    results = restored.simulator.hospital
    [result] = eventually(lambda: [each for each in results.results if "urgent" in each])
    assert (result["msgId"], result["score"], result["urgent"]) == ("M-OPEN-LINK", 3, True)

"""Today's install, started on a backup that release 1.0.0 wrote in the middle of its work."""

import json
from collections import defaultdict
from urllib.parse import urlsplit

import pytest

from testbed.waiting import eventually
from tests.releases import format_1

SENT_BEFORE = json.loads((format_1.FOLDER / "provider.json").read_text())
# The backup grows older, and that must change no outcome.
FOR_EVER = "100000"
NEVER_EXPIRING = {"grpCd": "ONC", "validDays": 36500}
NOTICES_TO_END = """
SELECT 1 FROM survey_notice WHERE ended_at IS NULL
UNION SELECT 1 FROM survey_schedule WHERE due_at < now() AND notice_id IS NULL
"""


@pytest.fixture(scope="module")
def upgraded(installs):
    limits = ("INBOX_OUTAGE_HOURS", "RETENTION_MESSAGE_DAYS", "RETENTION_ANSWER_DAYS")
    with installs.empty(**dict.fromkeys(limits, FOR_EVER)) as stack:
        stack.simulator.alimtalk.messages += SENT_BEFORE
        stack.simulator.hospital.surveys |= dict.fromkeys(["SV1", "SV2", "SV3"], NEVER_EXPIRING)
        backup, secrets = (str(format_1.FOLDER / name) for name in ("backup.dump", "secrets.env"))
        stack.command("restore", backup, "--secrets", secrets)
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


def test_each_waiting_message_and_result_reaches_the_hospital_once_and_in_order(upgraded):
    registered = ("NOTICE-QUEUED", "NOTICE-DUE", "OUTAGE", "PARKED", "PROCESSING")
    results = results_by_survey(upgraded)
    results.pop("OPEN-LINK", None)  # another test answers it
    assert results == {
        **{number: [("REGISTERED", f"M-{number}")] for number in registered},
        "RECEIVED": [("REGISTERED", None)],
        "FAILED": [("REGISTERED", "M-FAILED"), ("CANCELLED", "M-HELD")],
        "FAILED-RESULT": [("NOTICE_SKIPPED", "M-FAILED-RESULT")],
    }


def test_each_waiting_notice_goes_out_and_none_twice(upgraded):
    sent = [each["name"] for each in upgraded.simulator.alimtalk.messages[len(SENT_BEFORE) :]]
    waited = ["NOTICE-DUE", "NOTICE-QUEUED", "OUTAGE", "PARKED", "PROCESSING", "박똠뷁"]
    assert sorted(sent) == waited
    states = upgraded.sql("SELECT state, count(*) FROM survey_notice GROUP BY 1 ORDER BY 1")
    assert states == [("DELIVERED", len(SENT_BEFORE) + len(waited) - 1), ("FAILED", 1)]


def test_the_old_link_can_be_answered(upgraded):
    [link] = (urlsplit(each["url"]).path for each in SENT_BEFORE if each["name"] == "OPEN-LINK")
    assert "Have you had any pain?" in upgraded.http.get(link).text
    answers = {"consent0": "yes", "q1": "0", "q2": "1", "q3": "1", "q4": "2"}
    assert upgraded.http.post(link, data=answers).status_code == 303
    results = upgraded.simulator.hospital
    [result] = eventually(lambda: [each for each in results.results if "urgent" in each])
    assert (result["msgId"], result["score"], result["urgent"]) == ("M-OPEN-LINK", 3, True)

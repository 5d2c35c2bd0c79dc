"""Programs that were written against release 1.0.0 run on today's code, unchanged."""

import json

import pytest

from testbed.waiting import eventually
from tests.releases import FOLDER
from tests.releases.format_1 import script
from tests.support.driving import MESSAGE, NAME


def test_a_script_that_calls_the_public_functions(simulator):
    assert script.run() == script.EXPECTED


@pytest.fixture(scope="module")
def extended(installs, tmp_path_factory):
    with installs.migrated(
        PYTHONPATH=str(FOLDER / "format_1"),
        HOSPITAL_CLIENT="extensions.WardClient",
        NOTICE_PROVIDER="extensions.SpoolProvider",
        SPOOL=str(tmp_path_factory.mktemp("spool")),
    ) as stack:
        yield stack.up()


def results_of(stack, number, count):
    def ours():
        return [each for each in stack.simulator.hospital.results if each["srvyDrawupNo"] == number]

    eventually(lambda: len(ours()) >= count, f"{count} results")
    return ours()


def delivered_notice(stack, number):
    """What the provider was handed. Had it been handed that twice, this would be no JSON."""
    spool = stack.folder / stack.environ["SPOOL"]

    def find():
        ended = stack.sql("SELECT id FROM survey_notice WHERE note = 'Printed on the ward.'")
        notices = [json.loads((spool / f"{id}.notice").read_text()) for (id,) in ended]
        return [notice for notice in notices if notice["name"] == number]

    [notice] = eventually(find, "the notice to be delivered")
    return notice


def test_a_client_and_a_provider_carry_a_survey_from_intake_to_its_answer(extended):
    extended.post(MESSAGE | {"formCd": "QOL02"})
    notice = delivered_notice(extended, NAME)
    assert (notice["phone"], notice["title"]) == ("+821000001234", "일상생활 설문")
    assert "The ward&#x27;s consent" in extended.http.get(notice["url"]).text
    extended.http.post(notice["url"], data={"q0": "1"})
    assert [(each["resultCd"], each["ward"]) for each in results_of(extended, "S-1", 2)] == [
        ("REGISTERED", 7),
        ("ANSWERED", 7),
    ]
    assert extended.simulator.last_headers["lookups"]["X-Ward"] == "7"


def test_a_providers_lost_answer_is_found_rather_than_sent_again(extended):
    extended.post(MESSAGE | {"srvyDrawupNo": "S-2", "patNm": "S-2", "mblNo": "010-0000-5555"})
    assert delivered_notice(extended, "S-2")["phone"] == "+821000005555"


@pytest.mark.parametrize(
    ("fields", "results", "code", "reason"),
    [
        ({"srvyNo": "UNCONFIGURED"}, 1, "FAILED", "is not configured at the hospital"),
        ({"srvyNo": "REFUSED"}, 1, "FAILED", "A system error"),
        ({"mblNo": "010-0000-9999"}, 2, "NOTICE_FAILED", "The printer does not know the number."),
        ({"mblNo": "010-0000-6666"}, 2, "NOTICE_FAILED", "waits for an operator"),
    ],
)
def test_their_refusals_mean_what_they_did(extended, fields, results, code, reason):
    [number] = fields.values()
    extended.post(MESSAGE | fields | {"srvyDrawupNo": number})
    last = results_of(extended, number, results)[-1]
    assert (last["resultCd"], reason in last["reason"]) == (code, True)

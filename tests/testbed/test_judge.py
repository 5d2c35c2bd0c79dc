"""The drill can fail: its judge sees each kind of harm."""

from testbed.judge import Verdict, judge
from testbed.sender import stream

SENT = stream("T", 4)  # T-0: SEND; T-1: SEND, CANCEL, SEND
RESULTS = [
    {**message, "resultId": f"r{n}", "resultCd": code}
    for n, (message, code) in enumerate(
        zip(SENT, ["REGISTERED", "REGISTERED", "CANCELLED", "RESENT"], strict=True)
    )
]
NOTICES = [{"recipientNo": f"0100000000{n}", "recipientGroupingKey": f"n{n}"} for n in (0, 1)]


def harm(results=RESULTS, registered=2, notices=NOTICES):
    verdict = judge(SENT, results, registered, notices)
    return verdict.lost, verdict.doubled, verdict.reordered


def test_a_sound_run_is_clean_even_if_a_result_comes_again():
    assert judge(SENT, [*RESULTS, RESULTS[-1]], 2, NOTICES) == Verdict(4, 0, 0, 0, 0)


def test_it_sees_what_is_lost():
    assert harm(RESULTS[:-1]) == harm(registered=1) == harm(notices=NOTICES[:1]) == (1, 0, 0)


def test_it_sees_what_is_doubled():
    again = [*RESULTS, RESULTS[-1] | {"resultId": "another"}]
    assert harm(again) == harm(registered=3) == harm(notices=[*NOTICES, NOTICES[1]]) == (0, 1, 0)


def test_it_sees_what_is_reordered():
    arrived_swapped = [*RESULTS[:2], RESULTS[3], RESULTS[2]]
    acted_swapped = [RESULTS[0], RESULTS[1] | {"resultCd": "RESENT"}, *RESULTS[2:]]
    assert harm(arrived_swapped) == harm(acted_swapped) == (0, 0, 1)

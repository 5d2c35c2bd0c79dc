"""The judge of plans must see each kind of breach."""

import pytest
from django.utils import timezone

from testbed import plans

SURVEY = {"srvyDrawupNo": "S-1", "mblNo": "010-0000-0001"}
NOTICE, ACCEPTED = {"recipientNo": "01000000001"}, {"acceptedAt": "2027-01-05"}


def judge(points=plans.RUNNING, codes=("REGISTERED", "RESENT"), notices=2):
    timepoints = [
        {"timepoint": name, "state": state, "notices": [ACCEPTED] * count}
        for name, (state, count) in points.items()
    ]
    results = [SURVEY | {"resultId": n, "resultCd": code} for n, code in enumerate(codes)]
    sent, statuses = (
        plans.write(SURVEY, "is moved", timezone.now()),
        {"S-1": {"timepoints": timepoints}},
    )
    return dict(+plans.breaches(sent, statuses, results, [NOTICE] * notices))


@pytest.mark.parametrize(
    ("evidence", "found"),
    [
        ({}, {}),
        ({"notices": 3}, {"doubled": 1}),
        ({"notices": 1}, {"lost": 1}),
        ({"points": plans.RUNNING | {"before": ("MISSED", 1)}}, {"doubled": 1}),
        ({"points": dict(list(plans.RUNNING.items())[:-1])}, {"lost": 1}),
        ({"codes": ("RESENT", "REGISTERED")}, {"reordered": 1}),
    ],
)
def test_it_finds(evidence, found):
    assert judge(**evidence) == found

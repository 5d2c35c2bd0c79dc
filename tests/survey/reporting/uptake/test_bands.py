from statistics import median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survey.reporting.uptake import bands


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.floats(10, 365 * 86400), min_size=1))
def test_the_median_is_within_five_percent(times):
    counts = [0] * bands.COUNT
    for seconds in times:
        counts[bands.band_of(seconds)] += 1
    assert bands.median_seconds(counts) == pytest.approx(median(times), rel=0.05)

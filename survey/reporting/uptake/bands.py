"""Times to answer, counted in bands. Unlike medians, the bands of two periods can be added up."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

# Stored totals depend on these. A band ends a tenth later than it begins, and the last at a year.
SHORTEST_SECONDS, GROWTH, COUNT = 10, 1.1, 160


def band_of(seconds: float) -> int:
    return min(int(math.log(max(seconds / SHORTEST_SECONDS, 1), GROWTH)), COUNT - 1)


def median_seconds(counts: Sequence[int]) -> float | None:
    """Estimate the median from the count in each band, to within 5%."""
    up_to = list(accumulate(counts))
    total = up_to[-1]
    if not total:
        return None
    middle = (bisect_right(up_to, place) for place in ((total - 1) // 2, total // 2))
    return float(sum(SHORTEST_SECONDS * GROWTH ** (band + 0.5) for band in middle) / 2)

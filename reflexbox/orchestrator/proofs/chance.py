"""Whether a difference between two sides is more than chance."""

import math
from statistics import NormalDist, median, quantiles

from reflexbox.models.changes import Measurement, Quantity

FEWEST_RUNS, USUAL_RUNS = 6, 10
"""With fewer than six a side, no order of the samples is unlikely enough."""
UNLIKELY = 0.005
LEAST_SHARE = 0.05
"""Two sandboxes with the same files differ by a little, and do so in every run."""
LEAST: dict[Quantity, float] = {"time": 0.005, "memory": 2**20}


def luck(runs: int, failed_before: int) -> float:
    """The chance that every failure falls on the baseline's side, if the change does nothing: Fisher's exact test."""
    return math.comb(runs, failed_before) / math.comb(2 * runs, failed_before)


def measurement(quantity: Quantity, before: list[float], after: list[float]) -> Measurement:
    """A gain is real if the ranks show it (Mann and Whitney's test), and it is larger than the runs' own spread."""
    pairs = len(before) * len(after)
    wins = sum((new < old) + (new == old) / 2 for old in before for new in after)
    spread = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
    by_chance = 1 - NormalDist(pairs / 2, spread).cdf(wins - 0.5)
    middles = [high - low for low, _, high in (quantiles(side, method="inclusive") for side in (before, after))]
    noise = max(*middles, LEAST_SHARE * median(before), LEAST[quantity])
    real = by_chance < UNLIKELY and median(before) - median(after) > noise
    return Measurement(quantity=quantity, before=before, after=after, noise=noise, beyond_noise=real)

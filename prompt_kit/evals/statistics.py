"""Intervals at 95%, over cases. A case's repeats are averaged before they get here."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

FEWEST_DIFFERING = 6
"""With fewer cases that differ, chance alone puts them all on one side more than 5% of the time."""
_QUANTILE = 0.975

Outcome = Literal["better", "worse", "unclear"]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @property
    def verdict(self) -> Outcome:
        """For a difference."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"


def mean_of(scores: Sequence[float]) -> Estimate:
    """Wilson's interval where every case passed or failed outright, and otherwise Student's."""
    mean = statistics.fmean(scores)
    if set(scores) <= {0, 1}:
        return Estimate(mean, *_wilson(mean, len(scores)))
    margin = _student_margin(scores)
    return Estimate(mean, max(mean - margin, 0), min(mean + margin, 1))


def paired_difference(differences: Sequence[float]) -> Estimate:
    """Student's interval, corrected for continuity: the plain one is too sure where scores move in steps."""
    count, mean = len(differences), statistics.fmean(differences)
    differing = [abs(each) for each in differences if abs(each) > 1e-9]
    if not differing:
        most = _wilson(0, count)[1]  # The share of all cases that could differ, though none of these does.
        return Estimate(0, -most, most)
    margin = _student_margin(differences) + max(differing) / count
    low, high = max(mean - margin, -1), min(mean + margin, 1)
    if len(differing) < FEWEST_DIFFERING:
        low, high = min(low, 0), max(high, 0)
    return Estimate(mean, low, high)


def _wilson(share: float, count: int) -> tuple[float, float]:
    z = statistics.NormalDist().inv_cdf(_QUANTILE)
    centre, scale = share + z * z / (2 * count), 1 + z * z / count
    margin = z * math.sqrt(share * (1 - share) / count + z * z / (4 * count * count))
    return (centre - margin) / scale if share else 0, (centre + margin) / scale if share < 1 else 1


def _student_margin(values: Sequence[float]) -> float:
    from scipy.special import stdtrit

    count, mean = len(values), statistics.fmean(values)
    if count < 2:
        return math.inf
    variance = math.fsum((each - mean) ** 2 for each in values) / (count - 1)
    return float(stdtrit(count - 1, _QUANTILE)) * math.sqrt(variance / count)

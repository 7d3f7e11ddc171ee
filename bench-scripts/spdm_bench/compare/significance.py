"""One-sided t tests of a change against a threshold, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtr

# A change of exactly the threshold must not exceed it by a rounding error.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Evidence:
    """P-values. A small one supports what its name says."""

    rose: float
    fell: float
    stayed: float
    is_exact: bool
    """Neither run varied, so each p-value is 0 or 1 and chance has no part."""


@dataclass(frozen=True)
class _Moments:
    size: int
    mean: float
    variance: float


def weigh(
    old: Sequence[float], new: Sequence[float], threshold: float, *, logarithms: bool, pooled: bool
) -> Evidence:
    """Is either run's mean above the other's by more than the share `threshold`?

    `logarithms` says that the values are such. `pooled` is Student's test, and else it is Welch's.
    """
    unit = 1.0 if logarithms else max(map(abs, (*old, *new))) or 1.0
    before, after = (_moments([value / unit for value in run]) for run in (old, new))
    rose, fell = (
        _exceeds(high, low, threshold, logarithms, pooled)
        for high, low in ((after, before), (before, after))
    )
    # The two one-sided tests of equivalence are these two, each the other way about.
    stayed = 1 - min(rose, fell)
    return Evidence(rose, fell, stayed, is_exact=before.variance == after.variance == 0)


def holm(p_values: Sequence[float]) -> list[float]:
    """The adjusted p-values, in the order given."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def _moments(values: Sequence[float]) -> _Moments:
    if min(values) == max(values):
        return _Moments(len(values), values[0], 0.0)
    centre = fmean(values)
    squares = math.fsum((value - centre) ** 2 for value in values)
    return _Moments(len(values), centre, squares / (len(values) - 1))


def _exceeds(
    high: _Moments, low: _Moments, threshold: float, logarithms: bool, pooled: bool
) -> float:
    margin = math.log1p(threshold) if logarithms else threshold * abs(low.mean)
    excess = high.mean - low.mean - margin
    # A margin that is a share of a mean has that mean's error too.
    weight = 1 if logarithms else (1 + threshold) ** 2
    freedom: float = high.size + low.size - 2
    common = ((high.size - 1) * high.variance + (low.size - 1) * low.variance) / freedom
    of_high = (common if pooled else high.variance) / high.size
    of_low = (common if pooled else low.variance) / low.size * weight
    variance = of_high + of_low
    if variance == 0:
        return 0.0 if excess > ROUNDING else 1.0
    if not pooled:
        share = of_high / variance
        freedom = 1 / (share**2 / (high.size - 1) + (1 - share) ** 2 / (low.size - 1))
    return float(stdtr(freedom, -excess / math.sqrt(variance)))

"""What the samples say about each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from spdm_bench.modes import BASELINE
from spdm_bench.statistics import paired_ratio
from spdm_bench.unpatched.rounds import CASES, METRIC, Sample
from spdm_bench.unpatched.sides import UNPATCHED

TOLERANCE = 0.03
WITHIN, OUTSIDE, INCONCLUSIVE = f"within {TOLERANCE:.0%}", "outside", "inconclusive"


@dataclass(frozen=True)
class Comparison:
    case: str
    unit: str
    rounds: int
    baseline: float
    unpatched: float
    ratio: float
    interval: tuple[float, float] | None
    verdict: str


def verdict(interval: tuple[float, float] | None) -> str:
    """An interval that holds a limit decides nothing, wherever its centre is."""
    if interval is None:
        return INCONCLUSIVE
    low, high = interval
    if low >= 1 - TOLERANCE and high <= 1 + TOLERANCE:
        return WITHIN
    return OUTSIDE if high < 1 - TOLERANCE or low > 1 + TOLERANCE else INCONCLUSIVE


def compare(case: str, samples: Sequence[Sample]) -> Comparison:
    """Each round's pair of boots gives one pair of values."""
    values = {(each.round, each.side): each.value for each in samples if each.case == case}
    rounds = sorted({number for number, _ in values})
    pairs = [(values[number, BASELINE], values[number, UNPATCHED]) for number in rounds]
    baseline, unpatched = map(geometric_mean, zip(*pairs, strict=True))
    ratio = paired_ratio(pairs)
    unit = next(metric.unit for metric in CASES[case].info.metrics if metric.name == METRIC)
    return Comparison(
        case,
        unit,
        len(pairs),
        baseline,
        unpatched,
        ratio.value,
        ratio.interval,
        verdict(ratio.interval),
    )

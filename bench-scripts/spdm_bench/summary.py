"""Reduces a run's samples to one row for each case, metric and mode."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spdm_bench.modes import BASELINE
from spdm_bench.results import CaseInfo, Metric, Run, Sample
from spdm_bench.statistics import Estimate, mean, paired_ratio


@dataclass(frozen=True)
class Row:
    case: CaseInfo
    metric: Metric
    mode: str
    values: list[float]
    mean: Estimate | None
    ratio: Estimate | None
    pairs: list[tuple[float, float]]
    failed: int
    note: str
    """Why something in this row is absent."""

    @property
    def is_headline(self) -> bool:
        return self.metric == self.case.metrics[0]


def summarise(run: Run) -> list[Row]:
    groups: defaultdict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in run.samples:
        groups[sample.case, sample.mode].append(sample)
    return [
        _row(case, metric, mode, groups[case.name, mode], groups[case.name, BASELINE])
        for case in run.manifest.cases
        for metric in case.metrics
        for mode in run.manifest.modes
    ]


def _row(
    case: CaseInfo, metric: Metric, mode: str, samples: Sequence[Sample], baseline: Sequence[Sample]
) -> Row:
    own, reference = _by_round(samples, metric), _by_round(baseline, metric)
    values = list(own.values())
    pairs = [(value, reference[number]) for number, value in own.items() if number in reference]
    positive = all(min(pair) > 0 for pair in pairs)
    if not values:
        note = _why_no_value(samples, metric)
    elif not pairs:
        note = "no ratio: no round also has a baseline value"
    elif not positive:
        note = "no ratio: a value is zero"
    elif len(pairs) == 1:
        note = "no interval from one round"
    else:
        note = ""
    return Row(
        case=case,
        metric=metric,
        mode=mode,
        values=values,
        mean=mean(values) if values else None,
        ratio=paired_ratio(pairs) if pairs and positive else None,
        pairs=pairs,
        failed=sum(sample.error is not None for sample in samples),
        note=note,
    )


def _by_round(samples: Sequence[Sample], metric: Metric) -> dict[int, float]:
    return {
        sample.round: sample.values[metric.name]
        for sample in samples
        if sample.error is None and metric.name in sample.values
    }


def _why_no_value(samples: Sequence[Sample], metric: Metric) -> str:
    reasons = (sample.error or sample.missing.get(metric.name) for sample in samples)
    return f"not measured: {next(filter(None, reasons), 'the run has no sample of it')}"

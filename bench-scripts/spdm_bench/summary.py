"""Reduces a run's samples to one row for each case, metric and arm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spdm_bench.modes import BASELINE
from spdm_bench.results import Arm, CaseInfo, Metric, Run, Sample, arm_name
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
    variant: str = ""
    repetitions: int = 0
    has_baseline: bool = True
    """Whether the plan has this case in the baseline."""

    @property
    def arm(self) -> str:
        return arm_name(self.mode, self.variant)

    @property
    def is_headline(self) -> bool:
        return self.metric == self.case.metrics[0]


def summarise(run: Run) -> list[Row]:
    groups: defaultdict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in run.samples:
        groups[sample.case, sample.arm].append(sample)
    arms = run.manifest.arms
    baselines = {
        case: groups[case, BASELINE] for arm in arms if arm.mode == BASELINE for case in arm.cases
    }
    return [
        _row(case, metric, arm, groups[case.name, arm.name], baselines.get(case.name))
        for case in run.manifest.cases
        for metric in case.metrics
        for arm in arms
        if case.name in arm.cases
    ]


def _row(
    case: CaseInfo,
    metric: Metric,
    arm: Arm,
    samples: Sequence[Sample],
    baseline: Sequence[Sample] | None,
) -> Row:
    own, reference = _by_round(samples, metric), _by_round(baseline or (), metric)
    values = list(own.values())
    pairs = [(value, reference[number]) for number, value in own.items() if number in reference]
    positive = all(min(pair) > 0 for pair in pairs)
    if not values:
        note = _why_no_value(samples, metric)
    elif baseline is None:
        note = "no ratio: this case has no baseline in this run"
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
        mode=arm.mode,
        values=values,
        mean=mean(values) if values else None,
        ratio=paired_ratio(pairs) if pairs and positive else None,
        pairs=pairs,
        failed=sum(sample.error is not None for sample in samples),
        note=note,
        variant=arm.variant,
        repetitions=sum(sample.repetitions for sample in samples if sample.round in own),
        has_baseline=baseline is not None,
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

"""Numbers and sentences that the terminal, the figures and the page share."""

from collections import defaultdict

from spdm_bench.results import Manifest, Run, Sample
from spdm_bench.statistics import Estimate


def number(value: float) -> str:
    """Three significant digits, or the whole number from 100 up."""
    exponent = int(f"{value:.2e}".partition("e")[2])
    return f"{value:,.{max(0, 2 - exponent)}f}"


def percent(ratio: float) -> str:
    return f"{number(ratio * 100)}%"


def value_text(estimate: Estimate) -> str:
    text = number(estimate.value)
    if estimate.interval is None:
        return text
    decimals = len(text.partition(".")[2])
    return f"{text} ± {estimate.interval[1] - estimate.value:,.{decimals}f}"


def ratio_text(estimate: Estimate) -> str:
    if estimate.interval is None:
        return percent(estimate.value)
    low, high = (number(bound * 100) for bound in estimate.interval)
    return f"{percent(estimate.value)} ({low} to {high})"


def conditions(manifest: Manifest) -> str:
    rounds = len(manifest.rounds)
    scale = "" if manifest.scale == 1 else f" at scale {manifest.scale:g}"
    return (
        f"{manifest.accelerator.upper()}, profile {manifest.profile}{scale}, "
        f"{rounds} round{'s' if rounds != 1 else ''}"
    )


def warnings(run: Run) -> list[str]:
    found = []
    if len(run.samples) < run.planned:
        found.append(f"This run is unfinished: it has {len(run.samples)} of {run.planned} samples.")
    if run.failed:
        found.append(
            f"{len(run.failed)} of {len(run.samples)} samples failed, and are in no mean or ratio."
        )
    if len(run.manifest.rounds) == 1:
        found.append("One round gives no intervals. Use --rounds 3 or more to compare modes.")
    return found


def failures_by_cause(run: Run) -> dict[str, list[Sample]]:
    causes = defaultdict(list)
    for sample in run.failed:
        causes[str(sample.error)].append(sample)
    return causes

"""Numbers and their intervals as text."""

import math

from spdm_bench.analysis.statistics import Estimate

PLAIN_EXPONENTS = range(-5, 10)
# "2,177x" is easier to read than "217,656%".
LEAST_MULTIPLE = 10


def number(value: float) -> str:
    """Three significant digits, or the whole number from 100 up, unless that would be vast."""
    if not math.isfinite(value):
        return str(value)
    exponent = int(f"{value:.2e}".partition("e")[2])
    if exponent not in PLAIN_EXPONENTS:
        return f"{value:.0e}"
    return f"{value:,.{max(0, 2 - exponent)}f}"


def percent(ratio: float) -> str:
    return f"{number(ratio * 100)}%"


def value_text(estimate: Estimate, unit: str = "") -> str:
    return f"{number(estimate.value)} {unit}".rstrip() + interval_text(estimate)


def ratio_text(estimate: Estimate) -> str:
    if estimate.value >= LEAST_MULTIPLE:
        return times_text(estimate)
    return percent(estimate.value) + interval_text(estimate, 100)


def times_text(estimate: Estimate) -> str:
    return f"{number(estimate.value)}x{interval_text(estimate)}"


def interval_text(estimate: Estimate, factor: float = 1, label: str = "") -> str:
    """The one way to write an interval. A plus-minus sign is kept for standard deviations."""
    if estimate.interval is None:
        return ""
    low, high = (number(bound * factor) for bound in estimate.interval)
    return f" ({label}{low} to {high})"

"""Numbers and their intervals as text."""

from spdm_bench.statistics import Estimate

PLAIN_EXPONENTS = range(-5, 10)


def number(value: float) -> str:
    """Three significant digits, or the whole number from 100 up, unless that would be vast."""
    exponent = int(f"{value:.2e}".partition("e")[2])
    if exponent not in PLAIN_EXPONENTS:
        return f"{value:.0e}"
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


def times_text(estimate: Estimate) -> str:
    text = f"{number(estimate.value)}x"
    if estimate.interval is None:
        return text
    low, high = map(number, estimate.interval)
    return f"{text} ({low} to {high})"

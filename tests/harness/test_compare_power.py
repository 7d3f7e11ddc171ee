"""The tests behind compare: against SciPy's, and the error rates that docs/compare.md states."""

import itertools
import math
import random
import re
from pathlib import Path

import pytest
from compared_runs import metric, run_of
from scipy.stats import ttest_ind

from spdm_bench.compare.significance import holm, weigh
from spdm_bench.compare.thresholds import COUNT_THRESHOLD
from spdm_bench.compare.verdicts import ALPHA, Verdict, judge

PAGE = (Path(__file__).parents[2] / "docs/compare.md").read_text()
ROWS = re.findall(r"^\| (count|ratio) \| (\d+) \| (.+)% \| (\d+) \| (.+)% \| (.+)% \|$", PAGE, re.M)
COMPARISONS, METRICS = 300, 20
MOST_METRICS = 150
# Three values in a band 0.4% wide, at its edges and its middle.
BANDED = list(itertools.combinations_with_replacement((1000, 1002, 1004), 3))


@pytest.mark.parametrize("pooled", [False, True])
def test_p_values_are_scipys(pooled):
    old, new, margin = [0.1, 0.3, 0.2, 0.15, 0.22], [0.9, 0.4, 0.7], math.log(1.1)
    evidence = weigh(old, new, 0.1, logarithms=True, pooled=pooled)

    def expected(shift, side):
        return ttest_ind(new, [x + shift for x in old], equal_var=pooled, alternative=side).pvalue

    assert evidence.rose == pytest.approx(expected(margin, "greater"))
    assert evidence.fell == pytest.approx(expected(-margin, "less"))
    assert evidence.stayed == pytest.approx(
        max(expected(margin, "less"), expected(-margin, "greater"))
    )


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("rise", [1.03, 1.05])
def test_counts_in_a_narrow_band_always_get_the_right_verdict(rise):
    for old, new in itertools.product(BANDED, repeat=2):
        same, risen = (
            weigh(old, [x * factor for x in new], COUNT_THRESHOLD, logarithms=False, pooled=True)
            for factor in (1, rise)
        )
        assert same.stayed <= ALPHA
        assert risen.rose * MOST_METRICS <= ALPHA


def test_the_page_has_its_table():
    assert len(ROWS) == 8


@pytest.mark.parametrize("row", ROWS, ids="-".join)
def test_the_rate_of_alarms_is_the_documented_one(row):
    kind, rounds, deviation, worsened, rise, documented = row
    noise = random.Random(7)
    metrics = [metric(f"m{i}", "count" if kind == "count" else "us") for i in range(METRICS)]

    def simulated(changed):
        arms = {"baseline": [], "secure": []}
        for _ in range(int(rounds)):
            host = 1 if kind == "count" else noise.uniform(1, 3)
            arms["baseline"].append({each.name: host for each in metrics})
            arms["secure"].append(
                {
                    each.name: host
                    * noise.lognormvariate(0, float(deviation) / 100)
                    * (1 + float(rise) / 100 * (index < changed))
                    for index, each in enumerate(metrics)
                }
            )
        return run_of(metrics, {"secure": arms["secure"]} if kind == "count" else arms)

    alarms = sum(
        any(each.verdict is Verdict.REGRESSED for each in judge(simulated(0), simulated(changed)))
        for changed in [int(worsened)] * COMPARISONS
    )
    assert f"{100 * alarms / COMPARISONS:.1f}" == documented

"""One round: both guests boot, and take turns at each case while the other is idle."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from spdm_bench.build import Artifacts
from spdm_bench.machine import Machine
from spdm_bench.settings import Settings
from spdm_bench.suites import SUITES
from spdm_bench.unpatched.sides import SIDES, boot_side
from spdm_bench.workload import Case, ToolError, Trial

METRIC = "throughput"
# Short, so that the host's speed changes little between turns. iperf3 counts in whole seconds.
SAMPLE_SECONDS = {
    "fio-seq-read": 0.5,
    "fio-seq-write": 0.5,
    "fio-rand-read": 0.5,
    "iperf3-tcp-send": 1,
    "iperf3-tcp-receive": 1,
}
CASES = {
    case.info.name: case
    for suite in SUITES.values()
    for case in suite.cases
    if case.info.name in SAMPLE_SECONDS
}


@dataclass(frozen=True)
class Sample:
    round: int
    case: str
    side: str
    value: float


def turns(number: int) -> tuple[str, ...]:
    """ABBA, in which a steady drift favours neither. The sides swap places in every round."""
    first, second = SIDES if number % 2 else reversed(SIDES)
    return first, second, second, first


def measure_round(
    number: int,
    builds: Mapping[str, Artifacts],
    settings: Settings,
    cases: Sequence[str],
    logs: Path,
    on_step: Callable[[str], None] = lambda step: None,
) -> list[Sample]:
    """`builds` is by side. They boot in the order of their first turns."""
    samples = []
    with ExitStack() as stack:
        on_step("booting")
        machines = {
            side: stack.enter_context(boot_side(side, builds[side], settings, logs / side))
            for side in dict.fromkeys(turns(number))
        }
        for name in cases:
            on_step(name)
            for side in turns(number):
                samples.append(Sample(number, name, side, _measure(CASES[name], machines[side])))
    return samples


def _measure(case: Case, machine: Machine) -> float:
    name = case.info.name
    assert callable(case.measure)
    value = case.measure(Trial(machine, name, SAMPLE_SECONDS[name])).values[METRIC]
    if not value:
        raise ToolError(f"{name} gave no {METRIC}")
    return value

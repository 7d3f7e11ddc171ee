"""One round: both guests boot, and run each case together, in turns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from spdm_bench.build import Artifacts
from spdm_bench.machine import Machine
from spdm_bench.settings import Settings
from spdm_bench.suites import SUITES
from spdm_bench.unpatched.sides import SIDES, boot_side
from spdm_bench.unpatched.turns import in_turns
from spdm_bench.workload import Case, ToolError, Trial

METRIC = "throughput"
SAMPLE_SECONDS = 2
TIMED_BY_HOST = "iperf3-tcp-send"
NAMES = ("fio-seq-read", "fio-seq-write", "fio-rand-read", TIMED_BY_HOST, "iperf3-tcp-receive")
CASES = {
    case.info.name: case
    for suite in SUITES.values()
    for case in suite.cases
    if case.info.name in NAMES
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
    samples: list[Sample] = []
    with ExitStack() as stack:
        on_step("booting")
        machines = {
            side: stack.enter_context(boot_side(side, builds[side], settings, logs / side))
            for side in dict.fromkeys(turns(number))
        }
        for name in cases:
            on_step(name)
            values = in_turns(machines, turns(number), partial(_measure, CASES[name]))
            samples += (Sample(number, name, side, value) for side, value in values.items())
    return samples


def _measure(case: Case, machine: Machine) -> float:
    name = case.info.name
    assert callable(case.measure)
    measurement = case.measure(Trial(machine, name, SAMPLE_SECONDS))
    if name == TIMED_BY_HOST:
        # The receiver's clock also runs during the other guest's turns.
        return measurement.traffic["nic"].to_device * 8 / 1e6 / SAMPLE_SECONDS
    if not (value := measurement.values[METRIC]):
        raise ToolError(f"{name} gave no {METRIC}")
    return value

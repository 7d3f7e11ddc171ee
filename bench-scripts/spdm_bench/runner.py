"""Carries out a plan: boots, measures, checks the counters and stores each sample."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from spdm_bench.counters import Device, LinkStatus
from spdm_bench.errors import BenchError
from spdm_bench.machine import GuestLostError, Machine
from spdm_bench.path_check import Traffic, contradictions
from spdm_bench.plan import Plan
from spdm_bench.provenance import without_host_paths
from spdm_bench.results import RAW, RunFolder, Sample
from spdm_bench.workload import Case, Trial

SETTLE_SECONDS = 10
NOT_REPORTED = "the tool did not report it"

NewMachine = Callable[[str, Path], Machine]
"""Takes a mode and a folder for the logs."""


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    values: dict[str, float | None] = field(default_factory=dict)
    counters: dict[Device, LinkStatus] = field(default_factory=dict)
    guest_lost: bool = False


@dataclass(frozen=True)
class Runner:
    plan: Plan
    folder: RunFolder
    new_machine: NewMachine
    on_step: Callable[[str], None] = lambda step: None
    on_sample: Callable[[Sample], None] = lambda sample: None

    def run(self) -> None:
        for number, order in enumerate(self.plan.rounds, 1):
            for mode in order:
                self._run_mode(number, mode)

    def _run_mode(self, number: int, mode: str) -> None:
        """Take one sample of each case. Losing the guest costs one case; the rest boot anew."""
        pending = deque(self.plan.cases)
        step = f"round {number}/{len(self.plan.rounds)}, {mode}"
        boots = 0
        while pending:
            boots += 1
            logs = Path(RAW, f"round-{number}", f"{mode}-boot-{boots}")
            self.on_step(f"{step}: booting")
            with ExitStack() as stack:
                try:
                    machine = stack.enter_context(self.new_machine(mode, self.folder.path / logs))
                except BenchError as error:
                    for case in pending:
                        self._store(number, mode, case, logs, Outcome(f"boot failed: {error}"))
                    return
                while pending:
                    case = pending.popleft()
                    self.on_step(f"{step}: {case.info.name}")
                    outcome = _measure(machine, mode, case, self.plan.case_seconds)
                    self._store(number, mode, case, logs, outcome)
                    if outcome.guest_lost:
                        break

    def _store(self, number: int, mode: str, case: Case, logs: Path, outcome: Outcome) -> None:
        values = outcome.values
        sample = Sample(
            round=number,
            mode=mode,
            suite=case.info.suite,
            case=case.info.name,
            taken=datetime.now(UTC).replace(microsecond=0),
            logs=str(logs),
            error=outcome.error and without_host_paths(outcome.error, self.folder.path),
            values={name: value for name, value in values.items() if value is not None},
            missing={name: NOT_REPORTED for name, value in values.items() if value is None},
            counters=outcome.counters,
        )
        self.folder.append(sample)
        self.on_sample(sample)


def _measure(machine: Machine, mode: str, case: Case, seconds: float) -> Outcome:
    try:
        before = {device: _settled_status(machine, device) for device in case.devices}
        measurement = case.measure(Trial(machine, case.info.name, seconds))
        after = {device: _settled_status(machine, device) for device in case.devices}
    except BenchError as error:
        # A tool sees only an I/O error or silence; the driver has logged why.
        faults = filter(None, map(machine.logged_fault, case.devices))
        causes = [str(error), *(fault for fault in faults if fault not in str(error))]
        return Outcome("; ".join(causes), guest_lost=isinstance(error, GuestLostError))
    counters = {device: after[device].since(before[device]) for device in case.devices}
    for device in case.devices:
        traffic = measurement.traffic.get(device, Traffic())
        if found := contradictions(mode, device, before[device], after[device], traffic):
            verdict = f"the {device}'s counters contradict mode {mode}: {'; '.join(found)}"
            return Outcome(verdict, counters=counters)
    return Outcome(values=measurement.values, counters=counters)


def _settled_status(machine: Machine, device: Device) -> LinkStatus:
    """Read both ends until nothing changes, as queued frames keep crossing after a tool ends."""
    deadline = time.monotonic() + SETTLE_SECONDS
    previous, status = None, machine.status(device)
    while status != previous and time.monotonic() < deadline:
        previous, status = status, machine.status(device)
    return status

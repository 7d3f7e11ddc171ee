"""Counts what a shell command costs the guest and a device, apart from starting it."""

import time
import zlib
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

from spdm_bench.counters import Device
from spdm_bench.machine import Machine
from spdm_bench.workload import ToolError

IDLE_SECONDS = 0.003
MOST_IDLE_WAITS = 2000
CALIBRATION_BLOCK = bytes(range(256)) * 256
CALIBRATION_TRIES = 200


@dataclass(frozen=True)
class Reading:
    instructions: float
    records: float
    bytes_copied: float
    data_ns: float
    """The device's time in its cipher and its copies."""
    main_thread_ns: float

    def less(self, other: "Reading", per: int = 1) -> "Reading":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Reading(*((own - others) / per for own, others in pairs))


def cost_of(machine: Machine, device: Device, work: Callable[[], object]) -> Reading:
    before = _read(machine, device)
    work()
    return _read(machine, device).less(before)


def calibration_ns() -> int:
    """The host's time for the Adler-32 of 64 KiB. The best try, as other work only adds to it."""

    def once() -> int:
        start = time.perf_counter_ns()
        zlib.adler32(CALIBRATION_BLOCK)
        return time.perf_counter_ns() - start

    return min(once() for _ in range(CALIBRATION_TRIES))


def _read(machine: Machine, device: Device) -> Reading:
    instructions = _instructions_once_idle(machine)
    status = machine.device_status(device)
    return Reading(
        instructions=instructions,
        records=status.records_sealed + status.records_opened,
        bytes_copied=status.bytes_copied,
        data_ns=status.cipher_ns + status.copy_ns,
        main_thread_ns=int(Path(f"/proc/{machine.pid}/schedstat").read_text().split()[0]),
    )


def _instructions_once_idle(machine: Machine) -> int:
    """The guest tidies up after it has answered. A still count may only mean a busy host."""
    for _ in range(MOST_IDLE_WAITS):
        if machine.is_halted():
            return machine.instructions()
        time.sleep(IDLE_SECONDS)
    raise ToolError("the guest never became idle, so its instructions cannot be counted")

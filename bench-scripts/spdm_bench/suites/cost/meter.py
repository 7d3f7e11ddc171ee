"""Counts what a shell command costs the guest and a device, apart from starting it."""

import json
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

from spdm_bench.config.devices import Device
from spdm_bench.config.media import RAM
from spdm_bench.config.settings import Settings
from spdm_bench.machine import Machine
from spdm_bench.machine.accelerator import TCG_CPU_MODEL, WORDWISE_CPU_MODEL
from spdm_bench.machine.host.affinity import line_up_threads
from spdm_bench.results import COUNT, TIMES, Metric
from spdm_bench.suites.case import ToolError, Trial

DISK_MIB = 64
# 8 ns an instruction. With less, the boot's delay loops take several seconds.
ICOUNT_SHIFT = 3
IDLE_SECONDS = 0.003
MOST_IDLE_WAITS = 2000
CALIBRATION_BLOCK = bytes(range(256)) * 256
CALIBRATION_TRIES = 200
# For about a second after its boot the kernel keeps its tick when idle, which costs less.
AWAIT_FINAL_CLOCK = (
    "until grep -qx tsc /sys/devices/system/clocksource/*/current_clocksource; do sleep 0.1; done"
)
NO_SPDM = "mode baseline has no SPDM"

INSTRUCTIONS = Metric(name="instructions", unit=COUNT, better="lower", title="guest instructions")
# Other work on the host moves it for a whole run, and it has no baseline to take that out.
DEVICE_CPU = Metric(
    name="device_cpu",
    unit=TIMES,
    better="lower",
    title="device CPU over calibration",
    informative=True,
)


@dataclass(frozen=True)
class Cost:
    instructions: float
    records: float
    bytes_copied: float
    data_ns: float
    """The device's time in its cipher and its copies."""
    main_thread_ns: float

    def less(self, other: "Cost", per: int = 1) -> "Cost":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Cost(*((own - others) / per for own, others in pairs))


def absence(mode: str, settings: Settings) -> str | None:
    return "instructions are counted on one guest CPU" if settings.guest_cpus > 1 else None


def log_costs(trial: Trial, readings: Sequence[Cost]) -> None:
    trial.log_path("costs").write_text("".join(json.dumps(asdict(r)) + "\n" for r in readings))


def counting(usual: Machine) -> Machine:
    """That machine, not yet booted, with its instructions counted. Its clocks mean nothing."""
    changes = {"accelerator": "tcg", "medium": RAM, "disk_size_mib": DISK_MIB, "device_rate": 0}
    # Each repetition of "rep movsb" would count as an instruction.
    if usual.settings.accelerator == "kvm" or usual.settings.cpu_model == TCG_CPU_MODEL:
        changes["cpu_model"] = WORDWISE_CPU_MODEL
    arguments = (*usual.overrides.qemu_arguments, "-icount", f"shift={ICOUNT_SHIFT}")
    # An I/O thread's polling and early interrupts would make the guest's work depend on the host.
    return usual.changed(changes, qemu_arguments=arguments, with_io_threads=False)


def steady(machine: Machine) -> None:
    machine.check(AWAIT_FINAL_CLOCK, machine.settings.case_timeout)
    # So that the guest always goes idle before the disk answers. Otherwise the host would decide
    # how many requests include the instructions for going idle.
    line_up_threads(machine)


def cost_of(machine: Machine, device: Device, work: Callable[[], object]) -> Cost:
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


def _read(machine: Machine, device: Device) -> Cost:
    instructions = _instructions_once_idle(machine)
    status = machine.link(device).device_status()
    return Cost(
        instructions=instructions,
        records=status.records_sealed + status.records_opened,
        bytes_copied=status.bytes_copied,
        data_ns=status.cipher_ns + status.copy_ns,
        main_thread_ns=int(Path(f"/proc/{machine.pid}/schedstat").read_text().split()[0]),
    )


def _instructions_once_idle(machine: Machine) -> int:
    """The guest tidies up after it has answered. A still count may only mean a busy host."""
    for _ in range(MOST_IDLE_WAITS):
        if "HLT=1" in machine.qmp("human-monitor-command", **{"command-line": "info registers"}):
            return int(machine.qmp("query-replay")["icount"])
        time.sleep(IDLE_SECONDS)
    raise ToolError("the guest never became idle, so its instructions cannot be counted")

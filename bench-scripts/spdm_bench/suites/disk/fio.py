"""fio on the raw disk or in a file: the four cases of the paper's appendix D.5."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakSet

from spdm_bench.base.units import KIB, MIB
from spdm_bench.config.settings import Settings
from spdm_bench.machine import Machine
from spdm_bench.machine.host.affinity import guest_apart
from spdm_bench.machine.medium import on_medium
from spdm_bench.results import CaseInfo
from spdm_bench.suites.case import (
    Case,
    Demand,
    Measurement,
    Trial,
)
from spdm_bench.suites.disk.fio_report import METRICS, MIXED_METRICS, parse_fio
from spdm_bench.suites.disk.queues import job_cpus, on_every_queue
from spdm_bench.suites.disk.volume import DATA_FILE, DEVICE, MKFS, ext4_with_data, raw_disk
from spdm_bench.suites.guest_state import temporarily

# Keeps TCG's first translation of the I/O path out of the measurement.
WARM_UP_MS = 50
# Enough to run the code for a queue, and soon drained on a slow medium.
WARM_UP_DEPTH = 2
# fio ends only when its helper thread wakes, which otherwise is every 250 ms.
HELPER_WAKE_MS = 50
SMALL_REQUEST = 4 * KIB
# A large value keeps each CPU's list of freed pages short. 0 is the default.
LIST_FRACTION = "/proc/sys/vm/percpu_pagelist_high_fraction"
LOAD_SETTINGS = ("queue_depth", "fio_jobs")

_warmed_up: WeakSet[Machine] = WeakSet()


@dataclass(frozen=True)
class IoPattern:
    rw: str
    """As fio's option of that name."""
    request_bytes: int
    sync_every: int = 0
    requests_per_second: float | None = None
    """None for as many as the disk takes."""

    @property
    def is_mixed(self) -> bool:
        return self.rw.endswith("rw")


def fio_command(pattern: IoPattern, depth: int, trial: Trial, target: str = DEVICE) -> list[str]:
    """The first job in its report is the measurement."""
    shared = [
        f"--filename={target}",
        "--allow_file_create=0",
        "--direct=1",
        f"--ioengine={'libaio' if depth > 1 else 'psync'}",
        "--time_based",
        f"--randseed={trial.machine.settings.seed}",
        # These shorten fio's start and end, which are slow under TCG.
        "--clocksource=clock_gettime",
        "--thread",
        "--disk_util=0",
        f"--iopsavgtime={HELPER_WAKE_MS}",
        f"--rw={pattern.rw}",
        f"--blocksize={pattern.request_bytes}",
        f"--fsync={pattern.sync_every}",
    ]
    count = trial.settings.disk_jobs
    if pattern.requests_per_second:
        # fio applies the rate to each job and direction.
        shares = count * (2 if pattern.is_mixed else 1)
        shared.append(f"--rate_iops={pattern.requests_per_second / shares:.0f}")
    measured = [f"--name={trial.name}", f"--runtime={round(trial.seconds * 1000)}ms"]
    if depth == 1:
        jobs, first = [], []
        measured.append(f"--ramp_time={WARM_UP_MS}ms")
    else:
        # With a queue, ramp_time would credit the measurement with the requests then in flight.
        # A job of its own drains them, but takes longer to start.
        warm = (f"--runtime={WARM_UP_MS}ms", f"--iodepth={WARM_UP_DEPTH}", "--stats=0")
        jobs, first = ["--name=warm-up", *warm], ["--stonewall"]
        measured.append(f"--iodepth={depth}")
    for number, place in enumerate(_places(trial) if count > 1 else [[]]):
        jobs += [*measured, *place, *(() if number else first)]
    return ["fio", "--output-format=json", *shared, *jobs]


def _places(trial: Trial) -> Iterator[list[str]]:
    """Each job gets a CPU and a part of the disk, and all of them one report."""
    cpus = job_cpus(trial)
    share = 100 // len(cpus)
    for number, cpu in enumerate(cpus):
        part = (f"--offset={number * share}%", f"--size={share}%")
        yield [f"--cpus_allowed={cpu}", *part, "--group_reporting"]


def run_fio(pattern: IoPattern, medium: str, trial: Trial, target: str = DEVICE) -> Measurement:
    command = fio_command(pattern, trial.settings.queue_depth, trial, target)
    with on_medium(trial.machine, medium):
        return on_every_queue(
            trial, lambda: parse_fio(trial.run_tool(command), each_side=pattern.is_mixed)
        )


@contextmanager
def setup(trial: Trial) -> Iterator[None]:
    target = target_of(trial)
    with raw_disk(trial) if target == DEVICE else ext4_with_data(trial), readied(trial, target):
        yield


@contextmanager
def readied(trial: Trial, target: str = DEVICE) -> Iterator[None]:
    """Give each fio in the block a warm guest, and buffers whose pages are mostly neighbours.

    Linux keeps freed pages in a list and hands them out in reverse. A request of 1 MiB would then
    have 2 to 240 segments, by what ran before it, which moves `baseline`'s speed.
    """
    with temporarily(trial.machine, f"echo 1000000 >{LIST_FRACTION}", f"echo 0 >{LIST_FRACTION}"):
        _warm_up(trial, target)
        yield


def _warm_up(trial: Trial, target: str) -> None:
    """A boot's first fio takes seconds under TCG, more than its own warm-up could absorb."""
    if trial.machine not in _warmed_up:
        _warmed_up.add(trial.machine)
        brief = trial.warm_up(seconds=WARM_UP_MS / 1000)
        brief.run_tool(fio_command(IoPattern("read", MIB), 1, brief, target))


def tools(settings: Settings) -> tuple[str, ...]:
    return ("fio", MKFS) if settings.filesystem == "ext4" else ("fio",)


def target_of(trial: Trial) -> str:
    return DATA_FILE if trial.machine.settings.filesystem == "ext4" else DEVICE


def _measure(pattern: IoPattern, medium: str | None, trial: Trial) -> Measurement:
    if kib := trial.settings.request_kib:
        pattern = replace(pattern, request_bytes=kib * KIB)
    # Otherwise the devices' threads work beside each other, and need every CPU.
    is_serial = trial.settings.queue_depth * trial.settings.disk_jobs == 1
    is_serial &= pattern.request_bytes <= SMALL_REQUEST
    with guest_apart(trial.machine) if is_serial else nullcontext():
        return run_fio(pattern, medium or trial.machine.settings.medium, trial, target_of(trial))


def _without_size(description: str, variants: Sequence[Settings]) -> str | None:
    if any(each.request_kib for each in variants):
        return re.sub(r"\d+ [KM]iB ", "", description)
    return None


def _case(name: str, description: str, pattern: IoPattern, medium: str | None = None) -> Case:
    metrics = MIXED_METRICS if pattern.is_mixed else METRICS
    return Case(
        CaseInfo(suite="disk", name=name, description=description, metrics=metrics),
        ("disk",),
        partial(_measure, pattern, medium),
        setup=setup,
        # The five cases share the writing of one file.
        demand=lambda effort: Demand(effort.seconds + 0.5, effort.data_mib / 5),
        bounded=medium is None,
        tools=tools,
        bears_turns=medium is None,
        is_divisible=True,
        reads=(*LOAD_SETTINGS, "request_kib", "filesystem"),
        pins=("medium",) if medium else (),
        describe=partial(_without_size, description),
    )


SYNCED_RANDOM = IoPattern("randrw", 4 * KIB, 1)
CASES = (
    _case("fio-seq-read", "sequential 1 MiB reads", IoPattern("read", MIB, 10_000)),
    _case("fio-seq-write", "sequential 1 MiB writes", IoPattern("write", MIB, 10_000)),
    _case("fio-rand-read", "random 4 KiB reads", IoPattern("randread", 4 * KIB, 1)),
    _case("fio-rand-rw", "random 4 KiB reads and synced writes", SYNCED_RANDOM),
    _case("fio-rand-rw-hdd", "the same on the hdd model", SYNCED_RANDOM, "hdd"),
)

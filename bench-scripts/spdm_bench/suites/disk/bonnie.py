"""bonnie++ writes, rewrites and reads a file in 8 KiB blocks: the paper's appendix D.4."""

import re

from spdm_bench.counters import Traffic
from spdm_bench.machine import CommandResult
from spdm_bench.results import CaseInfo
from spdm_bench.suites.disk.fio import KIB, MIB, THROUGHPUT
from spdm_bench.suites.disk.volume import FOLDER, MKFS, empty_ext4, longest_seconds
from spdm_bench.workload import (
    Case,
    Demand,
    Measurement,
    SharedRun,
    ToolError,
    TransientError,
    Trial,
)

WRITE, READ = "bonnie-write", "bonnie-read"
# The data is written, then read and written again, then read.
PASSES = 4
# Block size, seeks and seeking processes. Seeks are not reported, and cannot be turned off.
BLOCK_AND_SEEKS = "8192:16:2"
VERSION_1_03 = 27
# By the number of columns in its CSV, those of the block write and read, in KiB/s.
COLUMNS = {VERSION_1_03: (4, 10), 48: (9, 15), 50: (11, 17)}
TOO_FAST = "+++++"
TOO_SOON = "a test ended too soon for bonnie++ to time it"
CACHED = "bonnie++ 1.03 reads from the cache unless its file is twice the guest's memory"
# Of a second attempt after that: its data over the first's, and its most as a share of the disk.
GROWTH, LARGEST_SHARE = 8, 0.6
# In seconds. bonnie++ sleeps before it seeks.
PAUSE = 3


def parse_bonnie(
    result: CommandResult, data_bytes: int, memory_bytes: int = 0
) -> dict[str, Measurement]:
    rows = [line.split(",") for line in result.stdout.splitlines() if "," in line]
    if result.status != 0 or not rows:
        # Its usage follows the cause.
        cause = next(iter(result.output.strip().splitlines()), "it printed nothing")
        raise ToolError(f"bonnie++ failed (status {result.status}): {cause}")
    row = rows[-1]
    if len(row) not in COLUMNS:
        raise ToolError(f"bonnie++ printed {len(row)} columns, which is no known version's CSV")
    write, read = (row[column] for column in COLUMNS[len(row)])
    is_cached = len(row) == VERSION_1_03 and data_bytes < 2 * memory_bytes
    unread = Measurement({"throughput": None}, reasons={"throughput": CACHED})
    return {
        # With the rewrite's traffic, so that the counters expose a read from the cache.
        WRITE: _measurement(write, Traffic(to_device=2 * data_bytes, from_device=data_bytes)),
        READ: unread if is_cached else _measurement(read, Traffic(from_device=data_bytes)),
    }


def _measurement(field: str, traffic: Traffic) -> Measurement:
    if field == TOO_FAST:
        return Measurement({"throughput": None}, {"disk": traffic}, {"throughput": TOO_SOON})
    rate = int(field) * KIB / 1e6 if re.fullmatch(r"[0-9]{1,12}", field) else 0
    return Measurement({"throughput": rate or None}, {"disk": traffic})


def _measure(trial: Trial) -> dict[str, Measurement]:
    room = int(trial.machine.settings.disk_size_mib * LARGEST_SHARE)
    grown = min(GROWTH * trial.data_mib, room)
    mib = trial.data_mib if trial.attempt == 1 else grown
    command = ["uncached-bonnie", "-d", FOLDER, "-s", f"{mib}:{BLOCK_AND_SEEKS}"]
    command += ["-x", "1", "-n", "0", "-f", "-b", "-D"]
    # -r 0 lets the data be smaller than twice the memory.
    command += ["-r", "0", "-u", "0:0", "-q"]
    result = trial.run_tool(command, longest_seconds(PASSES * mib))
    measurements = parse_bonnie(result, mib * MIB, trial.machine.settings.memory_mib * MIB)
    if grown > mib and any(TOO_SOON in each.reasons.values() for each in measurements.values()):
        raise TransientError(f"with {mib} MiB, {TOO_SOON}. The next attempt has {grown} MiB")
    return measurements


PROGRAM = SharedRun("bonnie", _measure)


def _case(name: str, description: str) -> Case:
    return Case(
        CaseInfo(suite="disk", name=name, description=description, metrics=(THROUGHPUT,)),
        ("disk",),
        PROGRAM,
        setup=empty_ext4,
        # Its direct writes take about 0.03 s for each MiB in any mode.
        demand=lambda effort: Demand(PAUSE + 0.03 * effort.data_mib, PASSES * effort.data_mib),
        tools=("bonnie++", MKFS),
    )


CASES = (
    _case(WRITE, "direct sequential 8 KiB writes to a file"),
    _case(READ, "buffered sequential 8 KiB reads of that file"),
)

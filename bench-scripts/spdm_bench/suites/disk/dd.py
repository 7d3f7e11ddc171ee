"""dd writes a file and syncs it: the paper's appendix D.1."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from spdm_bench.base.units import KIB, MIB
from spdm_bench.machine import CommandResult
from spdm_bench.results import CaseInfo
from spdm_bench.results.counters import Traffic
from spdm_bench.suites.case import Case, Demand, Measurement, ToolError, Trial
from spdm_bench.suites.disk.fio_report import THROUGHPUT
from spdm_bench.suites.disk.volume import FOLDER, MKFS, empty_ext4, longest_seconds
from spdm_bench.suites.stopwatch import read_timing, timed

SMALL_BLOCK = 4 * KIB
# The paper writes 2 GiB as four blocks.
BIG_BLOCKS = 4
MOST_WARM_UP_MIB = 32


def parse_dd(result: CommandResult, block_bytes: int, blocks: int) -> Measurement:
    if result.status != 0:
        complaint = re.search(r"^dd: .*", result.stderr, re.MULTILINE)
        cause = complaint[0] if complaint else "it gave no cause"
        raise ToolError(f"dd failed (status {result.status}): {cause}")
    if not re.search(rf"^{blocks}\+0 records out$", result.stderr, re.MULTILINE):
        raise ToolError(f"dd did not report {blocks} whole block(s) written")
    # BusyBox's dd may print no time of its own.
    seconds = read_timing(result.stderr).seconds
    if seconds is None:
        raise ToolError("the guest's shell did not report how long dd took")
    written = block_bytes * blocks
    return Measurement(
        {"throughput": written / seconds / 1e6}, {"disk": Traffic(to_device=written)}
    )


def _big_block(trial: Trial) -> int:
    """dd holds a whole block in the guest's memory."""
    return min(trial.data_mib * MIB // BIG_BLOCKS, trial.machine.settings.memory_mib * MIB // 2)


def _measure(block_for: Callable[[Trial], int], trial: Trial) -> Measurement:
    block_bytes = block_for(trial)
    blocks = trial.data_mib * MIB // block_bytes
    command = ["dd", "if=/dev/zero", f"of={FOLDER}/zeros"]
    command += [f"bs={block_bytes}", f"count={blocks}", "conv=fsync"]
    result = trial.run_tool(timed(command), longest_seconds(trial.data_mib), tool="dd")
    return parse_dd(result, block_bytes, blocks)


def _warm_up_mib(data_mib: int) -> int:
    return min(data_mib, MOST_WARM_UP_MIB)


@contextmanager
def _warmed_up(block_for: Callable[[Trial], int], trial: Trial) -> Iterator[None]:
    """A first run is slower, and most of all in a mode whose hdparm has just filled the memory."""
    with empty_ext4(trial):
        _measure(block_for, trial.warm_up(data_mib=_warm_up_mib(trial.data_mib)))
    with empty_ext4(trial):
        yield


def _case(name: str, description: str, block_for: Callable[[Trial], int]) -> Case:
    return Case(
        CaseInfo(suite="disk", name=name, description=description, metrics=(THROUGHPUT,)),
        ("disk",),
        partial(_measure, block_for),
        setup=partial(_warmed_up, block_for),
        demand=lambda effort: Demand(moved_mib=effort.data_mib + _warm_up_mib(effort.data_mib)),
        bounded=False,
        tools=("dd", MKFS),
    )


CASES = (
    _case("dd-small", "a file written in 4 KiB blocks, then synced", lambda trial: SMALL_BLOCK),
    _case("dd-big", "a file written in four blocks, then synced", _big_block),
)

"""A user's own command, in the guest's shell."""

import math
import re
from contextlib import nullcontext, suppress
from functools import partial

from spdm_bench.base.processes import last_line
from spdm_bench.machine import CommandResult
from spdm_bench.suites.case import Case, Measurement, ToolError, Trial
from spdm_bench.suites.custom.definitions import TIME, Command, OutputMetric
from spdm_bench.suites.custom.moved import MovedBytes, moved_bytes
from spdm_bench.suites.disk.volume import FOLDER, MKFS, empty_ext4
from spdm_bench.suites.stopwatch import read_timing, timed

LONGEST_QUOTE = 200
NOTHING_MOVED = {
    "disk": f"moved nothing through the disk. Keep its files in {FOLDER}, and end writes with sync",
    "nic": "moved nothing through the NIC",
}


def command_case(command: Command) -> Case:
    on_disk = command.device == "disk"
    return Case(
        command.info((*(each.metric for each in command.metrics), TIME)),
        (command.device,),
        partial(_measure, command),
        setup=partial(empty_ext4, stays_idle=True) if on_disk else nullcontext,
        bounded=False,
        tools=("setsid", MKFS) if on_disk else ("setsid",),
    )


def parse_command(command: Command, result: CommandResult) -> Measurement:
    seconds, errors = read_timing(result.stderr)
    if result.status != 0:
        cause = last_line(errors or result.stdout)[:LONGEST_QUOTE]
        raise ToolError(f"{command.name} ended with status {result.status}: {cause}")
    values = {TIME.name: seconds}
    reasons = {TIME.name: "the guest's shell did not report how long the command took"}
    for metric in command.metrics:
        try:
            values[metric.name] = _number(metric, result.stdout + errors)
        except ValueError as error:
            values[metric.name], reasons[metric.name] = None, str(error)
    return Measurement(values, reasons=reasons)


def _number(metric: OutputMetric, output: str) -> float:
    """The last match, as a tool that reports its progress ends with its total."""
    matches = re.findall(metric.pattern, output, re.MULTILINE)
    if not matches:
        raise ValueError("its pattern matched nothing in the command's output")
    with suppress(ValueError):
        if math.isfinite(number := float(matches[-1])):
            return number
    shown = matches[-1][:LONGEST_QUOTE]
    raise ValueError(f"its pattern matched {shown!r}, which is not a plain number such as 1234.5")


def _measure(command: Command, trial: Trial) -> Measurement:
    amounts = [f"DURATION={max(1, round(trial.seconds))}", f"DATA_MIB={trial.data_mib}"]
    script = f"cd {FOLDER}; {command.run}" if command.device == "disk" else command.run
    before = moved_bytes(trial.machine, command.device)
    result = trial.run_tool(
        # In a session of its own, the script's `kill 0` spares the guest's other programs.
        ["env", *amounts, *timed(["setsid", "sh", "-ec", script])],
        command.timeout,
        tool=f"the command {command.name}",
        limit="its timeout, or the setting case_timeout",
    )
    measurement = parse_command(command, result)
    if moved_bytes(trial.machine, command.device).since(before) == MovedBytes(0, 0):
        seconds = measurement.values[TIME.name] or 0
        unread = (
            f"{name}: {why}" for name, why in measurement.reasons.items() if name != TIME.name
        )
        idle = f"{command.name} ran for {seconds:.2f} s, but {NOTHING_MOVED[command.device]}"
        raise ToolError(". Also, ".join([idle, *unread]))
    return measurement

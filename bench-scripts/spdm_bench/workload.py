"""What a suite is made of, and what it gets to work with."""

import json
import math
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spdm_bench.counters import Device
from spdm_bench.errors import BenchError
from spdm_bench.machine import CommandResult, Machine
from spdm_bench.path_check import Traffic
from spdm_bench.processes import last_line
from spdm_bench.results import CaseInfo

# A JSON string, or C's spelling of a number that JSON does not have.
STRING_OR_NON_NUMBER = re.compile(r'("(?:[^"\\]|\\.)*")|-?\b(?:nan|inf)\b')


class ToolError(BenchError):
    """A benchmark tool failed, or its output holds no measurement."""


@dataclass(frozen=True)
class Measurement:
    values: dict[str, float | None]
    """By metric. None stands for a value that the tool did not report."""
    traffic: dict[Device, Traffic] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """One case's turn on a running machine."""

    machine: Machine
    name: str
    seconds: float

    def log_path(self, kind: str) -> Path:
        return self.machine.log_dir / f"{self.name}.{kind}"

    def run_tool(self, command: Sequence[str]) -> CommandResult:
        """Run a program in the guest, and keep its command line and output."""
        line = shlex.join(command)
        self.log_path("command").write_text(line + "\n")
        result = self.machine.run(line, self.seconds + self.machine.settings.case_timeout)
        self.log_path("stdout").write_text(result.stdout)
        if result.stderr:
            self.log_path("stderr").write_text(result.stderr)
        return result


@dataclass(frozen=True)
class Case:
    info: CaseInfo
    devices: tuple[Device, ...]
    """Those whose counters must agree with the mode."""
    measure: Callable[[Trial], Measurement]


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    cases: tuple[Case, ...]


def json_report(tool: str, result: CommandResult) -> Any:
    """Return the JSON object in a tool's output, whatever text comes before or after it."""
    start = re.search(r"^\{", result.stdout, re.MULTILINE)
    if start is None:
        raise ToolError(
            f"{tool} gave no report (status {result.status}): {last_line(result.output)}"
        )
    text = STRING_OR_NON_NUMBER.sub(lambda m: m[1] or "null", result.stdout[start.start() :])
    try:
        return json.JSONDecoder().raw_decode(text)[0]
    except ValueError as error:
        raise ToolError(f"{tool}'s report is damaged: {error}") from None


def number_at(report: Any, *path: str | int, per: float = 1) -> float | None:
    """Return the number at `path` divided by `per`, or None unless finite and at least 0."""
    try:
        for step in path:
            report = report[step]
    except (LookupError, TypeError):
        return None
    if type(report) not in (int, float) or not 0 <= report < math.inf:
        return None
    return float(report / per)

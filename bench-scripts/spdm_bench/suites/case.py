"""What a suite is made of, and what it gets to work with."""

import json
import math
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from spdm_bench.base.processes import last_line
from spdm_bench.build import EXTRA_PROGRAMS, Recipe
from spdm_bench.config.devices import Device
from spdm_bench.config.modes import BASELINE
from spdm_bench.config.settings import Settings
from spdm_bench.config.variants import Variant
from spdm_bench.errors import BenchError
from spdm_bench.machine import CommandResult, Guest, Machine, OverrunError
from spdm_bench.machine.host.shell import Host
from spdm_bench.results import CaseInfo, Layout, Window
from spdm_bench.results.counters import LinkStatus, Traffic

# A JSON string, or C's spelling of a number that JSON does not have.
STRING_OR_NON_NUMBER = re.compile(r'("(?:[^"\\]|\\.)*")|-?\b(?:nan|inf)\b')


class ToolError(BenchError):
    """A benchmark tool failed, or its output holds no measurement."""


class TransientError(ToolError):
    """A failure by chance, which says nothing of the mode. The runner tries the case again."""


@dataclass(frozen=True)
class Effort:
    """How much a case does: the profile's figures, scaled."""

    seconds: float
    repetitions: int
    data_mib: int


@dataclass(frozen=True)
class Demand:
    """What one sample of a case is expected to take."""

    seconds: float = 0
    moved_mib: float = 0
    """Data that crosses the bus besides, in a time that depends on the mode."""
    temporary_mib: float = 0
    """In the host's folder for temporary files."""


@dataclass(frozen=True)
class Measurement:
    values: dict[str, float | None]
    """By metric. None stands for a value that the tool did not report."""
    traffic: dict[Device, Traffic] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a value is None, where more is known."""
    repetitions: int = 1
    """How many the values are the mean of."""
    counters: dict[Device, LinkStatus] = field(default_factory=dict)
    """Of a device whose requester is the tool itself, and which the suite has checked."""
    facts: dict[str, str] = field(default_factory=dict)
    window: Window | None = None


@dataclass(frozen=True)
class Trial:
    """One go at a case, or at a shared run, in a running guest or on the host."""

    place: Guest | Host
    name: str
    seconds: float
    repetitions: int = 1
    """For a tool that repeats an operation instead of running for a time."""
    mode: str = BASELINE
    """That under which its samples will be stored."""
    data_mib: int = 16
    """For a tool that moves an amount of data."""
    attempt: int = 1
    cases: Collection[str] = ()
    """Those that a shared run must measure."""
    in_turns: bool = False
    """Whether the guest is stopped for the others' turns, while the host's clock goes on."""
    piece: int = 1
    """Of a long sample that is taken in short pieces."""
    give_way: Callable[[], None] = lambda: None
    """Call it between the steps of a long job, so that the modes alternate step by step."""
    prepared: Any = None
    """What the case's `setup` gave."""
    load: Variant = field(default_factory=Variant)
    """The swept values in which it differs from its guest's other trials of this case."""
    side: str = ""
    """Which of the case's `sides` it is to measure."""

    @property
    def settings(self) -> Settings:
        changed = self.load.values
        return self.load.applied_to(self.place.settings) if changed else self.place.settings

    @property
    def machine(self) -> Machine:
        if isinstance(self.place, Host):
            raise ToolError(f"{self.name} runs on the host, and so has no guest")
        assert isinstance(self.place, Machine)
        return self.place

    @property
    def host(self) -> Host:
        assert isinstance(self.place, Host)
        return self.place

    def on_host(self) -> "Trial":
        """For a guest's case whose tool runs on the host."""
        return replace(self, place=Host(self.place.settings, self.place.log_dir))

    def warm_up(self, **changes: Any) -> "Trial":
        """For an untimed run before this one, with logs of its own."""
        return replace(self, name=f"{self.name}.warm-up", **changes)

    def log_path(self, kind: str) -> Path:
        retry = f".attempt-{self.attempt}" if self.attempt > 1 else ""
        piece = f".piece-{self.piece}" if self.piece > 1 else ""
        load = "".join(f".{key}-{value}" for key, value in self.load.values.items())
        return self.place.log_dir / f"{self.name}{load}{retry}{piece}.{kind}"

    def run_tool(
        self,
        command: Sequence[str],
        seconds: float | None = None,
        *,
        tool: str = "",
        limit: str = OverrunError.limit,
    ) -> CommandResult:
        """Run a program that should end within `seconds`, and keep its command line and output.

        Its processes end with it. If it overruns, the error names `tool` and the `limit` to raise.
        """
        line = shlex.join(command)
        self.log_path("command").write_text(line + "\n")
        timeout = (seconds or self.seconds) + self.place.settings.case_timeout
        try:
            if isinstance(self.place, Host):
                result = self.place.run(line, timeout)
            else:
                result = self.place.run(line, timeout, end_leftovers=True)
        except OverrunError as overrun:
            self._keep(overrun.so_far)
            overrun.tool, overrun.limit = tool or Path(command[0]).name, limit
            raise
        self._keep(result)
        return result

    def _keep(self, result: CommandResult) -> None:
        self.log_path("stdout").write_text(result.stdout)
        if result.stderr:
            self.log_path("stderr").write_text(result.stderr)


@dataclass(frozen=True)
class SharedRun:
    """One run of a program in each boot, which measures several cases."""

    name: str
    measure: Callable[[Trial], Mapping[str, Measurement]]
    """Returns a measurement by case name, for at least those that exist on that machine."""
    most_repetitions: int | None = None
    """None if it runs for a time."""


@dataclass(frozen=True)
class Sides:
    """What a case without modes sets against each other. The first is the others' baseline."""

    key: str = ""
    names: tuple[str, ...] = ("",)
    """Each is an arm, with KEY=NAME in its variant unless it is the only one. No spaces."""


@dataclass(frozen=True)
class Case:
    info: CaseInfo
    devices: tuple[Device, ...]
    """Those whose counters must agree with the mode."""
    measure: Callable[[Trial], Measurement] | SharedRun
    absence: Callable[[str, Settings], str | None] = lambda mode, settings: None
    """Why the case does not exist in that mode with those settings, or None if it does."""
    setup: Callable[[Trial], AbstractContextManager[object]] = lambda trial: nullcontext()
    """Surrounds the measurement. The sample's counters leave out its traffic."""
    demand: Callable[[Effort], Demand] = lambda effort: Demand(effort.seconds)
    """A shared run has that of its first case."""
    bounded: bool = True
    """False where more than the ciphers limits a throughput, or where it is too brief."""
    is_long: bool = False
    """Whether only a profile with long cases has it, unless it is named."""
    guest: Callable[[Machine], AbstractContextManager[Machine]] | None = None
    """Boots what it needs in place of the run's usual machine, which has not booted."""
    on_host: bool = False
    """Whether it needs no guest."""
    has_modes: bool = True
    """Otherwise it is in mode standalone, and only what it `reads` can be swept."""
    sides: Callable[[Settings], Sides] = lambda settings: Sides()
    """For a case without modes."""
    recipe: Recipe | Callable[[Settings], Recipe] = EXTRA_PROGRAMS
    """What is built for it, unless it `needs_machine`. `Host.built` finds the products."""
    start: Callable[[Host, str], AbstractContextManager[object]] | None = None
    """Takes the place of a boot, if it is `on_host`. It gets the side, and gives `Host.started`."""
    own_guest: Callable[[Host], Guest] | None = None
    """A guest of another platform, from what its recipe built, for a case without modes."""
    tools: tuple[str, ...] | Callable[[Settings], tuple[str, ...]] = ()
    """The guest's programs that it runs, apart from a shell's usual ones."""
    needs_layer: bool = False
    """Whether it uses a program of the extra layer, in the guest or beside it."""
    bears_turns: bool = False
    """Whether the guest times it, and none of its work goes on while the guest is stopped."""
    is_exact: bool = False
    """Whether it only counts, so that other work on the host cannot skew it."""
    is_divisible: bool = False
    """Whether it runs for the trial's seconds, and the mean of shorter runs says the same."""
    reads: tuple[str, ...] = ()
    """Those it follows of the settings that only some cases do, such as queue_depth."""
    pins: tuple[str, ...] = ()
    """The settings for which it has a value of its own, so that sweeping them says nothing."""
    describe: Callable[[Sequence[Settings]], str | None] = lambda variants: None
    """Another description, where the run's settings make its own untrue."""

    def __post_init__(self) -> None:
        assert self.has_modes or not self.needs_machine

    @property
    def needs_machine(self) -> bool:
        """Whether it needs the guest whose devices speak SPDM."""
        return not (self.on_host or self.own_guest)

    def recipe_for(self, settings: Settings) -> Recipe:
        return self.recipe(settings) if callable(self.recipe) else self.recipe

    def tools_for(self, settings: Settings) -> tuple[str, ...]:
        return self.tools(settings) if callable(self.tools) else self.tools

    @property
    def site(self) -> object:
        """Neighbouring cases with equal sites share a boot."""
        return self.on_host, self.guest, self.start, self.own_guest

    @property
    def shared_run(self) -> SharedRun | None:
        return self.measure if isinstance(self.measure, SharedRun) else None

    @property
    def job_name(self) -> str:
        return self.shared_run.name if self.shared_run else self.info.name

    @property
    def has_bound(self) -> bool:
        """Whether it is the throughput of one link, which that link's ciphers limit."""
        is_throughput = self.info.metrics[0].is_throughput
        return self.bounded and is_throughput and len(self.devices) == 1 and not self.shared_run

    @property
    def most_repetitions(self) -> int | None:
        return self.shared_run.most_repetitions if self.shared_run else None


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    cases: tuple[Case, ...]
    layout: Layout | None = None
    usual_modes: tuple[str, ...] = ()
    """For a run that names none. Empty for all."""
    enough_rounds: int | None = None
    """Fewer than a profile's, for a suite that hardly varies."""
    round_factor: int = 1
    """Multiplies a profile's rounds, unless that is one, for a suite whose rounds are short."""
    fills_disk: bool = False
    """Whether it needs the profile's size of disk."""
    check_host: Callable[[Settings], None] = lambda settings: None
    """Refuses, before any run begins, a setting of its own that this host cannot serve."""


def only_in(home: str) -> Callable[[str, Settings], str | None]:
    """The `absence` of a standalone case."""
    return lambda mode, settings: None if mode == home else f"it is measured in mode {home} alone"


def jobs_of(cases: Iterable[Case]) -> list[list[Case]]:
    """Group the cases of each shared run. Any other case is a job of its own."""
    return [list(job) for _, job in groupby(cases, lambda case: case.job_name)]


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

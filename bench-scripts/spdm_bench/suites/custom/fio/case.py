"""Runs a user's fio job as a case."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from spdm_bench.base.text import printable
from spdm_bench.base.units import MIB
from spdm_bench.config.settings import Settings
from spdm_bench.errors import InputError
from spdm_bench.results import Metric
from spdm_bench.results.counters import Traffic
from spdm_bench.suites.case import Case, Demand, Effort, Measurement, ToolError, Trial
from spdm_bench.suites.custom.definitions import Definition, FioFile, FioJob, as_name
from spdm_bench.suites.custom.fio.duration import duration
from spdm_bench.suites.custom.fio.places import folders
from spdm_bench.suites.custom.fio.rates import Worker, rates, workers_of
from spdm_bench.suites.custom.fio.rewriting import Rewriter
from spdm_bench.suites.custom.moved import MovedBytes, moved_bytes
from spdm_bench.suites.disk import fio, volume
from spdm_bench.suites.disk.fio_report import METRICS, checked_report

# fio starts here, so that what it writes besides, such as its state, stays off the disk.
SCRATCH = "/run/fio"
# Of the bytes that fio reports. The rest may have stayed in the guest's memory.
LEAST_SHARE_ON_DISK = 0.9
# For the estimate of a run's time.
USUAL_BYTES_PER_SECOND = 20 * MIB
LONGEST_SECONDS = 7 * 86_400
EMPTY_ZONES = ". This disk's zones exist only in fio and start empty, so there is nothing to read"
MOST_NOTES, LONGEST_NOTE = 8, 200


def fio_case(own: FioJob) -> Case:
    rewriter = Rewriter(own)
    try:
        rewriter.placement.check()
    except InputError as error:
        raise InputError(f"{label(own)}: {printable(str(error))}") from None
    sections = rewriter.placement.jobs
    trims = any(section.trims for section in sections)
    by_group = (each for metrics in _group_metrics(rewriter).values() for each in metrics)
    return Case(
        own.info((*METRICS, *by_group), _notes(rewriter)),
        ("disk",),
        partial(_measure, rewriter),
        setup=partial(_setup, rewriter),
        demand=partial(_demand, rewriter),
        bounded=not trims and all(section.is_direct for section in sections),
        # A boot of its own, as trims leave holes in the disk that would speed up a later case.
        guest=(lambda machine: machine) if trims else None,
        tools=partial(_tools, rewriter),
        bears_turns=rewriter.bears_turns,
        reads=("filesystem",),
    )


def label(own: Definition) -> str:
    return own.file if isinstance(own, FioFile) else f"fio job {own.name}"


def _notes(rewriter: Rewriter) -> tuple[str, ...]:
    """Many replaced names must not crowd out the other notes, which come after them."""
    notes = list(dict.fromkeys(printable(note)[:LONGEST_NOTE] for note in rewriter.notes()))
    if len(notes) > MOST_NOTES:
        notes[1 : 2 - MOST_NOTES] = ["more names are replaced in the same way"]
    return tuple(notes)


def _group_metrics(rewriter: Rewriter) -> dict[int, list[Metric]]:
    """Where there are several groups, each has its own, named after its first section."""
    names: dict[int, str] = {}
    for section in rewriter.placement.jobs:
        names.setdefault(section.group, as_name(f"{len(names) + 1}-{section.name}"))
    return {
        group: [
            metric.model_copy(update={"name": f"{name}_{metric.name}", "plotted": False})
            for metric in METRICS
        ]
        for group, name in names.items()
        if len(names) > 1
    }


def _tools(rewriter: Rewriter, settings: Settings) -> tuple[str, ...]:
    return ("fio", volume.MKFS) if rewriter.placement.needs_ext4(settings) else ("fio",)


def _demand(rewriter: Rewriter, effort: Effort) -> Demand:
    usual = Settings()
    needed_mib = rewriter.placement.needed_mib(usual)
    disk_bytes = max(needed_mib, usual.disk_size_mib) * MIB
    sections = rewriter.with_ends(effort.seconds, effort.data_mib)
    laid_out_mib = needed_mib if rewriter.placement.needs_ext4(usual) else 0
    return Demand(duration(sections, disk_bytes, USUAL_BYTES_PER_SECOND), laid_out_mib)


@contextmanager
def _setup(rewriter: Rewriter, trial: Trial) -> Iterator[None]:
    with fio.readied(trial), _laid_out(rewriter, trial):
        yield


@contextmanager
def _laid_out(rewriter: Rewriter, trial: Trial) -> Iterator[None]:
    settings, placement = trial.machine.settings, rewriter.placement
    if not placement.needs_ext4(settings):
        with volume.raw_disk(trial):
            yield
        return
    with volume.empty_ext4(trial):
        needed = {folder for section in placement.jobs for folder in folders(section)}
        trial.machine.check(shlex.join(["mkdir", "-p", *sorted(needed)]))
        if layout := rewriter.layout(settings, trial.data_mib):
            seconds = volume.longest_seconds(placement.needed_mib(settings) + trial.data_mib)
            _run(rewriter.own, layout, replace(trial, name=f"{trial.name}.layout"), seconds)
        trial.machine.check("sync", settings.case_timeout)
        yield


def _measure(rewriter: Rewriter, trial: Trial) -> Measurement:
    settings = trial.machine.settings
    sections = rewriter.with_ends(trial.seconds, trial.data_mib)
    longest = duration(sections, settings.disk_size_mib * MIB, volume.SLOWEST_MIB_PER_SECOND * MIB)
    text = rewriter.measured(settings, trial.seconds, trial.data_mib)
    before = moved_bytes(trial.machine, "disk")
    report = _run(rewriter.own, text, trial, rewriter.own.timeout or min(longest, LONGEST_SECONDS))
    moved = moved_bytes(trial.machine, "disk").since(before)
    if not (workers := workers_of(report, rewriter.merged_groups)):
        has_zones = any(each.options.get("zonemode") == "zbd" for each in sections)
        raise ToolError(f"fio completed no request{EMPTY_ZONES if has_zones else ''}")
    whole = rates(workers)
    values, reasons = dict(whole.values), dict(whole.reasons)
    for group, metrics in _group_metrics(rewriter).items():
        part = rates([worker for worker in workers if worker.group == group])
        for usual, metric in zip(METRICS, metrics, strict=True):
            values[metric.name] = part.values[usual.name]
            reasons[metric.name] = part.reasons.get(usual.name, "")
    return Measurement(values, {"disk": _traffic(rewriter, workers, moved)}, reasons)


def _run(own: FioJob, text: str, trial: Trial, seconds: float) -> Any:
    trial.log_path("fio").write_text(text)
    script = f"rm -rf {SCRATCH} && mkdir {SCRATCH} && printf %s {shlex.quote(text)} >{SCRATCH}/job"
    # Not check(), whose message would quote the whole job.
    if (written := trial.machine.run(script, trial.machine.settings.case_timeout)).status != 0:
        raise ToolError(f"cannot copy the job into the guest: {written.stderr.strip()}")
    result = trial.run_tool(
        ["sh", "-c", f"cd {SCRATCH} && exec fio --output-format=json job"],
        seconds,
        tool="fio",
        limit=f"{'' if isinstance(own, FioFile) else 'its timeout, or '}the setting case_timeout",
    )
    return checked_report(result)


def _traffic(rewriter: Rewriter, workers: list[Worker], moved: MovedBytes) -> Traffic:
    """Refuses a rate that is not the disk's."""
    crossed = {}
    sides = {"read": moved.from_device, "write": moved.to_device, "trim": moved.trimmed}
    for side, on_disk in sides.items():
        reported = sum(worker.bytes_by_side[side] for worker in workers)
        if on_disk < reported * LEAST_SHARE_ON_DISK:
            raise ToolError(
                f"the disk saw only {on_disk / 1e6:.1f} MB of fio's {reported / 1e6:.1f} MB of "
                f"{side}s. {_short_cut(rewriter, side)}"
            )
        crossed[side] = int(min(reported, on_disk))
    return Traffic(to_device=crossed["write"], from_device=crossed["read"])


def _short_cut(rewriter: Rewriter, side: str) -> str:
    if side == "trim":
        return "With zonemode=zbd a trim resets a zone, and this disk's zones exist only in fio"
    if all(section.is_direct for section in rewriter.placement.jobs):
        return "The rest were of parts of a file that nothing had written. Set overwrite=1"
    return (
        "With direct=0, the guest's page cache took the rest. Set direct=1, or give each job "
        "its own data, well over the guest's memory"
    )

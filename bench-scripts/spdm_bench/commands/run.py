"""`spdm-bench run`."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from spdm_bench.build import ensure_built
from spdm_bench.credentials import check_machine_credentials
from spdm_bench.errors import BenchError
from spdm_bench.forecast import Forecast, check_disk_space, forecast
from spdm_bench.machine import Machine
from spdm_bench.machine.accelerator import resolve_platform
from spdm_bench.machine.memory_files import check_memory
from spdm_bench.plan import Plan
from spdm_bench.provenance import describe_settings, make_manifest
from spdm_bench.results import RunFolder, Sample
from spdm_bench.runner import Machines, Runner
from spdm_bench.settings import as_text

RUNS = Path("runs")


def run_benchmarks(plan: Plan, out: Path | None, console: Console, *, dry_run: bool) -> None:
    RunFolder(out or new_folder_name()).check_unused()
    for each in plan.settings_by_variant.values():
        check_machine_credentials(each)
    expected = forecast(plan)
    # First, so that the plan of a run that does not fit can still be read.
    if dry_run:
        _print_plan(plan, expected, console)
    check_memory(plan.settings)
    check_disk_space(expected, out or RUNS)
    if dry_run:
        return
    artifacts = ensure_built(console)
    with console.status("Choosing the accelerator"):
        settings, reason = resolve_platform(artifacts, plan.settings)
    plan = replace(plan, settings=settings)
    folder = RunFolder(out or new_folder_name()).create(make_manifest(plan, artifacts, reason))
    console.print(f"Using {settings.accelerator.upper()}: {reason}.")
    console.print(f"Taking {_size(plan)} into {folder.path}", soft_wrap=True)
    console.print(f"Under TCG this takes about {expected.duration}.")
    by_variant = plan.settings_by_arm_variant
    machines = {name: partial(Machine, artifacts, each) for name, each in by_variant.items()}
    measure_and_report(plan, folder, machines, console)


def measure_and_report(
    plan: Plan, folder: RunFolder, new_machine: Machines, console: Console
) -> None:
    try:
        _measure(plan, folder, new_machine, console)
    except (KeyboardInterrupt, SystemExit):
        hint = f"Stopped. To see the samples so far: spdm-bench report {folder.path}"
        console.print(hint, soft_wrap=True)
        raise
    # Only now, so that a refusal or a dry run does not wait for matplotlib.
    from spdm_bench.report import write_report

    run = write_report(folder, console)
    if run.failed:
        raise BenchError(f"{len(run.failed)} of {run.planned} samples failed")


def _measure(plan: Plan, folder: RunFolder, new_machine: Machines, console: Console) -> None:
    progress = Progress(
        BarColumn(bar_width=16),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        # Redrawing takes CPU time from the guest.
        refresh_per_second=1,
        disable=not console.is_terminal,
    )
    task = progress.add_task("", total=plan.samples)
    headlines = {case.info.name: case.info.metrics[0] for case in plan.cases}
    width = max(9, *map(len, plan.arms))
    job_width = max(19, *map(len, headlines))
    counted = {case.info.name for case in plan.cases if case.most_repetitions}
    shown = set()

    def show(sample: Sample) -> None:
        """Print a line for each case, but only one for all the steps of a repeated program."""
        progress.advance(task)
        job = sample.shared_run if sample.case in counted else sample.case
        if (sample.logs, job) in shown:
            return
        shown.add((sample.logs, job))
        head = f"round {sample.round}/{len(plan.rounds)}  {sample.arm:<{width}} {job:<{job_width}}"
        metric = headlines[sample.case]
        for cause in sample.retries:
            console.print(f"{head} tried again: {cause}", style="yellow", soft_wrap=True)
        if sample.error is not None:
            console.print(f"{head} failed: {sample.error}", style="red", soft_wrap=True)
        elif sample.case in counted:
            console.print(f"{head} {sample.repetitions:>9,} repetition(s)", soft_wrap=True)
        elif metric.name in sample.values:
            value = sample.values[metric.name]
            console.print(f"{head} {value:>9,.1f} {metric.unit}", soft_wrap=True)
        else:
            reason = sample.missing.get(metric.name)
            console.print(f"{head} not measured: {reason}", style="yellow", soft_wrap=True)

    def announce(step: str) -> None:
        progress.update(task, description=step, refresh=True)

    with progress:
        Runner(plan, folder, new_machine, announce, show).run()


def new_folder_name() -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    names = (RUNS / (stamp if number == 1 else f"{stamp}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _size(plan: Plan) -> str:
    lengths = dict.fromkeys(
        f"{plan.repetitions} repetition(s)" if case.most_repetitions else f"{plan.case_seconds:g} s"
        for case in plan.cases
    )
    return f"{plan.samples} sample(s) of {' or '.join(lengths)} in {plan.boots} boot(s)"


def _print_plan(plan: Plan, expected: Forecast, console: Console) -> None:
    memory_mib = plan.settings.memory_mib + plan.settings.disk_size_mib
    console.print(f"Profile {plan.profile}: {_size(plan)}.")
    console.print(f"Scale {plan.scale:g}. A case that moves a set amount has {plan.data_mib} MiB.")
    console.print(
        f"Estimated time: {expected.duration}, under TCG on two cores, without the build."
    )
    console.print(
        f"Estimated disk space: {expected.results_mib:.0f} MiB of results and "
        f"{expected.temporary_mib:.0f} MiB of temporary files."
    )
    console.print(f"Memory: {memory_mib} MiB for the guest and its disk.")
    console.print("Each boot runs those of these cases that it has:")
    width = max(len(case.info.name) for case in plan.cases)
    for case in plan.cases:
        console.print(f"  {case.info.name:<{width}}  {case.info.description}")
    for number, order in enumerate(plan.rounds, 1):
        console.print(f"Round {number}: {', '.join(order)}")
    console.print("Settings:")
    for key, value in describe_settings(plan).items():
        console.print(f"  {key}={as_text(value)}")

"""`spdm-bench unpatched`."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from spdm_bench.build import Artifacts, ensure_built
from spdm_bench.build.unpatched import ensure_unpatched
from spdm_bench.choices import check_choice
from spdm_bench.commands.run import new_folder_name
from spdm_bench.credentials import check_machine_credentials
from spdm_bench.errors import BenchError, InputError
from spdm_bench.machine.accelerator import resolve_platform
from spdm_bench.machine.memory_files import check_memory
from spdm_bench.media import RAM
from spdm_bench.modes import BASELINE
from spdm_bench.plan import MOST_ROUNDS, make_plan
from spdm_bench.provenance import describe_host, describe_settings
from spdm_bench.settings import Settings
from spdm_bench.terminal import new_console
from spdm_bench.unpatched.rounds import CASES, Sample, measure_round
from spdm_bench.unpatched.sides import SIDES, UNPATCHED
from spdm_bench.unpatched.verdicts import INCONCLUSIVE, Comparison, compare


def compare_with_unpatched(
    cases: Sequence[str], rounds: int, settings: Settings, *, as_json: bool
) -> None:
    """Empty `cases` means all. If a round fails or is interrupted, those before it are printed."""
    cases = [check_choice("case", name, CASES) for name in dict.fromkeys(cases or CASES)]
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"--rounds must be from 1 to {MOST_ROUNDS}")
    if settings.medium != RAM:
        raise InputError(f"unpatched needs medium={RAM}: stopping a guest upsets the throttling")
    if settings.guest:
        raise InputError("unpatched builds its own kernel, so it cannot take another guest")
    both = {"memory_mib": 2 * settings.memory_mib, "disk_size_mib": 2 * settings.disk_size_mib}
    check_memory(settings.model_copy(update=both))
    check_machine_credentials(settings)

    # Standard output is the results' alone.
    console = new_console(stderr=True)
    ordinary = ensure_built(console)
    settings, _ = resolve_platform(ordinary, settings)
    builds = {BASELINE: ordinary, UNPATCHED: ensure_unpatched(ordinary, console)}
    samples: list[Sample] = []
    try:
        for measured in _measure(builds, settings, cases, rounds, console):
            samples += measured
    finally:
        if samples:
            comparisons = [compare(case, samples) for case in cases]
            if as_json:
                _print_json(comparisons, samples, builds, settings)
            else:
                _print_table(comparisons)


def _measure(
    builds: Mapping[str, Artifacts],
    settings: Settings,
    cases: Sequence[str],
    rounds: int,
    console: Console,
) -> Iterator[list[Sample]]:
    for number in range(1, rounds + 1):
        title = f"round {number}/{rounds}"
        if not console.is_terminal:
            console.print(title)
        with tempfile.TemporaryDirectory() as logs, console.status(title) as status:

            def show(step: str, title: str = title) -> None:
                status.update(f"{title}: {step}")

            try:
                samples = measure_round(number, builds, settings, cases, Path(logs), show)
            except BenchError as error:
                kept = shutil.copytree(logs, new_folder_name())
                raise BenchError(f"{title} failed: {error} (logs: {kept})") from error
        yield samples


def _print_json(
    comparisons: Sequence[Comparison],
    samples: Sequence[Sample],
    builds: Mapping[str, Artifacts],
    settings: Settings,
) -> None:
    report = {
        "cases": [asdict(comparison) for comparison in comparisons],
        "samples": [asdict(sample) for sample in samples],
        "settings": describe_settings(make_plan(settings)),
        "host": describe_host(),
        "versions": builds[BASELINE].versions,
        "binaries": {side: build.digest for side, build in builds.items()},
    }
    print(json.dumps(report, indent=2))


def _print_table(comparisons: Sequence[Comparison]) -> None:
    numbers = (Column(name, justify="right") for name in (*SIDES, "ratio", "95% interval"))
    table = Table("case", *numbers, "verdict", box=None, pad_edge=False)
    for each in comparisons:
        table.add_row(
            each.case,
            *(f"{value:,.1f} {each.unit}" for value in (each.baseline, each.unpatched)),
            f"{each.ratio:.3f}",
            "{:.3f} to {:.3f}".format(*each.interval) if each.interval else "none",
            each.verdict,
        )
    # Wide enough that a row stays one line.
    console = new_console(width=120)
    console.print(table)
    console.print(f"\nThe ratio is {BASELINE} over {UNPATCHED}. Rounds: {comparisons[0].rounds}.")
    if any(each.verdict == INCONCLUSIVE for each in comparisons):
        console.print("Four times the --rounds about halve an interval.")

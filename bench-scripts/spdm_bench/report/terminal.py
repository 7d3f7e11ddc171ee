"""The table with which a run ends."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from spdm_bench.modes import BASELINE
from spdm_bench.report.wording import (
    conditions,
    failures_by_cause,
    ratio_text,
    value_text,
    warnings,
)
from spdm_bench.results import Run
from spdm_bench.summary import Row


def print_summary(run: Run, rows: Sequence[Row], console: Console) -> None:
    table = Table(
        Column("case", no_wrap=True),
        Column("mode", no_wrap=True),
        Column("n", justify="right"),
        Column("mean", justify="right", overflow="fold"),
        Column("of baseline", justify="right", overflow="fold"),
        title=run.manifest.label or None,
        caption=f"{conditions(run.manifest)}; 95% intervals",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    modes = run.manifest.modes
    for row in rows:
        if row.is_headline:
            absent = "failed" if row.failed else "not measured"
            table.add_row(
                row.case.name if row.mode == modes[0] else "",
                row.mode,
                str(len(row.values)),
                f"{value_text(row.mean)} {row.metric.unit}" if row.mean else absent,
                ratio_text(row.ratio) if row.ratio and row.mode != BASELINE else "",
            )
    console.print(table)
    for warning in warnings(run):
        console.print(warning, style="yellow")
    for cause, samples in failures_by_cause(run).items():
        console.print(f"{len(samples)} failed: {cause} (logs: {samples[0].logs})", style="red")

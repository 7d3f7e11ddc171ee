"""results/README.md and the README's headline table, from the stored runs alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

from publishing.runs import (
    DEFAULT,
    HEADLINE_CASES,
    PROJECT,
    RESULTS,
    RUNS,
    Goal,
    PublishedRun,
)
from spdm_bench.analysis.series import Band, Position
from spdm_bench.analysis.summary import Row, summarise
from spdm_bench.analysis.time_split import time_splits
from spdm_bench.config.modes import BASELINE, MODES
from spdm_bench.paper import follows_paper
from spdm_bench.paper.findings import Findings
from spdm_bench.report import wording
from spdm_bench.report.number_text import ratio_text, value_text
from spdm_bench.report.table import Table, as_markdown, columns
from spdm_bench.report.tables import split_table
from spdm_bench.results import Run, RunFolder

HEADLINE = re.compile(r"(?<=<!-- make results -->\n).*(?=<!-- end -->)", re.DOTALL)
INTRODUCTION = """\
# Results

`make results` takes these runs, with the commands shown, and writes this page from their samples.
Do not edit it.

Brackets are [95% intervals](../docs/design/statistics.md). A percentage or a multiple is of the
baseline's value in the same rounds, and `offload` is a model of hardware. Each run's `summary.csv`
has every metric, and `spdm-bench report` on a copy of its folder makes its full report, with more
figures. To save space, a sample here may leave out the fields that have their default values.
[Performance](../docs/design/performance.md) says what limits each case. Read its
[caveats](../docs/design/performance.md#caveats-of-the-stored-runs) before you quote a run."""
GOAL_WORDS = {Position.INSIDE: "met", Position.BELOW: "MISSED", Position.UNCLEAR: "undecided"}


def pages() -> dict[Path, str]:
    """What each file must hold."""
    stored = [each for each in RUNS if RunFolder(each.folder).is_started]
    parts = [INTRODUCTION, *(part for each in stored for part in _section(each) if part)]
    readme = PROJECT / "README.md"
    return {
        RESULTS / "README.md": "\n\n".join(parts) + "\n",
        readme: HEADLINE.sub(lambda _: _headline_table() + "\n", readme.read_text()),
    }


def _headline_table() -> str:
    rows = _headlines(RunFolder(DEFAULT.folder).load(), HEADLINE_CASES)
    modes = list(dict.fromkeys(row.mode for row in rows if row.mode != BASELINE))
    lines = [
        [case.description, *(ratio_text(r.ratio) for r in own if r.ratio and r.mode in modes)]
        for case, own in groupby(rows, lambda row: row.case)
    ]
    names = (f"{mode} (a model)" if MODES[mode].has_engine else mode for mode in modes)
    return as_markdown(Table(columns("", numbers=names), lines))


def _section(published: PublishedRun) -> Iterator[str]:
    run = RunFolder(published.folder).load()
    place = "" if published.is_on_top else f"{published.name}/"
    yield f"## {published.title}"
    yield f"```sh\n{f'spdm-bench run {published.arguments}'.strip()}\n```"
    yield _method(run, place)
    yield from (f"![{name}]({place}figures/{name}.png)" for name in published.figures)
    tables = [_by_arm(run, published)]
    if published.goals:
        splits = split_table([of for of in time_splits(run) if of.case.name in HEADLINE_CASES])
        tables += [_goals(run, published.goals), replace(splits, title="Time per byte (ns)")]
    if follows_paper(run.manifest):
        yield f"[The summary]({place}summary.md) has each verdict's grounds, and every figure."
        tables.append(_verdicts(run))
    yield from (as_markdown(table) for table in tables if table)


def _method(run: Run, place: str) -> str:
    manifest, host = run.manifest, run.manifest.host
    changed = " with changes" if manifest.project.get("modified") else ""
    return "\n".join(
        [
            f"[The run]({place}summary.csv) is of {manifest.started:%Y-%m-%d} and commit "
            f"`{str(manifest.project['commit'])[:7]}`{changed}, on {host['cpus']} cores "
            f"({host['cpu']}) with {host['system']}.",
            f"{wording.conditions(manifest)}. A timed case lasts {manifest.case_seconds:g} s. "
            f"{len(run.failed)} of the {len(run.samples):,} samples failed.",
            wording.schedule_note(run),
            *wording.notices(manifest),
        ]
    )


def _headlines(run: Run, patterns: Sequence[str]) -> list[Row]:
    rows = (row for row in summarise(run) if row.is_headline and row.mean)
    return [row for row in rows if any(fnmatch(row.case.name, each) for each in patterns)]


def _by_arm(run: Run, published: PublishedRun) -> Table:
    def cell(row: Row) -> str:
        assert row.mean
        if row.ratio and not row.is_baseline and published.shows_ratios:
            return ratio_text(row.ratio)
        return value_text(
            row.mean, row.metric.unit.replace("count", row.metric.name.split("_")[-1])
        )

    rows = _headlines(run, published.cases)
    arms = [arm.name for arm in run.manifest.arms if any(row.arm == arm.name for row in rows)]
    lines = []
    for case, own in groupby(rows, lambda row: row.case):
        cells = {row.arm: cell(row) for row in own}
        lines.append([case.name, *(cells.get(arm, "") for arm in arms)])
    return Table(columns("case", numbers=arms), lines)


def _goals(run: Run, goals: Sequence[Goal]) -> Table:
    lines = []
    for goal in goals:
        for row in (row for row in _headlines(run, goal.cases) if row.mode == goal.mode):
            assert row.ratio and row.bound and row.pipeline_bound
            word = GOAL_WORDS[Band(goal.least).locate(row.ratio.interval)]
            shares = map(ratio_text, (row.bound.reached, row.pipeline_bound.reached))
            lines.append(
                [
                    goal.mode,
                    row.case.name,
                    f"{goal.least:.0%}",
                    ratio_text(row.ratio),
                    word,
                    *shares,
                ]
            )
    headings = ("mode", "case", "goal", "measured", "", "of serial bound", "of pipeline bound")
    note = (
        "A goal is undecided where it lies inside the interval. The serial bound is the throughput "
        "if SPDM cost nothing but its two ciphers, one after the other. The pipeline bound is that "
        "of the slowest stage, given the cores there are."
    )
    return Table(columns(*headings), lines, "Goals", note)


def _verdicts(run: Run) -> Table:
    judgements = Findings.of(run).judgements
    modes = list(judgements[0].by_mode)
    counts = Counter((of.verdict, mode) for each in judgements for mode, of in each.by_mode.items())
    verdicts = sorted({verdict for verdict, _ in counts}, reverse=True)
    lines = [[str(of), *(str(counts[of, mode]) for mode in modes)] for of in verdicts]
    return Table(columns(f"of the paper's {len(judgements)} claims", numbers=modes), lines)

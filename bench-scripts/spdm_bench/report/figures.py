"""Dot plots with intervals: a line for each case and mode, and its number in the margin."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from spdm_bench.modes import BASELINE, MODES
from spdm_bench.report.wording import conditions, ratio_text, value_text
from spdm_bench.results import Manifest, Metric
from spdm_bench.statistics import Estimate
from spdm_bench.summary import Row

STYLE = {"font.size": 9, "text.parse_math": False, "pdf.fonttype": 42}
WIDTH_INCHES = 8
LINE_INCHES = 0.2
GAP_LINES = 0.8
# Values further apart than this get a logarithmic axis.
LOG_SPAN = 20
# How far beyond the values a logarithmic axis follows an interval.
LOG_REACH = 3


@dataclass(frozen=True)
class Point:
    case: str
    mode: str
    estimate: Estimate | None
    rounds: Sequence[float]
    text: str


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    axis_label: str
    points: Sequence[Point]
    is_ratio: bool = False


@dataclass(frozen=True)
class SavedFigure:
    title: str
    png: Path
    suite: str | None


def write_figures(rows: Sequence[Row], manifest: Manifest, folder: Path) -> list[SavedFigure]:
    folder.mkdir(exist_ok=True)
    by_metric: defaultdict[tuple[str, Metric], list[Row]] = defaultdict(list)
    for row in rows:
        if row.metric.plotted:
            by_metric[row.case.suite, row.metric].append(row)
    plots: list[tuple[str | None, Plot]] = [(None, _overview(rows))]
    plots += [(suite, metric_plot(suite, metric, of)) for (suite, metric), of in by_metric.items()]
    saved = []
    for suite, plot in plots:
        if any(point.estimate for point in plot.points):
            png = folder / f"{plot.name}.png"
            with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
                figure = draw(plot, conditions(manifest))
                figure.savefig(png, dpi=150)
                # Without a date, the same samples give the same file.
                figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
            saved.append(SavedFigure(plot.title, png, suite))
    return saved


def _overview(rows: Sequence[Row]) -> Plot:
    compared = [row for row in rows if row.is_headline and row.mode != BASELINE]
    points = [
        Point(
            row.case.name,
            row.mode,
            row.ratio,
            [own / baseline for own, baseline in row.pairs] if row.ratio else [],
            ratio_text(row.ratio) if row.ratio else "no ratio",
        )
        for row in compared
    ]
    metrics = " or ".join(sorted({row.metric.name for row in compared}))
    title = "What each mode keeps of the baseline"
    return Plot("overview", title, f"{metrics}, % of baseline", points, is_ratio=True)


def metric_plot(suite: str, metric: Metric, rows: Sequence[Row]) -> Plot:
    points = [
        Point(
            row.case.name,
            row.mode,
            row.mean,
            row.values,
            value_text(row.mean) if row.mean else "not measured",
        )
        for row in rows
    ]
    title = f"{suite.capitalize()} {metric.name} ({metric.better} is better)"
    return Plot(f"{suite}-{metric.name}", title, f"{metric.name}, {metric.unit}", points)


def draw(plot: Plot, subtitle: str) -> Figure:
    cases = [(case, list(points)) for case, points in groupby(plot.points, lambda p: p.case)]
    height = len(plot.points) + GAP_LINES * len(cases)
    figure = Figure(figsize=(WIDTH_INCHES, 1.5 + LINE_INCHES * height), layout="constrained")
    axes = figure.add_subplot()
    _scale_axis(axes, plot)
    top, centres = 0.0, []
    for index, (_, points) in enumerate(cases):
        bottom = top + len(points) + GAP_LINES
        if index % 2 == 0:
            axes.axhspan(top, bottom, color="#f3f3f3", linewidth=0, zorder=0)
        for line, point in enumerate(points):
            _draw_point(axes, point, top + GAP_LINES / 2 + line + 0.5)
        centres.append((top + bottom) / 2)
        top = bottom
    axes.set_ylim(height, 0)
    axes.set_yticks(centres, [case for case, _ in cases])
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", color="#dddddd", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.set_title(subtitle, loc="left", fontsize=8, color="#555555")
    figure.suptitle(plot.title, fontsize=11, fontweight="bold")
    _draw_legend(figure, plot)
    return figure


def _scale_axis(axes: Axes, plot: Plot) -> None:
    estimates = [point.estimate for point in plot.points if point.estimate]
    values = [value for point in plot.points for value in point.rounds]
    if plot.is_ratio:
        values.append(1)
        axes.axvline(1, color=MODES[BASELINE].colour, linewidth=1, linestyle="--")
    bounds = values + [bound for estimate in estimates for bound in estimate.interval or ()]
    low, high = min(values), max(values)
    logarithmic = low > 0 and high / low > LOG_SPAN
    if logarithmic:
        left = max(min(bound for bound in bounds if bound > 0), low / LOG_REACH) / 1.3
        right = min(max(bounds), high * LOG_REACH) * 1.3
        axes.set_xscale("log")
        axes.set_xlim(left, right)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if right / left < 3e3 else (1,)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(0, min(max(bounds), high * 2) * 1.05 or 1)
    factor = 100 if plot.is_ratio else 1
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value * factor:,.10g}"))
    axes.set_xlabel(plot.axis_label + (" (log scale)" if logarithmic else ""))


def _draw_point(axes: Axes, point: Point, y: float) -> None:
    mode = MODES[point.mode]
    margin = axes.get_yaxis_transform()
    axes.text(1.015, y, point.text, transform=margin, va="center", fontsize=8, color=mode.colour)
    if point.estimate is None:
        return
    if point.estimate.interval:
        left, right = axes.get_xlim()
        low, high = point.estimate.interval
        axes.plot([max(low, left), min(high, right)], [y, y], color=mode.colour, linewidth=1.4)
        for cut, edge, arrow in ((low < left, left, "<"), (high > right, right, ">")):
            if cut:
                axes.plot(edge, y, arrow, color=mode.colour, markersize=4, clip_on=False)
    axes.plot(point.rounds, [y] * len(point.rounds), "|", color=mode.colour, alpha=0.55, ms=9)
    axes.plot(point.estimate.value, y, mode.marker, color=mode.colour, markersize=5)


def _draw_legend(figure: Figure, plot: Plot) -> None:
    handles = [
        Line2D([], [], color=MODES[name].colour, marker=MODES[name].marker, ls="", ms=5, label=name)
        for name in dict.fromkeys(point.mode for point in plot.points)
    ]
    if any(point.estimate and point.estimate.interval for point in plot.points):
        handles.append(Line2D([], [], color="black", linewidth=1.4, label="95% interval"))
        handles.append(Line2D([], [], color="gray", marker="|", ls="", ms=9, label="one round"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)

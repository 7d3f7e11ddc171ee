"""Which figures a run has, and what is in each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib

from spdm_bench.modes import BASELINE
from spdm_bench.report.drawing import Plot, Point, draw, draw_panels
from spdm_bench.report.wording import conditions, prefixed_text, ratio_text, value_text
from spdm_bench.results import Chart, Manifest, Metric
from spdm_bench.summary import Row

__all__ = ["Plot", "Point", "SavedFigure", "chart_plots", "draw", "metric_plot", "write_figures"]

STYLE = {"font.size": 9, "text.parse_math": False, "pdf.fonttype": 42}
# By which way the headline is better, as one axis cannot say both.
OVERVIEWS = {
    "higher": ("overview", "What each mode keeps of the baseline"),
    "lower": ("overview-cost", "What each mode costs, against the baseline"),
}


@dataclass(frozen=True)
class SavedFigure:
    title: str
    png: Path
    suite: str | None


@dataclass(frozen=True)
class _Sketch:
    name: str
    title: str
    suite: str | None
    plots: Sequence[Plot]


def write_figures(rows: Sequence[Row], manifest: Manifest, folder: Path) -> list[SavedFigure]:
    folder.mkdir(exist_ok=True)
    saved = []
    for sketch in _sketches(rows, manifest):
        if any(point.estimate for plot in sketch.plots for point in plot.points):
            png = folder / f"{sketch.name}.png"
            with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
                subtitle = conditions(manifest)
                figure = draw_panels(sketch.title, sketch.plots, subtitle, manifest.variants)
                figure.savefig(png, dpi=150)
                # The layout is the slow part, and would come out the same.
                figure.set_layout_engine("none")
                # Without a date, the same samples give the same file.
                figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
            saved.append(SavedFigure(sketch.title, png, sketch.suite))
    return saved


def _sketches(rows: Sequence[Row], manifest: Manifest) -> Iterator[_Sketch]:
    for better, (name, title) in OVERVIEWS.items():
        plot = _overview(name, title, [row for row in rows if row.metric.better == better])
        yield _Sketch(name, title, None, [plot])
    by_metric: defaultdict[tuple[str, Metric], list[Row]] = defaultdict(list)
    for row in rows:
        if row.metric.plotted:
            by_metric[row.case.suite, row.metric].append(row)
    for (suite, metric), of in by_metric.items():
        plot = metric_plot(suite, metric, of)
        yield _Sketch(plot.name, plot.title, suite, [plot])
    for layout in manifest.layouts:
        own = [row for row in rows if row.case.suite == layout.suite]
        for chart in layout.charts:
            name = f"{layout.suite}-{chart.name}"
            yield _Sketch(name, chart.title, layout.suite, chart_plots(chart, own))


def _overview(name: str, title: str, rows: Sequence[Row]) -> Plot:
    compared = [
        row for row in rows if row.is_headline and row.has_baseline and row.mode != BASELINE
    ]
    points = [
        Point(
            row.case.name,
            row.mode,
            row.ratio,
            [own / baseline for own, baseline in row.pairs] if row.ratio else [],
            ratio_text(row.ratio) if row.ratio else "no ratio",
            row.variant,
        )
        for row in compared
    ]
    metrics = " or ".join(sorted({row.metric.name for row in compared}))
    return Plot(name, title, f"{metrics}, % of baseline", points, is_ratio=True)


def metric_plot(suite: str, metric: Metric, rows: Sequence[Row]) -> Plot:
    points = [_point(row, value_text(row.mean) if row.mean else "") for row in rows]
    title = f"{suite.capitalize()} {metric.name} ({metric.better} is better)"
    return Plot(f"{suite}-{metric.name}", title, f"{metric.name}, {metric.unit}", points)


def chart_plots(chart: Chart, rows: Sequence[Row]) -> list[Plot]:
    """A plot for each panel that has a value, of the cases that have every panel's metric."""
    panels = set(chart.panels)
    shown = [row for row in rows if panels <= {metric.name for metric in row.case.metrics}]
    plots = []
    for name in chart.panels:
        of = [row for row in shown if row.metric.name == name]
        if any(row.mean for row in of):
            unit, title = of[0].metric.unit, of[0].metric.title or name
            points = [_point(row, prefixed_text(row.mean, unit) if row.mean else "") for row in of]
            log_unit = unit if chart.logarithmic else None
            plots.append(Plot(name, title, title, points, log_unit=log_unit))
    return plots


def _point(row: Row, text: str) -> Point:
    return Point(row.case.name, row.mode, row.mean, row.values, text or "not measured", row.variant)

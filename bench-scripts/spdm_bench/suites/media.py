"""Sequential reads of each size from each medium, all in one boot."""

from dataclasses import replace
from functools import partial

from spdm_bench.base.units import KIB, MIB
from spdm_bench.config.media import MEDIA, RAM, medium_text, size_text
from spdm_bench.results import FORMAT_VERSION, CaseInfo, GridPoint
from spdm_bench.results.layouts import SHARE, Graph, Layout, by_size
from spdm_bench.suites.case import Case, Demand, Measurement, Suite, Trial
from spdm_bench.suites.disk import fio_report
from spdm_bench.suites.disk.fio import LOAD_SETTINGS, IoPattern, readied, run_fio
from spdm_bench.suites.pieces import in_pieces

REQUEST_SIZES = {
    "512": 512,
    "4k": 4 * KIB,
    "16k": 16 * KIB,
    "64k": 64 * KIB,
    "256k": 256 * KIB,
    "1m": MIB,
}
# Of the profile's duration, as there are so many cases.
SHARE_OF_DURATION = 0.25
LEAST_SECONDS = 0.5
# The suite has a figure of its own.
METRICS = tuple(metric.model_copy(update={"plotted": False}) for metric in fio_report.METRICS)


def _seconds(case_seconds: float) -> float:
    return max(case_seconds * SHARE_OF_DURATION, min(case_seconds, LEAST_SECONDS))


def _measure(point: GridPoint, trial: Trial) -> Measurement:
    job = partial(run_fio, IoPattern("read", point.request_bytes), point.medium)
    shorter = replace(trial, seconds=_seconds(trial.seconds))
    return in_pieces(job, shorter)


def _case(medium: str, size_name: str) -> Case:
    point = GridPoint(medium=medium, request_bytes=REQUEST_SIZES[size_name])
    source = medium if medium == RAM else f"the {medium} model"
    info = CaseInfo(
        suite="media",
        name=f"fio-{medium}-{size_name}",
        description=f"sequential {size_text(point.request_bytes)} reads from {source}",
        metrics=METRICS,
        point=point,
    )
    return Case(
        info,
        ("disk",),
        partial(_measure, point),
        setup=readied,
        demand=lambda effort: Demand(_seconds(effort.seconds) + 0.5),
        tools=("fio",),
        bears_turns=medium == RAM,
        reads=LOAD_SETTINGS,
        pins=("medium",),
    )


SIZES = {
    medium_text(medium, FORMAT_VERSION): {
        f"fio-{medium}-{name}": size for name, size in REQUEST_SIZES.items()
    }
    for medium in MEDIA
}
PANELS = by_size(SIZES, "request size", SHARE)
GRAPH = Graph(name="overhead", title="Reads by request size and medium", panels=PANELS)
SUITE = Suite(
    "media",
    "reads of each size from each medium",
    tuple(_case(medium, size_name) for medium in MEDIA for size_name in REQUEST_SIZES),
    Layout(suite="media", graphs=(GRAPH,)),
)

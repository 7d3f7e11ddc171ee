"""report.html: one file that needs nothing beside it."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from spdm_bench.modes import BASELINE, MODES
from spdm_bench.report import wording
from spdm_bench.report.figures import SavedFigure
from spdm_bench.results import Run
from spdm_bench.summary import Row


def write_page(run: Run, rows: Sequence[Row], figures: Sequence[SavedFigure], path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("spdm_bench.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda file: b64encode(file.read_bytes()).decode()
    by_case: dict[str, list[Row]] = {case.name: [] for case in run.manifest.cases}
    for row in rows:
        by_case[row.case.name].append(row)
    page = environment.get_template("page.html.jinja").render(
        run=run,
        manifest=run.manifest,
        rows=by_case,
        figures=figures,
        evidence=_evidence(run),
        wording=wording,
        modes=MODES,
        baseline=BASELINE,
    )
    path.write_text(page, encoding="utf-8")


def _evidence(run: Run) -> list[dict[str, object]]:
    """Add up, for each device and mode, the counters of the samples that passed."""
    passed = [sample for sample in run.samples if sample.error is None]
    table: list[dict[str, object]] = []
    for device in sorted({device for sample in passed for device in sample.counters}):
        for mode in run.manifest.modes:
            links = [s.counters[device] for s in passed if s.mode == mode and device in s.counters]
            if links:
                drivers = [link.driver for link in links]
                table.append(
                    {
                        "device": device,
                        "mode": mode,
                        "driver_cipher": links[0].driver.cipher,
                        "device_cipher": links[0].device.cipher,
                        "records": sum(d.records_sealed + d.records_opened for d in drivers),
                        "bytes": sum(d.bytes_sealed + d.bytes_opened for d in drivers),
                    }
                )
    return table

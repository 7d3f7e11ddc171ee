"""Everything that is made from a run's manifest and samples. None of it needs QEMU or raw/."""

from rich.console import Console

from spdm_bench.report.csv_table import write_csv
from spdm_bench.report.figures import write_figures
from spdm_bench.report.page import write_page
from spdm_bench.report.terminal import print_summary
from spdm_bench.results import Run, RunFolder
from spdm_bench.summary import summarise
from spdm_bench.time_split import time_splits


def write_report(folder: RunFolder, console: Console) -> Run:
    run = folder.load()
    rows = summarise(run)
    write_csv(rows, run.manifest.label, folder.path / "summary.csv")
    figures = write_figures(rows, run.manifest, folder.path / "figures", time_splits(run))
    page = folder.path / "report.html"
    write_page(run, rows, figures, page)
    print_summary(run, rows, console)
    console.print(f"Report: {page}", soft_wrap=True)
    return run

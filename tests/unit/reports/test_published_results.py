"""results/README.md and the README's table follow from the stored runs."""

import shlex
import shutil

import pytest
from support import DATA, PROJECT
from typer.testing import CliRunner

from publishing import pages, runs
from publishing.taking import publish
from spdm_bench.cli.app import app
from spdm_bench.results import RunFolder


def test_the_pages_are_in_step_with_the_stored_runs():
    for path, text in pages.pages().items():
        assert path.read_text() == text, f"run: make results ARGS=--pages, and commit {path.name}"


def test_a_changed_run_puts_the_readme_out_of_step(tmp_path, monkeypatch):
    folder = shutil.copytree(runs.DEFAULT.folder, tmp_path / runs.DEFAULT.name)
    samples = (folder / "samples.jsonl").read_text().splitlines(keepends=True)
    (folder / "samples.jsonl").write_text("".join(samples[: len(samples) // 2]))
    monkeypatch.setattr(runs, "RESULTS", tmp_path)
    readme = PROJECT / "README.md"
    assert pages.pages()[readme] != readme.read_text()


def test_the_published_results_stay_under_8_mb():
    assert sum(file.stat().st_size for file in runs.RESULTS.rglob("*.*")) < 8e6


def test_every_stored_run_is_one_that_make_results_takes():
    stored = {path.parent for path in runs.RESULTS.rglob("manifest.json")}
    assert stored <= {run.folder for run in runs.RUNS}


@pytest.mark.parametrize("run", runs.RUNS, ids=lambda run: run.name)
def test_each_runs_command_gives_a_plan(run, monkeypatch):
    monkeypatch.chdir(PROJECT)
    monkeypatch.setattr("spdm_bench.machine.memory_files.available_mib", lambda: 1 << 20)
    result = CliRunner().invoke(app, ["run", *shlex.split(run.arguments), "--dry-run"])
    assert result.exit_code == 0, result.exception


def test_publishing_replaces_a_runs_files_and_leaves_its_neighbours(tmp_path):
    files = {
        "new": ("figures/now.png", "figures/now.pdf", "figures/more.png", "raw/log", "report.html"),
        "results": ("manifest.json", "figures/then.png", "README.md", "modes/manifest.json"),
    }
    for folder, names in files.items():
        for name in names:
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(folder)
    for name in ("manifest.json", "samples.jsonl"):
        shutil.copy(DATA / "format-6" / name, tmp_path / "new")
    publish(tmp_path / "new", top := tmp_path / "results", ["now"])
    assert RunFolder(top).load() == RunFolder(tmp_path / "new").load()
    assert (top / "samples.jsonl").stat().st_size < (tmp_path / "new/samples.jsonl").stat().st_size
    others = set(top.rglob("*.*")) - {top / "manifest.json", top / "samples.jsonl"}
    assert {str(file.relative_to(top)): file.read_text() for file in others} == {
        "figures/now.png": "new",
        "README.md": "results",
        "modes/manifest.json": "results",
    }

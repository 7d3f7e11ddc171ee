"""Measures published runs outside results/, and then puts their files there."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from publishing.runs import PROJECT, PublishedRun
from spdm_bench.errors import BenchError, InputError
from spdm_bench.results import MANIFEST, SAMPLES, RunFolder

COMMAND = Path(sys.executable).with_name("spdm-bench")
# Raw logs, the page and most figures are too large. `spdm-bench report` makes the last two again.
SUMMARIES = ("summary.*", "tables/*")


def take_and_publish(runs: Sequence[PublishedRun]) -> None:
    """Nothing is copied until all are taken, so that each run records an unchanged checkout."""
    if _git("status", "--porcelain", "--untracked-files=no"):
        raise InputError("a published run must be of a commit. Commit or undo your changes first")
    work = PROJECT / "runs" / f"results-{_git('rev-parse', '--short', 'HEAD')}"
    for run in runs:
        arguments = [*shlex.split(run.arguments), "--resume", f"--out={work / run.name}"]
        if subprocess.run([COMMAND, "run", *arguments], cwd=PROJECT).returncode:
            raise BenchError(
                f"run {run.name} did not end well, so results/ is unchanged. The same command "
                f"goes on from there. To take its failed samples again, delete {work / run.name}"
            )
    for run in runs:
        publish(work / run.name, run.folder, ("*",) if run.is_on_top else run.figures)


def publish(source: Path, target: Path, figures: Sequence[str]) -> None:
    target.mkdir(exist_ok=True)
    for pattern in (*SUMMARIES, "figures/*"):
        for outdated in list(target.glob(pattern)):
            outdated.unlink()
    for pattern in (*SUMMARIES, *(f"figures/{name}.png" for name in figures)):
        for file in source.glob(pattern):
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    # Indentation and fields at their defaults are a third of these files.
    run = RunFolder(source).load()
    (target / MANIFEST).write_text(run.manifest.as_json(), encoding="utf-8")
    lines = (sample.model_dump_json(exclude_defaults=True) + "\n" for sample in run.samples)
    (target / SAMPLES).write_text("".join(lines), encoding="utf-8")


def _git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=PROJECT, text=True).strip()

"""Builds the program that makes the cost suite's disk requests in the guest."""

from pathlib import Path

from spdm_bench.build import trees
from spdm_bench.build.layout import PROJECT
from spdm_bench.build.steps import Job, Result, Step, made
from spdm_bench.build.toolchain import compiler_version

SOURCES = PROJECT / "bench-scripts/guest-programs"
NAME = "direct-requests"


def _build(job: Job) -> Result:
    program, source = job.products / NAME, SOURCES / f"{NAME}.c"
    job.run("gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-static", "-o", program, source)
    return made(program, sha256=trees.file_sha256(program))


def steps() -> list[Step]:
    inputs = (compiler_version(), trees.content_digest(Path(__file__), SOURCES))
    return [Step("request-program", "Building the cost suite's program", inputs, _build)]

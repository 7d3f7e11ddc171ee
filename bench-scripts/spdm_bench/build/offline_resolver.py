"""Builds the library that lets netserver run on a host without a network."""

from pathlib import Path

from spdm_bench.build import trees
from spdm_bench.build.layout import PROJECT
from spdm_bench.build.steps import Job, Result, Step, made
from spdm_bench.build.toolchain import compiler_version

STEP = "offline-resolver"
SOURCES = PROJECT / "bench-scripts/host"
LIBRARY = Path("offline-resolver.so")


def _build(job: Job) -> Result:
    library, source = job.products / LIBRARY, SOURCES / LIBRARY.with_suffix(".c")
    job.run("gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", library, source)
    return made(library)


def steps() -> list[Step]:
    inputs = (compiler_version(), trees.content_digest(Path(__file__), SOURCES))
    return [Step(STEP, "Building netserver's resolver", inputs, _build)]

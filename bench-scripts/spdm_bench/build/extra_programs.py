"""Builds the programs of suites crypto and tpm, which run on the host and in the guest."""

import shutil
from pathlib import Path

from spdm_bench.build import trees
from spdm_bench.build.layout import PROJECT, source_tree
from spdm_bench.build.steps import Job, Result, Step, made, parallel_jobs
from spdm_bench.build.toolchain import compiler_origin, compiler_version, objects_for

STEP = "extra-programs"
SOURCES = PROJECT / "bench-scripts/extra-programs"


def _build(job: Job) -> Result:
    tree, objects = source_tree(STEP), objects_for(STEP)
    trees.mirror(SOURCES, tree)
    variables = (f"O={objects}", f"MBEDTLS={source_tree('mbedtls')}")
    job.run("make", parallel_jobs(), "-C", tree, *variables)
    programs = shutil.copytree(objects / "bin", job.products / "bin")
    checksum = trees.content_digest(programs)
    return made(programs, sha256=checksum, versions={"gcc": compiler_origin()})


def steps() -> list[Step]:
    inputs = (compiler_version(), trees.content_digest(Path(__file__), SOURCES))
    title = "Building the programs of suites crypto and tpm"
    return [Step(STEP, title, inputs, _build, needs=("mbedtls-source",))]

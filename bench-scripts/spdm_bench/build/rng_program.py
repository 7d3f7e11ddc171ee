"""Builds the RNG's requester, which runs in the guest."""

from pathlib import Path

from spdm_bench.build import trees
from spdm_bench.build.layout import PROJECT
from spdm_bench.build.shared_code import PROTOCOL, make_with_shared_code
from spdm_bench.build.steps import Job, Result, Step, made
from spdm_bench.build.toolchain import compiler_version

SOURCES = PROJECT / "requester-drivers/rng"


def _build(job: Job) -> Result:
    program = job.keep(make_with_shared_code(job, SOURCES, "rng") / "spdm-rng")
    return made(program, sha256=trees.file_sha256(program))


def steps() -> list[Step]:
    return [
        Step(
            "rng-program",
            "Building the RNG's requester",
            (compiler_version(), trees.content_digest(Path(__file__), SOURCES, PROTOCOL)),
            _build,
            needs=("libspdm-source", "mbedtls-source"),
        )
    ]

"""Runs the steps that are out of date, and names what they made."""

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from spdm_bench.build import kernel, offline_resolver, qemu, request_program, rng_program, rootfs
from spdm_bench.build.layout import cache_dir
from spdm_bench.build.steps import Result, Step, made_path, write_atomically
from spdm_bench.build.upstream import UPSTREAMS
from spdm_bench.errors import BenchError, InputError

# A run that began before a rebuild goes on booting the products that it began with.
KEEP_UNUSED_SECONDS = 2 * 24 * 3600


@dataclass(frozen=True)
class Artifacts:
    qemu: Path
    firmware: Path
    kernel: Path
    rootfs: Path
    versions: dict[str, dict[str, str]]
    digest: str
    serve: Path = Path("spdm-serve")
    guest_tools: Path = Path("guest-tools")
    """The guest's packages, unpacked. The host runs its servers from there."""
    resolver: Path = offline_resolver.LIBRARY


def _steps() -> list[Step]:
    sources = [upstream.step() for upstream in UPSTREAMS]
    parts = (offline_resolver, request_program, rng_program, rootfs, qemu, kernel)
    return [*sources, *(step for part in parts for step in part.steps())]


def _artifacts(results: Mapping[str, Result]) -> Artifacts:
    versions = {
        name: version
        for result in results.values()
        for name, version in result.get("versions", {}).items()
    }
    checksums = [results[name]["sha256"] for name in ("qemu", "kernel", "rootfs")]
    # An earlier release's build has none.
    resolver = results.get(offline_resolver.STEP)
    return Artifacts(
        qemu=made_path(results["qemu"]),
        firmware=made_path(results["firmware"]),
        kernel=made_path(results["kernel"]),
        rootfs=made_path(results["rootfs"]),
        versions=versions,
        digest=hashlib.sha256(json.dumps([checksums, versions]).encode()).hexdigest(),
        serve=made_path(results["responder"], -1),
        guest_tools=made_path(results["guest-packages"]),
        resolver=made_path(resolver) if resolver else offline_resolver.LIBRARY,
    )


@contextmanager
def build_lock(cache: Path, console: Console) -> Iterator[int]:
    if any(character.isspace() or character in ':"$#' for character in str(cache)):
        raise InputError(
            f'Linux and QEMU cannot be built in {cache}, a path with a space or one of :"$#. '
            "Set SPDM_BENCH_CACHE to another folder."
        )
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock = (cache / "build.lock").open("w")
    except OSError as error:
        raise InputError(f"cannot use {cache} as the build cache: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            console.print("Waiting for another build to finish")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()


def _prune(results: Mapping[str, Result]) -> None:
    in_use = {Path(path).parts[1] for r in results.values() for path in r["paths"]}
    for products in (cache_dir() / "out").iterdir():
        if products.name in in_use:
            products.touch()
        elif time.time() - products.stat().st_mtime > KEEP_UNUSED_SECONDS:
            shutil.rmtree(products)


def run_steps(steps: Sequence[Step], console: Console, *, refresh: bool) -> dict[str, Result]:
    results: dict[str, Result] = {}
    with build_lock(cache_dir(), console) as lock_fd:
        for step in steps:
            result = None if refresh and step.downloads else step.current_result(results)
            results[step.name] = result or step.execute(results, console, lock_fd)
        write_atomically(cache_dir() / "built.json", json.dumps(results))
        _prune(results)
    return results


def ensure_built(console: Console, *, refresh: bool = False) -> Artifacts:
    """Build whatever is out of date. With `refresh`, download from Debian again."""
    if os.environ.get("SPDM_BENCH_NO_BUILD"):
        artifacts = last_built()
        if artifacts is None:
            raise BenchError("SPDM_BENCH_NO_BUILD is set, but nothing has been built")
        return artifacts
    return _artifacts(run_steps(_steps(), console, refresh=refresh))


def last_built() -> Artifacts | None:
    """The last complete build, however old."""
    record = cache_dir() / "built.json"
    return _artifacts(json.loads(record.read_text())) if record.exists() else None


def build_status() -> dict[str, bool]:
    """Whether each step is up to date."""
    results: dict[str, Result] = {}
    steps = _steps()
    for step in steps:
        if result := step.current_result(results):
            results[step.name] = result
    return {step.name: step.name in results for step in steps}

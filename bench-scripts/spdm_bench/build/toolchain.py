"""The host's compiler as a build input."""

import functools
import shutil
import subprocess
from pathlib import Path

from spdm_bench.build.layout import object_tree
from spdm_bench.build.trees import file_sha256
from spdm_bench.errors import BenchError


@functools.cache
def compiler_version() -> str:
    if not shutil.which("gcc"):
        raise BenchError("gcc is not installed")
    return subprocess.check_output(["gcc", "--version"], text=True).splitlines()[0]


def compiler_origin() -> dict[str, str]:
    """For a manifest, as the guest's instruction counts depend on it."""
    version = compiler_version()
    program = Path(str(shutil.which("gcc")))
    return {"version": version, "sha256": file_sha256(program), "origin": "the host's compiler"}


def objects_for(name: str, *settings: str) -> Path:
    """The folder for `name`'s objects, emptied if another compiler or settings filled it."""
    folder = object_tree(name)
    record = folder / ".built-with"
    wanted = "\n".join((compiler_version(), str(folder), *settings))
    if folder.exists() and not (record.exists() and record.read_text() == wanted):
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(wanted)
    return folder

"""Replaces the libraries of fio's engines for network storage, which no case can use.

They bring in dozens of others, which under TCG are slow to load at every start of fio.
"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from spdm_bench.build.steps import BuildJob

# Each library's name, and the prefix of its functions.
LIBRARIES = {"rados": "rados_", "rbd": "rbd_", "gfapi": "glfs_", "nbd": "nbd_", "nfs": "nfs_"}
REFUSAL = 'errx(1, "this guest has no engines for network storage");'


def stub_network_engines(job: BuildJob, root: Path) -> None:
    needs = subprocess.check_output(
        ["readelf", "--wide", "--dynamic", "--dyn-syms", root / "usr/bin/fio"], text=True
    )
    for library, prefix in LIBRARIES.items():
        (name,) = re.findall(rf"\[(lib{library}\.so[.\d]*)\]", needs)
        (path,) = root.glob(f"usr/lib/*/{name}")
        # It may be a hard link into the unpacked packages.
        path.unlink()
        _build_stub(job, path, re.findall(rf" UND ({prefix}\w+)@?(\S*)", needs))


def _build_stub(job: BuildJob, path: Path, functions: list[tuple[str, str]]) -> None:
    """Each function is a name and its symbol's version, if it has one."""
    source, script = (job.scratch / f"{path.name}.{suffix}" for suffix in ("c", "map"))
    bodies = (f"void {name}(void) {{ {REFUSAL} }}\n" for name, _ in functions)
    source.write_text("#include <err.h>\n" + "".join(bodies))
    by_version: defaultdict[str, str] = defaultdict(str)
    for name, version in functions:
        by_version[version] += f"{name}; "
    script.write_text("".join(f"{key} {{ {names}}};\n" for key, names in by_version.items()))
    linking = f"-Wl,-soname={path.name},--version-script={script}"
    job.run("gcc", "-shared", "-fPIC", "-Wall", "-Werror", linking, "-o", path, source)

"""Builds the guest's root file system, as an ordinary user."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spdm_bench.build import debian, lean_fio, trees
from spdm_bench.build.layout import PROJECT
from spdm_bench.build.steps import BuildJob, Result, Step, made, made_path

OVERLAY = PROJECT / "buildroot-config/overlay"
GUEST_SCRIPTS = PROJECT / "bench-scripts/guest"

PACKAGES = (
    *("busybox-static", "e2fsprogs", "ethtool"),
    *("fio", "ioping", "bonnie++", "hdparm"),
    *("iperf3", "netperf", "nginx", "curl", "openssl"),
)
# nginx depends on iproute2, whose `ip` would load a dozen libraries in every boot. BusyBox has one.
LEFT_OUT = ("usr/bin/ip", "usr/sbin/ip")
PROGRAM_STEPS = ("rng-program", "request-program")
MOUNT_POINTS = ("dev", "mnt", "proc", "root", "run", "sys", "tmp")
MERGED_FOLDERS = ("bin", "sbin", "lib", "lib64")
IMAGE_SIZE = "512M"


def _link_applets(root: Path) -> None:
    busybox = root / "usr/bin/busybox"
    for applet in subprocess.check_output([busybox, "--list"], text=True).split():
        if not any(os.path.lexists(root / "usr" / folder / applet) for folder in ("bin", "sbin")):
            (root / "usr/bin" / applet).symlink_to(busybox.name)


def add_own_files(root: Path) -> None:
    """What a guest of any platform needs in order to serve commands."""
    for folder in MERGED_FOLDERS:
        (root / folder).symlink_to(f"usr/{folder}")
    for folder in MOUNT_POINTS:
        (root / folder).mkdir(exist_ok=True)
    for source, target in ((OVERLAY, root), (GUEST_SCRIPTS, root / "usr/lib/spdm-bench")):
        for name, path in trees.listing(source).items():
            trees.copy_if_different(path, target / name)


def build_image(job: BuildJob, packages_step: str, more_programs: Sequence[Path] = ()) -> Result:
    root = job.scratch / "root"
    packages = made_path(job.results[packages_step])
    shutil.copytree(packages, root, symlinks=True, copy_function=os.link)
    add_own_files(root)
    (root / "var/run").symlink_to("../run")
    for name in LEFT_OUT:
        (root / name).unlink()
    _link_applets(root)
    lean_fio.stub_network_engines(job, root)
    # nginx looks up a user and a group even when it stays root.
    for accounts in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{accounts}.master", root / "etc" / accounts)
    programs = [job.results[step] for step in PROGRAM_STEPS]
    for program in (*map(made_path, programs), *more_programs):
        trees.copy_if_different(program, root / "usr/bin" / program.name)

    image = job.products / "rootfs.ext4"
    job.run("/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, image, IMAGE_SIZE)
    return made(image, sha256=files_digest() + "".join(each["sha256"] for each in programs))


def files_digest() -> str:
    return trees.content_digest(Path(__file__), Path(lean_fio.__file__), OVERLAY, GUEST_SCRIPTS)


def steps() -> list[Step]:
    return [
        debian.unpack_step(
            "guest-packages", "Fetching the guest's tools", PACKAGES, dependencies=True
        ),
        Step(
            "rootfs",
            "Building the guest image",
            (files_digest(),),
            partial(build_image, packages_step="guest-packages"),
            needs=("guest-packages", *PROGRAM_STEPS),
        ),
    ]

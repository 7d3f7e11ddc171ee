"""Builds the responder library and the QEMU that links it."""

import shutil
import sys
from pathlib import Path

from spdm_bench.build import debian, trees
from spdm_bench.build.layout import PROJECT, cache_dir, is_debug, source_tree
from spdm_bench.build.platform import PLATFORM
from spdm_bench.build.shared_code import PROTOCOL, make_with_shared_code, mirror_with_shared_code
from spdm_bench.build.steps import BuildJob, Result, Step, made, made_path, parallel_jobs
from spdm_bench.build.toolchain import compiler_version, objects_for

DEVICES = PROJECT / "responder-devices"
PATCHES = PROJECT / "qemu-patches"
# These are about the emulator and not about SPDM.
EMULATOR_PATCHES = (
    PATCHES / "0005-tcg-use-the-hosts-vector-instructions.patch",
    PATCHES / "0006-virtio-blk-lose-no-interrupt-at-a-stop.patch",
    PATCHES / "0007-virtio-interrupt-straight-from-an-io-thread.patch",
    PATCHES / "0008-tcg-forget-the-code-of-a-page-that-now-holds-data.patch",
)
VECTORS = PATCHES / "tcg-vectors"
VECTORS_IN_TREE = "tcg/vectors"
DEVICE_LIST = DEVICES / "devices.mak"
DEVICES_IN_TREE = "hw/spdm"
DEVICE_LIST_IN_TREE = f"configs/devices/{PLATFORM.qemu_target}-softmmu/spdm-bench.mak"

# QEMU 10.0 needs a newer Meson than Debian 12 has. pycotap is for upstream's own source trees.
PYTHON_TOOLS = ("meson==1.5.2", "distlib", "pycotap")
CONFIGURE_OPTIONS = (
    f"--target-list={PLATFORM.qemu_target}-softmmu",
    "--without-default-features",
    "--without-default-devices",
    f"--with-devices-{PLATFORM.qemu_target}=spdm-bench",
    "--enable-tcg",
    "--enable-kvm",
    "--enable-slirp",
    "--enable-gcrypt",
    "--enable-tpm",
    "--enable-malloc-trim",
    "--disable-download",
    "--disable-debug-info",
    "--disable-werror",
    "--disable-install-blobs",
)
SANITIZER_FLAGS = "-g -fsanitize=address -fno-omit-frame-pointer"


def _install_tools(job: BuildJob) -> Result:
    tools = cache_dir() / "tools"
    job.run(sys.executable, "-m", "venv", "--clear", tools)
    pip = (tools / "bin/python", "-m", "pip", "install")
    job.download(f"{', '.join(PYTHON_TOOLS)} with pip", *pip, *PYTHON_TOOLS)
    return made(tools / "bin/python")


def _build_library(job: BuildJob) -> Result:
    flags = [f"CFLAGS={SANITIZER_FLAGS}"] if is_debug() else []
    objects = make_with_shared_code(job, DEVICES / "core", "responder", *flags)
    archive = objects / "libspdm-responder.a"
    return made(archive, job.keep(objects / "spdm-serve"), sha256=trees.file_sha256(archive))


def _build_qemu(job: BuildJob) -> Result:
    tree = source_tree("qemu")
    library = made_path(job.results["responder"])
    trees.apply_series(job, PATCHES, tree)
    mirror_with_shared_code(DEVICES, tree / DEVICES_IN_TREE, lib=library.parent)
    return compile_qemu(job, made_path(job.results["qemu-tools"]))


def compile_qemu(job: BuildJob, python: Path) -> Result:
    """Build the source tree as it stands, with the Meson that `python` has."""
    tree = source_tree("qemu")
    trees.mirror(VECTORS, tree / VECTORS_IN_TREE)
    trees.copy_if_different(DEVICE_LIST, tree / DEVICE_LIST_IN_TREE)
    options = [*CONFIGURE_OPTIONS, *(["--enable-asan"] if is_debug() else [])]
    objects = objects_for("qemu", *options, *PYTHON_TOOLS)
    configured = objects / ".configured"
    if not configured.exists():
        job.run(tree / "configure", f"--python={python}", *options, cwd=objects)
        configured.touch()
    binary = objects / f"qemu-system-{PLATFORM.qemu_target}"
    # Link again whatever ninja knows of the library, which is built outside its view.
    binary.unlink(missing_ok=True)
    job.run("ninja", parallel_jobs(), binary.name, cwd=objects)
    product = job.keep(binary)
    return made(product, sha256=trees.file_sha256(product))


def _collect_firmware(job: BuildJob) -> Result:
    share = made_path(job.results["firmware-packages"]) / "usr/share"
    for name in ("seabios/bios-256k.bin", "qemu/kvmvapic.bin", "qemu/linuxboot_dma.bin"):
        shutil.copy(share / name, job.products)
    return made(job.products)


def steps() -> list[Step]:
    recipe = (compiler_version(), repr(PLATFORM), trees.content_digest(Path(__file__), PROTOCOL))
    return [
        Step("qemu-tools", "Installing Meson", (str(cache_dir()), *PYTHON_TOOLS), _install_tools),
        debian.unpack_step(
            "firmware-packages",
            "Fetching firmware",
            ("seabios", "qemu-system-data"),
            dependencies=False,
        ),
        Step(
            "firmware",
            "Collecting firmware",
            (trees.content_digest(Path(__file__)),),
            _collect_firmware,
            needs=("firmware-packages",),
        ),
        Step(
            "responder",
            "Building the responder library",
            (*recipe, trees.content_digest(DEVICES / "core")),
            _build_library,
            needs=("libspdm-source", "mbedtls-source"),
        ),
        Step(
            "qemu",
            "Building QEMU",
            (*recipe, trees.content_digest(DEVICES, PATCHES)),
            _build_qemu,
            needs=("qemu-source", "qemu-tools", "responder"),
        ),
    ]

"""--guest, on an image that has BusyBox's tool wherever BusyBox has one, and no netperf."""

import shutil
import subprocess

import pytest
from support import spdm_bench

from spdm_bench.results import RunFolder

LACKING = ("netperf", "netserver")


def edit_image(image, commands):
    script = "".join(f"{command}\n" for command in commands)
    subprocess.run(
        ["/sbin/debugfs", "-w", "-f", "-", image], input=script.encode(), capture_output=True
    ).check_returncode()


def copy_guest(artifacts, folder):
    shutil.copy(artifacts.kernel, folder / "bzImage")
    subprocess.run(["cp", "--sparse=always", artifacts.rootfs, folder / "rootfs.ext2"], check=True)
    return folder / "rootfs.ext2"


@pytest.fixture(scope="module")
def guest(artifacts, tmp_path_factory):
    folder, tools = tmp_path_factory.mktemp("my guest, 2"), artifacts.guest_tools
    applets = subprocess.check_output([tools / "usr/bin/busybox", "--list"], text=True).split()
    # BusyBox has a mke2fs, and no mkfs.ext4.
    commands = ["cd /usr/sbin", "rm mkfs.ext4", f"write {tools}/usr/sbin/mke2fs mkfs.ext4"]
    for path in [*tools.glob("usr/bin/*"), *tools.glob("usr/sbin/*")]:
        inside = f"/{path.relative_to(tools)}"
        if path.name in (*applets, *LACKING) and path.name != "busybox":
            commands.append(f"rm {inside}")
        if path.name in applets and path.name != "busybox":
            commands.append(f"symlink {inside} /usr/bin/busybox")
    edit_image(copy_guest(artifacts, folder), commands)
    return folder


@pytest.mark.slow
def test_it_is_measured_and_what_it_cannot_run_is_named_first(guest, tmp_path):
    experiment = tmp_path / "experiment.toml"
    experiment.write_text(f'suites = ["disk", "net"]\n[settings]\nguest = "{guest}"\n')
    options = ("--profile=smoke", "--scale=0.3", "--modes=secure", "--out", tmp_path / "run")
    result = spdm_bench("run", "--config", experiment, "--no-figures", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    before = " ".join(result.stdout.partition("Taking")[0].split())
    assert "Left out: netperf-tcp-send, " in before
    assert "the guest has no netperf" in before
    run = RunFolder(tmp_path / "run").load()
    measured = {sample.case for sample in run.samples if sample.values}
    assert {"dd-small", "hdparm", "ioping-read", "fio-seq-read", "download-send-1m"} <= measured
    assert not any(case.name.startswith("netperf") for case in run.manifest.cases)
    tools = run.manifest.guest_tools
    assert (tools["dd"], tools["fio"]) == ("BusyBox", "/usr/bin/fio")
    assert run.manifest.versions["rootfs"]["origin"] == "the user's guest"
    assert guest.name not in (tmp_path / "run/manifest.json").read_text()


@pytest.mark.slow
def test_a_named_case_without_its_tool_is_refused(guest, tmp_path):
    cases = ("--case=netperf-tcp-rr", "--case=dd-small")
    result = spdm_bench("run", *cases, "--guest", guest, cwd=tmp_path)
    assert result.returncode == 2
    assert "cannot measure netperf-tcp-rr: the guest has no netperf" in result.stderr
    assert not any(tmp_path.iterdir())


def test_the_shell_boots_it(guest):
    result = spdm_bench("shell", "--guest", guest, input="readlink /usr/sbin/mke2fs")
    assert result.stdout == "/usr/bin/busybox\n"


@pytest.mark.slow
def test_an_image_without_our_init_is_explained(artifacts, tmp_path):
    edit_image(copy_guest(artifacts, tmp_path), ["rm /usr/sbin/spdm-bench-init"])
    result = spdm_bench("run", "--guest", tmp_path, "--set=accelerator=tcg", cwd=tmp_path)
    assert result.returncode == 2
    assert "panicked: Requested init /usr/sbin/spdm-bench-init failed" in result.stderr

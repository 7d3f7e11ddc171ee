"""A page of code that the guest reuses for data becomes as fast as any other."""

import subprocess
from pathlib import Path

import pytest

from spdm_bench.config.settings import Settings

WRITES = 100_000
SLOW_WRITE = "memory_notdirty_write_access"


@pytest.fixture(scope="module")
def count_by(boot, tmp_path_factory):
    """Gives the counter's last value, and how many writes to it took TCG's slow path."""
    program = tmp_path_factory.mktemp("reused") / "write-by-code"
    options = ["-O2", "-Wall", "-Wextra", "-Werror", "-static", "-Wl,--no-warn-rwx-segments"]
    source = Path(__file__).with_name("write-by-code.c")
    subprocess.run(["gcc", *options, "-o", program, source], check=True)

    def run(code):
        with boot("baseline", Settings(accelerator="tcg"), disk_image=program) as machine:
            machine.check("cat /dev/vda >/tmp/program && chmod +x /tmp/program")
            machine.qmp("human-monitor-command", **{"command-line": f"log trace:{SLOW_WRITE}"})
            address, value = machine.check(f"/tmp/program {code} {WRITES}").split()
        return int(value), machine.qemu_log().count(f"{SLOW_WRITE} {address} ")

    return run


def test_writes_beside_code_that_no_longer_runs_are_soon_fast(count_by):
    value, slow_writes = count_by("stale")
    assert value == WRITES
    assert 0 < slow_writes < WRITES / 100


def test_code_that_writes_to_its_own_page_loses_and_repeats_no_write(count_by):
    value, slow_writes = count_by("live")
    assert value == WRITES
    assert slow_writes >= WRITES

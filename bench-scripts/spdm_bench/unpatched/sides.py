"""The two guests of a comparison, and the check that each is what it is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spdm_bench.build import Artifacts
from spdm_bench.errors import BenchError
from spdm_bench.machine import Machine, Overrides
from spdm_bench.machine.command_line import DEVICES
from spdm_bench.modes import BASELINE
from spdm_bench.path_check import not_off
from spdm_bench.settings import Settings
from spdm_bench.unpatched.turns import SharedMachine

UNPATCHED = "unpatched"
SIDES = (BASELINE, UNPATCHED)
KERNEL_MODULE = "/sys/module/spdm"


@contextmanager
def boot_side(
    side: str, artifacts: Artifacts, settings: Settings, logs: Path
) -> Iterator[SharedMachine]:
    """`baseline` boots as in any run. Upstream's QEMU has no SPDM RNG."""
    overrides = Overrides(with_rng=side == BASELINE)
    with SharedMachine(artifacts, settings, BASELINE, logs, overrides) as machine:
        check_identity(side, machine)
        yield machine


def check_identity(side: str, machine: Machine) -> None:
    patched = side == BASELINE
    wrong = [
        f"it {'has' if present else 'lacks'} {mark}"
        for mark, present in _marks_of_our_patches(machine).items()
        if present != patched
    ]
    if patched and not wrong:
        for device in DEVICES:
            status = machine.status(device)
            wrong += not_off(f"{device}'s driver", status.driver) + not_off(device, status.device)
    if wrong:
        raise BenchError(f"the guest that should be {side} is not: {'; '.join(wrong)}")


def _marks_of_our_patches(machine: Machine) -> dict[str, bool]:
    marks = {KERNEL_MODULE: machine.run(f"test -d {KERNEL_MODULE}").status == 0}
    for device in DEVICES:
        properties = machine.qmp("qom-list", path=f"/machine/peripheral/{device}")
        marks[f"the {device}'s spdm property"] = any(each["name"] == "spdm" for each in properties)
    return marks

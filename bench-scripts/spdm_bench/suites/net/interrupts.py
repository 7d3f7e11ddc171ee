"""Limits the rate of the NIC's interrupts."""

from collections.abc import Iterator
from contextlib import contextmanager

from spdm_bench.machine import HOST_ADDRESS, Machine
from spdm_bench.suites.case import TransientError
from spdm_bench.suites.guest_state import temporarily

# With a value after it, each of these commands writes a register; without, it prints it.
# ITR: the least time between two interrupts.
THROTTLE = "devmem 0x00c4 32"
THROTTLE_UNIT_SECONDS = 256e-9
# TADV: after a send, QEMU takes this delay instead if it is shorter and not 0.
SEND_DELAY = "devmem 0x382c 32"
# BusyBox's devmem maps /dev/mem, which this kernel does not have. It becomes a link to this.
REGISTERS = "/sys/class/net/eth0/device/resource0"
# The driver rewrites the throttle whenever traffic turns from large frames to small, in four steps.
SETTLE_DRIVER = f"ping -q -A -c 8 {HOST_ADDRESS} >/dev/null"


@contextmanager
def interrupt_cap(machine: Machine, per_second: int) -> Iterator[None]:
    """Limit the NIC's interrupts while the block exchanges small frames.

    This writes the registers, because the driver refuses `ethtool -C` on QEMU's 82540EM.
    """
    throttle = round(1 / per_second / THROTTLE_UNIT_SECONDS)
    machine.check(SETTLE_DRIVER)
    with temporarily(machine, f"ln -s {REGISTERS} /dev/mem", "rm /dev/mem"):
        usual_throttle, usual_delay = machine.check(f"{THROTTLE} && {SEND_DELAY}").split()
        is_capped = f"[ $(($({THROTTLE}))) = {throttle} ]"
        with temporarily(
            machine,
            f"{THROTTLE} {throttle} && {SEND_DELAY} 0",
            # A throttle that the driver has written meanwhile stands.
            f"{SEND_DELAY} {usual_delay} && if {is_capped}; then {THROTTLE} {usual_throttle}; fi",
        ):
            yield
            if machine.run(is_capped).status != 0:
                raise TransientError("the NIC's driver lifted the cap on interrupts")

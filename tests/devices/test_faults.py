"""A broken session gives errors and no hang, and binding the driver again gives a new one."""

import pytest
from checks import (
    bar_address,
    bind_again,
    bind_nic_again,
    can_reach_host,
    can_read_disk,
    healthy_status,
    wait_until,
)

NIC_REGISTER_TX_PRODUCED = 0x14
VIRTIO_DEVICE_STATUS = 0x14
VIRTIO_NOTIFY = 0x3000
DISK_DATA = 0x53500002
BACKEND = "/machine/peripheral/disk/virtio-backend"


def test_unbind_and_bind_start_new_sessions(guest):
    with guest("secure") as machine:
        bind_again(machine, "/sys/block/vda")
        bind_nic_again(machine)
        assert can_read_disk(machine)
        assert can_reach_host(machine)
        for device in ("disk", "nic"):
            assert healthy_status(machine, device).device.handshakes == 2


def test_a_bad_record_ends_the_nics_session_at_both_ends(guest_with_bus):
    with guest_with_bus("secure") as (machine, bus):
        # Nothing has been sent yet, so this passes off the empty ring as records.
        bus("writel", bar_address(machine, "nic", 2) + NIC_REGISTER_TX_PRODUCED, 4096)
        assert not can_reach_host(machine, seconds=2)
        status = machine.status("nic")
        assert (status.driver.state, status.device.state) == ("failed", "failed")
        assert "the device ended the session" in machine.logged_fault("nic")
        bind_nic_again(machine)
        assert can_reach_host(machine)


def test_a_disk_that_is_reset_behind_the_drivers_back_gives_errors(guest_with_bus):
    with guest_with_bus("secure") as (machine, bus):
        machine.check("echo 1000 >/sys/block/vda/queue/io_timeout")
        bus("writeb", bar_address(machine, "disk", 4) + VIRTIO_DEVICE_STATUS, 0)
        assert not can_read_disk(machine)
        assert not can_read_disk(machine)
        assert "a request timed out" in machine.logged_fault("disk")
        bind_again(machine, "/sys/block/vda")
        assert can_read_disk(machine)


@pytest.mark.parametrize("mode", ["secure", "portable"])
def test_a_write_on_the_bus_is_ciphertext_and_cannot_be_replayed(guest_with_bus, mode):
    with guest_with_bus(mode) as (machine, bus):
        machine.check("yes plaintext | head -c 4096 | dd of=/dev/vda bs=4k oflag=direct")
        ring = machine.qmp("x-query-virtio-queue-status", path=BACKEND, queue=0)
        last = (ring["used-idx"] - 1) % ring["vring-num"]
        head = int(bus("readw", ring["vring-avail"] + 4 + 2 * last), 16)
        address = int(bus("readq", ring["vring-desc"] + 16 * head), 16)
        length = int(bus("readl", ring["vring-desc"] + 16 * head + 8), 16)
        message = bytes.fromhex(bus("read", address, length)[2:])
        assert message[:17] == DISK_DATA.to_bytes(16, "little") + b"\x06"
        assert len(message) > 4096
        assert b"plaintext" not in message

        # Offer the same descriptors again, and ring the queue's doorbell.
        slot = ring["used-idx"] % ring["vring-num"]
        bus("writew", ring["vring-avail"] + 4 + 2 * slot, head)
        bus("writew", ring["vring-avail"] + 2, ring["used-idx"] + 1)
        bus("writew", bar_address(machine, "disk", 4) + VIRTIO_NOTIFY, 0)
        wait_until(lambda: machine.device_status("disk").state == "failed")
        assert "out of sequence" in machine.device_status("disk").last_error
        machine.check("echo 1000 >/sys/block/vda/queue/io_timeout")
        assert not can_read_disk(machine)

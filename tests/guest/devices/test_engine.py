"""The offload path: its records go through the engine, or nowhere."""

import time

import pytest
from checks import (
    MIB,
    bar_address,
    bind_nic_again,
    can_reach_host,
    can_read_disk,
    driver_file,
    exchange_both_ways,
    fio_verify,
    flip_a_bit,
    healthy_status,
    load,
    wait_for_recoveries,
    wait_until,
)

from spdm_bench.config.settings import Settings
from spdm_bench.errors import BenchError
from spdm_bench.machine import HOST_ADDRESS
from spdm_bench.machine.link import engine_status
from spdm_bench.tamper.interposer import SWITCH, TO_DRIVER, Interposer

DEVICES = ("disk", "nic")


def interrupts(machine):
    lines = machine.check("grep spdm-engine /proc/interrupts").splitlines()
    return sum(int(word) for line in lines for word in line.split() if word.isdigit())


def engine_did_the_drivers_work(machine):
    drivers = [machine.link(device).driver_status() for device in DEVICES]
    engine = engine_status(machine)
    return all(
        getattr(engine, count) == sum(getattr(driver, count) for driver in drivers)
        for count in ("bytes_sealed", "records_opened")
    )


@pytest.mark.parametrize(
    ("aead", "mib", "latency_us"),
    [
        ("aes-256-gcm", 96, 0),
        # With a latency, every batch ends in an interrupt, and the rings fill.
        ("aes-256-gcm", 16, 2000),
        pytest.param("chacha20-poly1305", 32, 0, marks=pytest.mark.slow),
    ],
)
def test_the_engine_carries_verified_data_through_key_updates(guest, aead, mib, latency_us):
    settings = Settings(guest_cpus=2, disk_queues=2, aead=aead, engine_latency_us=latency_us)
    with guest("offload", settings, kernel_arguments=["spdm.rekey_records=64"]) as machine:
        fio_verify(machine, mib=load(mib), jobs=2)
        exchange_both_ways(machine, load(mib * MIB // 4))
        # The connections' last frames may still be in the engine.
        wait_until(lambda: engine_did_the_drivers_work(machine), 30)
        drivers = [healthy_status(machine, device).driver for device in DEVICES]
        engine = engine_status(machine)
    assert all(driver.key_updates > 0 and driver.cipher_ns == 0 for driver in drivers)
    assert engine.bytes_sealed > load(mib) * MIB
    assert engine.batches < engine.records_sealed + engine.records_opened
    assert (engine.keys, engine.failures) == (6, 0)


def test_without_an_engine_there_is_no_device(guest):
    with guest("secure", kernel_arguments=["spdm.disk=offload", "spdm.nic=offload"]) as machine:
        for device in DEVICES:
            assert "there is no crypto engine" in machine.link(device).logged_fault()
        assert not can_read_disk(machine)


def test_keys_leave_the_engine_with_their_driver_and_at_a_reset(guest):
    with guest("offload", Settings(session="psk")) as machine:
        machine.link("disk").rebind()
        bind_nic_again(machine)
        assert can_read_disk(machine)
        assert can_reach_host(machine)
        assert engine_status(machine).keys == 4
        machine.link("disk").unbind()
        assert engine_status(machine).keys == 2
        machine.qmp("stop")
        machine.qmp("set-action", reboot="reset")
        machine.qmp("system_reset")
        assert engine_status(machine).keys == 0


def test_the_bus_cannot_command_the_engine(guest):
    with guest("offload", device_properties={"disk": SWITCH}) as machine:
        # Were these taken, each key's ring would be this page of the BIOS's.
        for key in range(4):
            Interposer(machine, "disk").poke(
                bar_address(machine, "engine", 0) + 16 * key, (0x8000).to_bytes(8, "little")
            )
        assert can_read_disk(machine)
        assert can_reach_host(machine)
        assert engine_status(machine).failures == 0
        healthy_status(machine, "disk")


def test_only_a_large_batch_costs_an_interrupt(guest):
    with guest("offload", Settings(session="psk")) as machine:
        before = interrupts(machine)
        machine.check("dd if=/dev/vda of=/dev/vda bs=4k count=50 iflag=direct oflag=direct")
        assert can_reach_host(machine)
        assert interrupts(machine) == before
        machine.check("dd if=/dev/zero of=/dev/vda bs=1M count=8 oflag=direct")
        assert interrupts(machine) > before


def test_a_slow_engine_leaves_the_cpu_free_and_rests_with_the_guest(guest):
    with guest("offload", Settings(session="psk", engine_rate=1)) as machine:
        # This takes four seconds, for most of which batches wait in the ring.
        machine.check("(dd if=/dev/zero of=/dev/vda bs=4M count=1 oflag=direct; touch /tmp/end) &")
        wait_until(lambda: engine_status(machine).bytes_sealed > MIB // 4)
        registers = {"command-line": "info registers"}
        wait_until(lambda: "HLT=1" in machine.qmp("human-monitor-command", **registers))
        machine.qmp("stop")
        at_the_stop = engine_status(machine)
        time.sleep(1)
        assert engine_status(machine) == at_the_stop
        assert at_the_stop.bytes_sealed < 3 * MIB
        machine.qmp("cont")
        wait_until(lambda: machine.run("test -e /tmp/end").status == 0)
        assert healthy_status(machine, "disk").device.bytes_opened > 4 * MIB


def test_faults_and_an_unbind_find_batches_in_the_engine(guest):
    settings = Settings(session="psk", guest_cpus=2, engine_latency_us=10_000)
    with guest("offload", settings, device_properties=dict.fromkeys(DEVICES, SWITCH)) as machine:
        expected = machine.check("head -c 4194304 /dev/urandom | tee /tmp/data | sha256sum")
        machine.check("dd if=/tmp/data of=/dev/vda bs=4M oflag=direct")
        loads = {
            "disk": "dd if=/dev/vda bs=4M count=1 iflag=direct | sha256sum >/tmp/sum",
            "nic": f"ping -q -i 0.005 -s 1400 {HOST_ADDRESS}",
        }
        for device, command in loads.items():
            bus = Interposer(machine, device)
            bus.trap(TO_DRIVER, min_size=1000, skip=20)
            machine.check(f"({command}) >/dev/null 2>&1 &")
            spoiled = bus.wait_for_held()[0]
            bus.deliver(spoiled.id, flip_a_bit(spoiled.data))
            bus.resume()
            wait_for_recoveries(machine, device, 1)
            assert machine.link(device).driver_status().last_error.endswith("authentication")
        wait_until(lambda: machine.run("test -s /tmp/sum").status == 0)
        assert machine.check("cat /tmp/sum") == expected

        machine.link("nic").unbind()
        machine.check("dd if=/dev/zero of=/dev/vda bs=4M oflag=direct 2>/dev/null &")
        sealed = engine_status(machine).bytes_sealed
        wait_until(lambda: engine_status(machine).bytes_sealed > sealed + MIB)
        machine.link("disk").unbind()
        engine = engine_status(machine)
    # What was queued behind a bad record was not opened, or it would have failed too.
    assert (engine.keys, engine.failures) == (0, 2)


def test_rate_and_latency_hold_each_batch_back(guest):
    """A wait is never shorter than the model's, however busy the host."""
    with guest("offload", Settings(engine_rate=20, engine_latency_us=3000)) as machine:
        before = engine_status(machine)
        machine.check("dd if=/dev/vda of=/dev/null bs=1M count=2 iflag=direct")
        gained = engine_status(machine).since(before)
        trial = machine.link("disk").driver_cipher_trial(4096, 20)
    assert gained.wait_ns >= gained.batches * 3_000_000 > 0
    assert gained.wait_ns + gained.cipher_ns + gained.copy_ns >= 2 * MIB * 50
    assert min(trial.seal_ns, trial.open_ns) >= trial.bytes * 50 > 0


@pytest.mark.parametrize("mode", ["secure", "portable", "offload"])
def test_a_cipher_trial_leaves_the_session_alone(guest, mode):
    with guest(mode, Settings(session="psk")) as machine:
        disk = machine.link("disk")
        before = disk.status()
        for run in (disk.driver_cipher_trial, disk.device_cipher_trial):
            trial = run(1000, 5)
            assert trial.bytes % 1000 == 0 < min(trial.bytes, trial.seal_ns, trial.open_ns)
            for size, milliseconds in ((0, 5), (64513, 5), (1000, 2001)):
                with pytest.raises(BenchError, match=r"Invalid argument|is 1 to 64512"):
                    run(size, milliseconds)
        after = disk.status()
        # A second into its boot, Linux corrects the rate of the driver's clocks by up to 1%.
        clocks = ("cipher_ns", "copy_ns")
        expected = dict(before.driver)
        expected |= {name: pytest.approx(expected[name], rel=0.011) for name in clocks}
        assert (dict(after.driver), after.device) == (expected, before.device)
        assert can_read_disk(machine)
        assert int(driver_file(machine, "disk", "counters/records_opened")) > 0

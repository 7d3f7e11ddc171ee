"""What several device tests do in the guest."""

import time

from spdm_bench.machine import HOST_ADDRESS
from spdm_bench.workload import json_report

MIB = 1 << 20


def fio_verify(machine, *, mib, jobs=1):
    """Write and verify `mib` MiB a job, 32 deep, in sizes from 512 B to 4 MiB."""
    sizes = "512/20:1536/10:4k/20:8k/5:12k/5:60k/10:62k/5:64k/10:300k/5:1m/5:4m/5"
    result = machine.run(
        "fio --output-format=json --name=verify --filename=/dev/vda --direct=1 --ioengine=libaio "
        f"--iodepth=32 --rw=randwrite --bssplit={sizes} --size={mib}m --offset_increment={mib}m "
        f"--numjobs={jobs} --cpus_allowed=0-{jobs - 1} --cpus_allowed_policy=split "
        "--verify=crc32c --verify_backlog=64 --verify_fatal=1 --verify_state_save=0 --end_fsync=1",
        timeout=300,
    )
    assert result.status == 0, result.output
    for job in json_report("fio", result)["jobs"]:
        assert job["error"] == 0
        assert job["read"]["io_bytes"] == job["write"]["io_bytes"] >= mib * MIB // 2


def medium_statistics(machine):
    """What has reached the disk's image, as QEMU's block layer counts it."""
    return next(d for d in machine.qmp("query-blockstats") if d["device"] == "medium")["stats"]


def can_read_disk(machine):
    return machine.run("dd if=/dev/vda of=/dev/null bs=4k count=1 iflag=direct").status == 0


def can_reach_host(machine, seconds=5):
    """QEMU's user networking answers this ping itself."""
    ping = f"ping -c 1 -W 1 {HOST_ADDRESS}"
    return machine.run(f"for _ in $(seq {seconds}); do {ping} && exit; done; exit 1").status == 0


def healthy_status(machine, device):
    """Both ends' status, which must show live sessions that have never failed."""
    status = machine.status(device)
    for end in (status.driver, status.device):
        assert (end.state, end.failures, end.last_error) == ("established", 0, "")
    return status


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)

"""What a case holds equal from one sample to the next: the guest's pages and the host's CPUs."""

import os
import re
import subprocess

import pytest

from spdm_bench.machine.host.affinity import guest_apart, on_cpus
from spdm_bench.suites import SUITES
from spdm_bench.suites.case import Trial
from spdm_bench.suites.disk.fio import LIST_FRACTION
from spdm_bench.suites.disk.volume import FOLDER, empty_ext4

CASES = {case.info.name: case for case in SUITES["disk"].cases}


@pytest.fixture(scope="module")
def machine(boot):
    with boot("baseline") as booted:
        yield booted


def most_segments(machine, name):
    trial, earlier = Trial(machine, name, 0.05), len(machine.qemu_log())
    with CASES[name].setup(trial):
        machine.qmp("trace-event-set-state", name="virtqueue_pop", enable=True)
        CASES[name].measure(trial)
        machine.qmp("trace-event-set-state", name="virtqueue_pop", enable=False)
    popped = re.findall(r"in_num (\d+) out_num (\d+)", machine.qemu_log()[earlier:])
    return max(int(inward) + int(outward) for inward, outward in popped)


def test_a_large_request_has_few_segments_whatever_ran_before(machine):
    counts = [most_segments(machine, name) for name in ("fio-seq-read", "fio-seq-write") * 2]
    assert max(counts) < 32, counts
    assert machine.check(f"cat {LIST_FRACTION}") == "0\n"


def test_on_two_cpus_the_guest_gets_one_and_its_devices_and_servers_the_other(machine):
    spare, own = sorted(os.sched_getaffinity(0))[:2]
    (cpu,) = machine.qmp("query-cpus-fast")

    def places():
        listed = subprocess.check_output(["grep", "Cpus_allowed:", "/proc/self/status"], text=True)
        mask = int(listed.split()[1].replace(",", ""), 16)
        server = {each for each in (spare, own) if mask >> each & 1}
        return os.sched_getaffinity(cpu["thread-id"]), os.sched_getaffinity(machine.pid), server

    with on_cpus({spare, own}):
        with guest_apart(machine):
            assert places() == ({own}, {spare}, {spare})
        assert places() == ({spare, own},) * 3
    with on_cpus({own}), guest_apart(machine):
        assert places() == ({spare, own}, {spare, own}, {own})


def test_dd_has_run_once_before_it_is_timed_and_has_left_no_file(machine):
    def written_mib():
        return int(machine.check("cat /sys/block/vda/stat").split()[6]) // 2048

    trial = Trial(machine, "dd-small", 0.05, data_mib=8)
    with empty_ext4(trial):
        before = written_mib()
    with CASES["dd-small"].setup(trial):
        assert written_mib() - before >= 8
        assert machine.check(f"ls {FOLDER}") == ""

"""Users' fio jobs and commands in a real guest. All but the trims share one boot."""

import json

import pytest

from spdm_bench.base.units import KIB, MIB
from spdm_bench.machine import Machine
from spdm_bench.results import RunFolder
from spdm_bench.run.provenance import make_manifest
from spdm_bench.run.request import Request
from spdm_bench.run.runner import Runner
from spdm_bench.suites.custom.definitions import Command, FioFile, FioJob

pytestmark = pytest.mark.slow

INLINE_JOBS = {
    "trims": "[a] rw=trimwrite bs=64k size=1m [b] stonewall rw=randtrim bs=64k size=1m",
    "checked": "[a] rw=randwrite bs=256k verify=crc32c filename=/dev/sdq",
    "cached": "[a] rw=randread size=8k direct=0 invalidate=0 runtime=1",
    "misspelt": "[a] io_depth=4",
}
JOB_FILES = {
    "root-disk": "[a] filename=/dev/nvme0n1:/dev/vda size=2m bs=64k ioengine=io_uring iodepth=4",
    "files": "[a] directory=/srv/db size=1m numjobs=2 bs=64k rw=rw gtod_reduce=1 "
    "unified_rw_reporting=1 group_reporting",
    "phases": "[global] filename=log.bin size=1m bs=64k rate=1m [a] rw=write [b] wait_for=a",
    "side-by-side": "[global] filename=both size=1m bs=64k [a] rw=write rate=2m [b] rw=randread",
    "ramp": "[a] bs=64k ioengine=libaio iodepth=16 ramp_time=200ms time_based runtime=300ms",
    "buffered": "[a] filename=/dev/sdq rw=write size=2m bs=64k direct=0",
}
PING = "ping -c 1 10.0.2.2"
COMMANDS = {
    "on-disk": ("disk", "echo text >file; sync; test -e /mnt/file"),
    "in-memory": ("disk", "echo text >/tmp/file; sync"),
    "codes": ("nic", r"printf '\033[2Joops' >&2; exit 4"),
    "silent": ("nic", "true"),
    "daemons": ("nic", f"{PING}; sleep 701 & (setsid env -i sleep 702 &); sleep 0.3"),
    "survivors": ("nic", f"{PING}; if ps | grep 'sleep 70[12]'; then exit 1; fi"),
}
ENDLESS = Command(name="endless", device="nic", run="echo begun; sleep 700", timeout=0.1)


@pytest.fixture(scope="module")
def folder(artifacts, tmp_path_factory):
    def text(words):
        return words.replace(" ", "\n")

    own = (
        *(FioJob(name=name, job=text(words)) for name, words in INLINE_JOBS.items()),
        *(FioFile(name=name, job=text(words), file=name) for name, words in JOB_FILES.items()),
        *(Command(name=name, device=device, run=run) for name, (device, run) in COMMANDS.items()),
        ENDLESS,
    )
    request = Request(modes=("secure",), profile="smoke", assignments=("case_timeout=15",))
    plan = request.with_own(own).plan()
    made = RunFolder(tmp_path_factory.mktemp("own")).create(make_manifest(plan, artifacts, "any"))
    Runner(plan, made, lambda mode, logs: Machine(artifacts, plan.settings, mode, logs)).run()
    return made


@pytest.fixture(scope="module")
def samples(folder):
    return {sample.case: sample for sample in folder.load().samples}


@pytest.fixture(scope="module")
def passed(samples):
    def sample(name):
        assert samples[name].error is None
        return samples[name]

    return sample


def output(folder, sample):
    return (folder.path / sample.logs / f"{sample.case}.stdout").read_text()


def test_a_job_that_names_the_root_disk_reads_the_measured_one_once_with_io_uring(passed):
    sample = passed("root-disk")
    assert sample.traffic["disk"].from_device == 2 * MIB
    assert 2 * MIB <= sample.counters["disk"].device.bytes_sealed < 2.1 * MIB


def test_files_are_laid_out_before_the_counters_start_and_latency_may_be_off(passed):
    sample = passed("files")
    traffic, device = sample.traffic["disk"], sample.counters["disk"].device
    assert traffic.from_device + traffic.to_device == 2 * MIB
    assert device.bytes_sealed + device.bytes_opened < 2.5 * MIB
    assert set(sample.values) == {"throughput", "iops"}
    assert "gtod_reduce" in sample.missing["latency"]


def test_the_rate_of_phases_is_their_bytes_over_the_sum_of_their_times(folder, passed):
    sample = passed("phases")
    seconds = sum(job["job_runtime"] for job in json.loads(output(folder, sample))["jobs"]) / 1000
    assert sample.values["throughput"] == pytest.approx(2 * MIB / seconds / 1e6)


def test_a_reader_beside_a_writer_reads_no_holes(passed):
    assert passed("side-by-side").traffic["disk"].from_device == MIB


def test_after_a_ramp_requests_and_bytes_cover_the_same_time(passed):
    values = passed("ramp").values
    assert values["throughput"] * 1e6 == pytest.approx(values["iops"] * 64 * KIB)


def test_a_job_with_verify_reads_back_all_that_it_wrote(passed):
    traffic = passed("checked").traffic["disk"]
    assert traffic.from_device == traffic.to_device == 8 * MIB


def test_trims_count_in_each_group_and_leave_no_holes_for_the_next_case(passed):
    sample = passed("trims")
    assert sample.traffic["disk"].to_device == MIB
    for group in ("", "1-a_", "2-b_"):
        rate, requests = (sample.values[group + name] for name in ("throughput", "iops"))
        assert rate * 1e6 == pytest.approx(requests * 64 * KIB)
    assert sample.logs != passed("checked").logs


def test_the_page_cache_may_be_used_but_not_measured(samples, passed):
    assert passed("buffered").traffic["disk"].to_device == 2 * MIB
    assert "With direct=0, the guest's page cache took the rest" in samples["cached"].error


def test_a_mistake_gets_fios_own_words(samples):
    assert "Bad option <io_depth=4>; Did you mean iodepth?" in samples["misspelt"].error


def test_a_command_starts_on_the_disk_and_must_use_its_device(samples, passed):
    assert passed("on-disk").counters["disk"].device.bytes_opened > 0
    assert "moved nothing through the disk" in samples["in-memory"].error
    assert "moved nothing through the NIC" in samples["silent"].error


def test_a_commands_time_is_not_rounded_to_a_hundredth_of_a_second(passed):
    times = [passed(name).values["time"] for name in ("on-disk", "daemons", "survivors")]
    assert times != pytest.approx([round(each, 2) for each in times], abs=1e-5)


def test_escape_codes_in_an_error_are_stored_as_text(samples):
    assert samples["codes"].error == r"codes ended with status 4: \x1b[2Joops"


def test_a_commands_processes_end_with_it(passed):
    assert passed("daemons").logs == passed("survivors").logs


def test_a_command_that_overruns_is_named_with_its_limit_and_its_output_is_kept(folder, samples):
    error = samples["endless"].error
    assert error.startswith("the command endless did not end within ")
    assert error.endswith("raise its timeout, or the setting case_timeout")
    assert output(folder, samples["endless"]) == "begun\n"

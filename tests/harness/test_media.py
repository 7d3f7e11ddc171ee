"""The medium, the suite that varies it, and the size at which offload overtakes secure."""

import pytest
from support import reported, sample, spdm_bench, stored_run, summary_rows

from spdm_bench.crossover import Crossover
from spdm_bench.results import RunFolder
from spdm_bench.settings import Settings
from spdm_bench.statistics import Estimate
from spdm_bench.suites import SUITES
from spdm_bench.workload import Trial

RATIOS = {
    "-": Estimate(0.8, (0.7, 0.9)),
    "?": Estimate(0.8, (0.5, 1.1)),
    "+": Estimate(2, (1.5, 2.5)),
    "1": Estimate(0.1, None),
}
CASES = {case.info.name: case for suite in SUITES.values() for case in suite.cases}


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ("--++", "loses to secure below 4 KiB (slower at 1 KiB, 2 KiB; faster at 4 KiB, 8 KiB)"),
        ("--?+", "loses to secure up to 2 KiB; the next size is inconclusive"),
        ("----", "at every size measured"),
        ("++++", "there is no size in the range measured"),
        ("++??", "there is no size in the range measured"),
        ("?+++", "below some size is inconclusive"),
        ("1111", "inconclusive (one round gives no interval)"),
        ("+?--", "at larger requests, not below some size"),
        ("?-++", "the threshold is inconclusive"),
    ],
)
def test_a_crossover_claims_only_what_the_intervals_show(outcomes, verdict):
    ratios = {1024 << index: RATIOS[each] for index, each in enumerate(outcomes)}
    assert verdict in Crossover("ram", "", ratios).sentence


def test_the_report_gives_each_medium_its_crossover(tmp_path):
    offload = {"fio-ram-512": 4, "fio-ram-1m": 9, "fio-hdd-512": 6, "fio-hdd-1m": 7}
    samples = [
        sample(number, mode, rate * number, case).model_copy(update={"suite": "media"})
        for case, own in offload.items()
        for mode, rate in {"baseline": 10, "secure": 5, "offload": own}.items()
        for number in (1, 2, 3)
    ]
    modes = ["baseline", "secure", "offload"]
    output = reported(stored_run(tmp_path, samples, cases=list(offload), modes=modes))
    for text in (output, (tmp_path / "report.html").read_text()):
        assert "On ram, offload loses to secure below 1 MiB" in text
        assert "On hdd, there is no size" in text
    assert summary_rows(tmp_path)["fio-ram-512", "throughput", "offload"]["over_secure"] == "0.8"
    assert [each.stem for each in (tmp_path / "figures").glob("*.png")] == ["media-overhead"]


def test_requests_are_limited_only_in_the_small_random_cases(boot):
    def limits():
        (drive,) = (each for each in machine.qmp("query-block") if each["device"] == "medium")
        return drive["inserted"]["bps"], drive["inserted"]["iops"]

    def measure(name):
        return CASES[name].measure(Trial(machine, name, 0.4)).values

    with boot("baseline", Settings(medium="hdd")) as machine:
        assert limits() == (150e6, 0)
        # However busy the host is, the throttle passes at most 0.1 s more than its rate.
        assert measure("fio-rand-read")["iops"] < 120 * 1.3
        assert limits() == (150e6, 120)
        assert measure("fio-seq-read")["throughput"] < 150 * 1.3
        assert limits() == (150e6, 0)
        assert "--ramp_time=1000ms" in (machine.log_dir / "fio-seq-read.command").read_text()
        measure("fio-ram-4k")
        assert limits() == (0, 0)


@pytest.mark.slow
@pytest.mark.usefixtures("artifacts")
def test_the_suite_honours_the_engines_settings_and_the_record_size(tmp_path):
    settings = ["engine_rate=20", "engine_latency_us=2000", "record_kib=16"]
    result = spdm_bench(
        *("run", "--profile=smoke", "--modes=offload", "--case=fio-ram-512", "--case=fio-ram-1m"),
        *(f"--out={tmp_path}", *(f"--set={each}" for each in settings)),
    )
    assert result.returncode == 0, result.stdout + result.stderr
    small, large = RunFolder(tmp_path).load().samples
    assert small.values["latency"] > 2000
    assert large.values["throughput"] < 20
    assert large.cipher_rates.guest < 20 * 1.01
    assert large.cipher_rates.record_bytes == pytest.approx(16 << 10, abs=64)
    assert large.counters["disk"].engine.wait_ns > 0

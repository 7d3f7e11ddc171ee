"""fio's random 4 KiB requests on the raw disk, arriving at a set rate."""

from dataclasses import replace
from functools import partial

from spdm_bench.media import MEDIA
from spdm_bench.results import Metric
from spdm_bench.suites.disk import KIB, parse_fio
from spdm_bench.suites.disk.fio import METRICS as FIO_METRICS
from spdm_bench.suites.disk.fio import WARM_UP_MS
from spdm_bench.suites.disk.volume import DEVICE, raw_disk
from spdm_bench.suites.sweep import meter
from spdm_bench.suites.sweep.ramp import Ramp
from spdm_bench.workload import Case, Measurement, Trial

REQUEST_BYTES = 4 * KIB
# Requests queue up to this depth once they arrive faster than they end.
DEPTH = 32
RATES = tuple(500 << step for step in range(10))
LOADS = {
    "read": ("randread", "reads"),
    "write": ("randwrite", "writes"),
    "mixed": ("randrw", "reads and writes, half each"),
}
THROUGHPUT, IOPS, LATENCY = (each.model_copy(update={"plotted": False}) for each in FIO_METRICS)
METRICS: tuple[Metric, ...] = (IOPS, THROUGHPUT, LATENCY, *meter.METRICS)


def _seconds(case_seconds: float) -> float:
    return max(0.5, case_seconds / 4)


def _at_rate(pattern: str, rate: float, trial: Trial) -> Measurement:
    machine = trial.machine
    machine.throttle_disk(MEDIA[machine.settings.medium], limit_requests=True)
    command = [
        *("fio", "--output-format=json", f"--name={trial.name}", f"--filename={DEVICE}"),
        *("--allow_file_create=0", "--direct=1", "--ioengine=libaio", f"--iodepth={DEPTH}"),
        *(f"--rw={pattern}", f"--blocksize={REQUEST_BYTES}", f"--randseed={machine.settings.seed}"),
        # fio applies the rate to each direction.
        f"--rate_iops={rate / 2 if pattern == 'randrw' else rate:.0f}",
        *(f"--ramp_time={WARM_UP_MS}ms", "--time_based", f"--runtime={trial.seconds * 1000:.0f}ms"),
        *("--clocksource=clock_gettime", "--thread"),
    ]
    with meter.metered(machine.pid) as readings:
        result = trial.run_tool(command)
    parsed = parse_fio(result)
    throughput = parsed.values[THROUGHPUT.name] or 0
    # fio's count leaves out the requests in flight when the warm-up ends. Its bytes do not.
    values = parsed.values | {IOPS.name: throughput * 1e6 / REQUEST_BYTES}
    loaded_seconds = trial.seconds + WARM_UP_MS / 1000
    return readings.added_to(replace(parsed, values=values), loaded_seconds, throughput / 1e3)


RAMPS = {
    load: Ramp(
        f"disk-{load}",
        {f"disk-{load}-{rate}": rate for rate in RATES},
        f"random 4 KiB {description}, offered at {{}} a second",
        METRICS,
        partial(_at_rate, pattern),
        _seconds,
    )
    for load, (pattern, description) in LOADS.items()
}
CASES = tuple(
    case
    for ramp in RAMPS.values()
    for case in ramp.cases(
        lambda info, program: Case(info, ("disk",), program, setup=raw_disk, tools=("fio",))
    )
)

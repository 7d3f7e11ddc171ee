"""fio on the raw virtio-blk disk: the four cases of the paper's appendix D.5."""

from collections.abc import Sequence
from functools import partial

from spdm_bench.machine import CommandResult
from spdm_bench.path_check import Traffic
from spdm_bench.processes import last_line
from spdm_bench.results import CaseInfo, Metric
from spdm_bench.workload import (
    Case,
    Measurement,
    Suite,
    ToolError,
    Trial,
    json_report,
    number_at,
)

# Keeps TCG's first translation of the I/O path out of the measurement.
WARM_UP_MS = 200

METRICS = (
    Metric(name="throughput", unit="MB/s", better="higher", plotted=True),
    Metric(name="iops", unit="1/s", better="higher"),
    Metric(name="latency", unit="us", better="lower", plotted=True),
)


def parse_fio(result: CommandResult) -> Measurement:
    """Add up reads and writes. Latency is the mean over both, without the syncs between them."""
    report = json_report("fio", result)
    if result.status != 0 or number_at(report, "jobs", 0, "error") != 0:
        complaints = [line for line in result.output.splitlines() if line.startswith("fio:")]
        cause = complaints[0] if complaints else last_line(result.stderr)
        raise ToolError(f"fio failed (status {result.status}): {cause}")

    def both(*path: str) -> tuple[float, float]:
        read, write = (number_at(report, "jobs", 0, side, *path) for side in ("read", "write"))
        if read is None or write is None:
            raise ToolError(f"fio's report has no {'.'.join(path)}")
        return read, write

    read_bytes, written_bytes = both("io_bytes")
    reads, writes = both("lat_ns", "N")
    throughput = sum(both("bw_bytes")) / 1e6
    if throughput == 0 or reads + writes == 0:
        raise ToolError("fio completed no request")
    read_ns, write_ns = both("lat_ns", "mean")
    return Measurement(
        {
            "throughput": throughput,
            "iops": sum(both("iops")),
            "latency": (reads * read_ns + writes * write_ns) / (reads + writes) / 1e3,
        },
        {"disk": Traffic(to_device=int(written_bytes), from_device=int(read_bytes))},
    )


def _measure(job: Sequence[str], trial: Trial) -> Measurement:
    settings = trial.machine.settings
    # With a queue, fio would credit the measurement with requests that the warm-up had submitted.
    engine = ["--ioengine=libaio", f"--iodepth={settings.queue_depth}"]
    if settings.queue_depth == 1:
        engine = ["--ioengine=psync", f"--ramp_time={WARM_UP_MS}ms"]
    command = [
        "fio",
        "--output-format=json",
        f"--name={trial.name}",
        "--filename=/dev/vda",
        "--allow_file_create=0",
        "--direct=1",
        *engine,
        "--time_based",
        f"--runtime={round(trial.seconds * 1000)}ms",
        f"--randseed={settings.seed}",
        # These two shorten fio's start, which is slow under TCG.
        "--clocksource=clock_gettime",
        "--thread",
        *job,
    ]
    return parse_fio(trial.run_tool(command))


def _case(name: str, description: str, pattern: str, block_size: str, sync_every: int) -> Case:
    job = (f"--rw={pattern}", f"--blocksize={block_size}", f"--fsync={sync_every}")
    info = CaseInfo(suite="disk", name=name, description=description, metrics=METRICS)
    return Case(info, ("disk",), partial(_measure, job))


SUITE = Suite(
    "disk",
    "fio on the virtio-blk disk",
    (
        _case("fio-seq-read", "sequential 1 MiB reads", "read", "1024k", 10_000),
        _case("fio-seq-write", "sequential 1 MiB writes", "write", "1024k", 10_000),
        _case("fio-rand-read", "random 4 KiB reads", "randread", "4k", 1),
        _case("fio-rand-rw", "random 4 KiB reads and synced writes", "randrw", "4k", 1),
    ),
)

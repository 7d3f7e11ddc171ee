"""Downloads of ten sizes from nginx, in both directions: the paper's section 7.2.3."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from statistics import fmean
from tempfile import TemporaryDirectory

from spdm_bench.base.processes import LOOPBACK
from spdm_bench.base.units import KIB, MIB
from spdm_bench.machine import HOST_ADDRESS, Machine
from spdm_bench.machine.servers import forwarded_port, guest_program
from spdm_bench.results import CaseInfo, Metric
from spdm_bench.results.counters import Traffic
from spdm_bench.results.layouts import SHARE, Graph, by_size
from spdm_bench.suites.case import Case, Demand, Measurement, ToolError, Trial
from spdm_bench.suites.guest_state import temporarily
from spdm_bench.suites.net import content, web, wget
from spdm_bench.suites.net.web import File

SIZES = {f"{count}k": count * KIB for count in (5, 10, 50, 100, 500)} | {
    f"{count}m": count * MIB for count in (1, 5, 10, 50, 100)
}
LONG_FROM_BYTES = 50 * MIB
# A small file is fetched until one of these is reached.
MOST_COPIES = 32
ENOUGH_BYTES = 3 * MIB
# Untimed. Under TCG, the first transfers pay for the translation of the code that they run.
WARM_UP = File("warm-up", 64 * KIB, copies=2)
# A download times out below this rate, in bytes a second, once case_timeout has passed as well.
SLOWEST_RATE = 500_000

GUEST_FOLDER = PurePath("/tmp/downloads")
GUEST_PORT = 80
# The sizes of the paper's claim at which starting wget is much of the time.
WGET_SIZES = ("5k", "1m")
WGET_TIME = Metric(name="wget_time", unit="ms", better="lower", title="time with wget's start")
METRICS = (
    Metric(name="throughput", unit="MB/s", better="higher"),
    Metric(name="time", unit="ms", better="lower"),
)


@dataclass(frozen=True)
class Route:
    """How the client reaches a running nginx."""

    address: str
    port: int
    folder: PurePath
    """For the client's copies. Those of wget go into wget/ there."""


def _total_bytes(files: Sequence[File]) -> int:
    return sum(file.size * file.copies for file in files)


@contextmanager
def _host_folder() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="spdm-bench-") as folder:
            yield Path(folder)
    except OSError as error:
        raise ToolError(f"cannot keep a download's files on the host: {error}") from None


@contextmanager
def _to_guest(trial: Trial, files: Sequence[File], folder: Path) -> Iterator[Route]:
    machine = trial.machine
    (folder / "served").mkdir()
    for file in files:
        content.write_content(folder / "served" / file.name, machine.settings.seed, file.size)
    with (
        temporarily(machine, f"mkdir -p {GUEST_FOLDER}/wget", f"rm -r {GUEST_FOLDER}"),
        web.host_nginx(trial, folder) as port,
    ):
        yield Route(HOST_ADDRESS, port, GUEST_FOLDER)


@contextmanager
def _from_guest(trial: Trial, files: Sequence[File], folder: Path) -> Iterator[Route]:
    machine = trial.machine
    (folder / "wget").mkdir()
    script = content.guest_content_script(machine.settings.seed, files)
    with web.guest_nginx(trial, GUEST_PORT), forwarded_port(machine, GUEST_PORT) as port:
        machine.check(f"mkdir -p {web.GUEST_PAGES} && cd {web.GUEST_PAGES} && {script}")
        yield Route(LOOPBACK, port, folder)


def _digests(machine: Machine, folder: PurePath, *, on_host: bool) -> dict[str, str]:
    if on_host:
        return {path.name: content.file_digest(path) for path in Path(folder).glob("*.*")}
    return content.parse_digests(
        machine.check(f"cd {folder} && {content.GUEST_DIGEST_COMMAND} *.*")
    )


@contextmanager
def _served(file: File, trial: Trial, *, guest_sends: bool) -> Iterator[Route]:
    """Make the content and serve it. Afterwards, check every copy."""
    machine, files = trial.machine, (WARM_UP, file)
    serve = _from_guest if guest_sends else _to_guest
    with _host_folder() as folder, serve(trial, files, folder) as route:
        yield route
        fetched: dict[PurePath, Sequence[File]] = {route.folder: files}
        if file.name in WGET_SIZES:
            fetched[route.folder / "wget"] = (file,)
        for into, own in fetched.items():
            digests = _digests(machine, into, on_host=guest_sends)
            content.check_content(machine.settings.seed, own, digests)


def _moved_bytes(file: File) -> int:
    """wget fetches one copy more, as its warm-up."""
    by_wget = file.size * (file.copies + 1) if file.name in WGET_SIZES else 0
    return _total_bytes((WARM_UP, file)) + by_wget


def _measure(file: File, trial: Trial, *, guest_sends: bool) -> Measurement:
    route: Route = trial.prepared
    tools = trial.machine.artifacts.guest_tools
    client, curl, busybox = trial, ["curl"], []
    if guest_sends:
        client, curl = trial.on_host(), guest_program(tools, "usr/bin/curl")
        busybox = [str(tools / "usr/bin/busybox")]
    files, moved = (WARM_UP, file), _moved_bytes(file)
    command = [*curl, *web.curl_arguments(route.address, route.port, files, route.folder)]
    result = client.run_tool(command, moved / SLOWEST_RATE, tool="curl")
    mean = fmean(web.parse_curl(files, result)[file])
    values: dict[str, float | None] = {"throughput": file.size / mean / 1e6, "time": mean * 1e3}
    if file.name in WGET_SIZES:
        command = wget.wget_command(busybox, route.address, route.port, file, route.folder / "wget")
        client = replace(client, name=f"{trial.name}.wget")
        result = client.run_tool(command, moved / SLOWEST_RATE, tool="wget")
        values[WGET_TIME.name] = fmean(wget.parse_wget(file, result)) * 1e3
    return Measurement(
        values,
        {"nic": Traffic(to_device=moved) if guest_sends else Traffic(from_device=moved)},
        repetitions=file.copies,
    )


def _case(label: str, size: int, *, guest_sends: bool) -> Case:
    file = File(label, size, copies=min(MOST_COPIES, max(1, ENOUGH_BYTES // size)))
    amount = f"{size // MIB} MiB" if size >= MIB else f"{size // KIB} KiB"
    info = CaseInfo(
        suite="net",
        name=f"download-{'send' if guest_sends else 'receive'}-{label}",
        description=f"{amount} over HTTP {'from' if guest_sends else 'to'} the guest",
        metrics=(*METRICS, WGET_TIME) if label in WGET_SIZES else METRICS,
    )
    mib = _moved_bytes(file) / MIB
    # Besides the transfers, the guest starts its programs, and makes or checks the content.
    demand = Demand(seconds=0.8 + mib / 80, moved_mib=mib, temporary_mib=mib)
    clients = ("curl", "wget") if label in WGET_SIZES else ("curl",)
    return Case(
        info,
        ("nic",),
        partial(_measure, file, guest_sends=guest_sends),
        setup=partial(_served, file, guest_sends=guest_sends),
        demand=lambda effort: demand,
        bounded=False,
        tools=("nginx", "openssl") if guest_sends else (*clients, content.GUEST_DIGEST_COMMAND),
        is_long=size >= LONG_FROM_BYTES,
    )


CASES = tuple(
    _case(label, size, guest_sends=guest_sends)
    for guest_sends in (False, True)
    for label, size in SIZES.items()
)
WAYS = {
    title: {f"download-{way}-{label}": size for label, size in SIZES.items()}
    for way, title in (("receive", "receive: host to guest"), ("send", "send: guest to host"))
}
GRAPH = Graph(
    name="downloads",
    title="Download rate by file size",
    panels=by_size(WAYS, "file size", "data rate, MB/s", SHARE),
)

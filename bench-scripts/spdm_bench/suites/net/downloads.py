"""Downloads of ten sizes from nginx, in both directions: the paper's section 7.2.3."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePath
from statistics import fmean
from tempfile import TemporaryDirectory

from spdm_bench.machine import GUEST_ADDRESS, HOST_ADDRESS, Machine
from spdm_bench.path_check import Traffic
from spdm_bench.processes import LOOPBACK
from spdm_bench.results import CaseInfo, Metric
from spdm_bench.servers import forwarded_port, guest_program, host_server
from spdm_bench.suites.net import content, web
from spdm_bench.suites.net.guest_state import temporarily
from spdm_bench.suites.net.web import File
from spdm_bench.workload import Case, Demand, Measurement, ToolError, Trial

KIB, MIB = 1 << 10, 1 << 20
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
METRICS = (
    Metric(name="throughput", unit="MB/s", better="higher"),
    Metric(name="time", unit="ms", better="lower"),
)

Fetched = tuple[dict[File, list[float]], dict[str, str]]
"""The seconds that each transfer took, and the digest of each copy."""


def _total_bytes(files: Sequence[File]) -> int:
    return sum(file.size * file.copies for file in files)


@contextmanager
def _host_folder() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="spdm-bench-") as folder:
            yield Path(folder)
    except OSError as error:
        raise ToolError(f"cannot keep a download's files on the host: {error}") from None


def _guest_folder(machine: Machine) -> AbstractContextManager[None]:
    return temporarily(machine, f"mkdir -p {GUEST_FOLDER}/served", f"rm -r {GUEST_FOLDER}")


def host_nginx_command(tools: Path, folder: Path, port: int) -> list[str]:
    (folder / "nginx.conf").write_text(web.nginx_configuration(LOOPBACK, port))
    nginx = guest_program(tools, "usr/sbin/nginx")
    return [*nginx, *web.nginx_arguments(folder), "-g", "daemon off;"]


def _guest_nginx(machine: Machine) -> AbstractContextManager[None]:
    """It listens before it goes into the background."""
    configuration = shlex.quote(web.nginx_configuration(GUEST_ADDRESS, GUEST_PORT))
    nginx = shlex.join(["nginx", *web.nginx_arguments(GUEST_FOLDER)])
    pid_file = GUEST_FOLDER / "nginx.pid"
    return temporarily(
        machine,
        f"echo {configuration} >{GUEST_FOLDER}/nginx.conf && {nginx}",
        f"read -r pid <{pid_file} && kill $pid && while [ -d /proc/$pid ]; do sleep 0.01; done",
    )


def _to_guest(trial: Trial, files: Sequence[File], folder: Path, allowed: float) -> Fetched:
    machine = trial.machine
    (folder / "served").mkdir()
    for file in files:
        content.write_content(folder / "served" / file.name, machine.settings.seed, file.size)
    nginx = partial(host_nginx_command, machine.artifacts.guest_tools, folder)
    with host_server(nginx, trial.log_path("server"), "nginx") as port:
        arguments = web.curl_arguments(HOST_ADDRESS, port, files, GUEST_FOLDER)
        seconds = web.parse_curl(files, trial.run_tool(["curl", *arguments], allowed))
    listing = machine.check(f"cd {GUEST_FOLDER} && {content.GUEST_DIGEST_COMMAND} *.*")
    return seconds, content.parse_digests(listing)


def _from_guest(trial: Trial, files: Sequence[File], folder: Path, allowed: float) -> Fetched:
    machine = trial.machine
    script = content.guest_content_script(machine.settings.seed, files)
    machine.check(f"cd {GUEST_FOLDER}/served && {script}")
    curl = guest_program(machine.artifacts.guest_tools, "usr/bin/curl")
    with _guest_nginx(machine), forwarded_port(machine, GUEST_PORT) as port:
        command = [*curl, *web.curl_arguments(LOOPBACK, port, files, folder)]
        seconds = web.parse_curl(files, trial.on_host().run_tool(command, allowed))
    return seconds, {path.name: content.file_digest(path) for path in folder.iterdir()}


def _measure(file: File, trial: Trial, *, guest_sends: bool) -> Measurement:
    files = (WARM_UP, file)
    moved = _total_bytes(files)
    fetch = _from_guest if guest_sends else _to_guest
    with _host_folder() as folder, _guest_folder(trial.machine):
        seconds, digests = fetch(trial, files, folder, moved / SLOWEST_RATE)
    content.check_content(trial.machine.settings.seed, files, digests)
    mean = fmean(seconds[file])
    return Measurement(
        {"throughput": file.size / mean / 1e6, "time": mean * 1e3},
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
        metrics=METRICS,
    )
    mib = _total_bytes((WARM_UP, file)) / MIB
    # Besides the transfers, the guest starts its programs, and makes or checks the content.
    demand = Demand(seconds=0.8 + mib / 80, moved_mib=mib, temporary_mib=mib)
    return Case(
        info,
        ("nic",),
        partial(_measure, file, guest_sends=guest_sends),
        demand=lambda effort: demand,
        bounded=False,
        tools=("nginx", "openssl") if guest_sends else ("curl", content.GUEST_DIGEST_COMMAND),
        is_long=size >= LONG_FROM_BYTES,
    )


CASES = tuple(
    _case(label, size, guest_sends=guest_sends)
    for guest_sends in (False, True)
    for label, size in SIZES.items()
)

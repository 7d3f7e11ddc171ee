"""netperf's omni tests: the five of the paper's appendix E.2, and one with few interrupts."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from spdm_bench.base.processes import LOOPBACK, last_line
from spdm_bench.build import Artifacts
from spdm_bench.machine import HOST_ADDRESS, CommandResult, Machine
from spdm_bench.machine.interrupts import count_interrupts
from spdm_bench.machine.network import SECOND_LOOPBACK, Protocol
from spdm_bench.machine.servers import guest_program, host_server
from spdm_bench.results import CaseInfo, Metric
from spdm_bench.results.counters import Traffic
from spdm_bench.suites.case import Case, Demand, Effort, Measurement, ToolError, Trial
from spdm_bench.suites.guest_state import temporarily
from spdm_bench.suites.net.interrupts import interrupt_cap
from spdm_bench.suites.net.metrics import (
    CPU_METRICS,
    INTERRUPTS,
    LATENCY,
    SENT_RATE,
    THROUGHPUT,
    TRANSACTIONS,
)
from spdm_bench.suites.pieces import in_pieces

# The paper runs netperf for its default 10 s, and iperf3 for 60.
SHARE_OF_CASE_TIME = 1 / 6
LEAST_SECONDS = 2
# Far below the rate of transactions of the slowest mode, and out of step with the guest's tick.
CAPPED_INTERRUPTS_PER_SECOND = 200
# netserver binds its data socket to the address that netperf connects to, or else to all.
# So both need one name for the host's loopback.
DATA_ADDRESS = SECOND_LOOPBACK

# netperf's name for each column, and the heading that it prints.
COLUMNS = {
    "ELAPSED_TIME": "Elapsed Time (sec)",
    "LOCAL_SEND_THROUGHPUT": "Local Send Throughput",
    "LOCAL_RECV_THROUGHPUT": "Local Recv Throughput",
    "REMOTE_RECV_THROUGHPUT": "Remote Recv Throughput",
    "TRANSACTION_RATE": "Transaction Rate Tran/s",
    "MEAN_LATENCY": "Mean Latency Microseconds",
    "LOCAL_CPU_UTIL": "Local CPU Util %",
    "REMOTE_CPU_UTIL": "Remote CPU Util %",
    "LOCAL_BYTES_RECVD": "Local Bytes Received",
    "REMOTE_BYTES_RECVD": "Remote Bytes Received",
}
HEADINGS = ",".join(COLUMNS.values())


@dataclass(frozen=True)
class Omni:
    protocol: Literal["TCP", "UDP"]
    direction: Literal["send", "recv", "rr"]
    capped: bool = False

    @property
    def metrics(self) -> tuple[Metric, ...]:
        if self.direction == "rr":
            return (TRANSACTIONS, LATENCY, *CPU_METRICS, INTERRUPTS)
        sent = (SENT_RATE,) if self.protocol == "UDP" else ()
        return (THROUGHPUT, *sent, LATENCY, *CPU_METRICS)


def netperf_seconds(case_seconds: float) -> int:
    """netperf counts in whole seconds, and takes 0 as "for ever"."""
    return max(1, round(max(case_seconds * SHARE_OF_CASE_TIME, min(case_seconds, LEAST_SECONDS))))


def _positive(text: str) -> float | None:
    """netperf prints -1 or 0 for what it did not measure."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 < number < math.inf else None


def _columns(result: CommandResult) -> dict[str, float | None]:
    lines = [line.strip() for line in result.stdout.splitlines()]
    if result.status != 0 or HEADINGS not in lines[:-1]:
        # It prints most errors on standard output, and some on several lines.
        said = [line for line in result.output.splitlines() if line and " TEST from " not in line]
        raise ToolError(f"netperf failed (status {result.status}): {last_line(' '.join(said))}")
    row = lines[lines.index(HEADINGS) + 1]
    if row.count(",") != HEADINGS.count(","):
        raise ToolError(f"netperf's report is damaged: {row!r}")
    return dict(zip(COLUMNS, map(_positive, row.split(",")), strict=True))


def parse_netperf(test: Omni, result: CommandResult, interrupts: int | None = None) -> Measurement:
    """`interrupts` is how many the NIC raised while netperf ran."""
    columns = _columns(result)
    receiver = "LOCAL" if test.direction == "recv" else "REMOTE"
    elapsed = columns["ELAPSED_TIME"]
    values = {
        "throughput": columns[f"{receiver}_RECV_THROUGHPUT"],
        "sent_rate": columns["LOCAL_SEND_THROUGHPUT"],
        "transactions": columns["TRANSACTION_RATE"],
        "latency": columns["MEAN_LATENCY"],
        "guest_cpu": columns["LOCAL_CPU_UTIL"],
        "host_cpu": columns["REMOTE_CPU_UTIL"],
        "interrupts": interrupts / elapsed if interrupts and elapsed else None,
    }
    if not values[test.metrics[0].name] or not columns[f"{receiver}_BYTES_RECVD"]:
        raise ToolError("netperf reported no received data")
    measured = {metric.name: values[metric.name] for metric in test.metrics}
    reasons = {name: "netperf did not measure it" for name in measured if measured[name] is None}
    if "interrupts" in reasons:
        reasons["interrupts"] = "the guest counted none for the NIC"
    traffic = Traffic(
        to_device=int(columns["REMOTE_BYTES_RECVD"] or 0),
        from_device=int(columns["LOCAL_BYTES_RECVD"] or 0),
    )
    return Measurement(measured, {"nic": traffic}, reasons)


def netserver_command(artifacts: Artifacts, port: int) -> list[str]:
    """In the foreground, without forking and without a debug file."""
    netserver = guest_program(artifacts.guest_tools, "usr/bin/netserver", artifacts.resolver)
    return [*netserver, "-D", "-f", "-N", "-4", "-L", LOOPBACK, "-p", str(port)]


def netperf_command(test: Omni, port: int, seconds: int) -> list[str]:
    return [
        *("netperf", "-H", HOST_ADDRESS, "-p", str(port), "-l", str(seconds)),
        *("-c", "-C", "-j", "-t", "omni"),
        *(() if test.direction == "rr" else ("-f", "m")),
        *("--", "-d", test.direction, "-T", test.protocol, "-o", ",".join(COLUMNS)),
        # -R 1 lets UDP take a route through a gateway.
        *("-H", DATA_ADDRESS, "-R", "1"),
        # Without a port, a TCP data socket listens on every address after all, and the harness
        # would not know which to open. netserver's own is sure to be free at the other address.
        *("-P", f",{port}"),
    ]


def _route_to_data_address(machine: Machine) -> AbstractContextManager[None]:
    switch = "/proc/sys/net/ipv4/conf/eth0/route_localnet"
    route = f"{DATA_ADDRESS}/32 via {HOST_ADDRESS} dev eth0"
    return temporarily(
        machine,
        f"echo 1 >{switch} && ip route add {route}",
        f"ip route del {route} && echo 0 >{switch}",
    )


@contextmanager
def _prepared(test: Omni, trial: Trial) -> Iterator[None]:
    machine = trial.machine
    with (
        _route_to_data_address(machine),
        interrupt_cap(machine, CAPPED_INTERRUPTS_PER_SECOND) if test.capped else nullcontext(),
    ):
        yield


def _measure(test: Omni, trial: Trial) -> Measurement:
    return in_pieces(partial(_run, test), replace(trial, seconds=netperf_seconds(trial.seconds)))


def _run(test: Omni, trial: Trial) -> Measurement:
    machine, seconds = trial.machine, round(trial.seconds)
    netserver = partial(netserver_command, machine.artifacts)
    protocol: Protocol = "udp" if test.protocol == "UDP" else "tcp"
    data, log = (protocol, DATA_ADDRESS), trial.log_path("server")
    with host_server(machine.reach, netserver, log, "netperf", data=data) as port:
        before = count_interrupts(machine, "eth0") if test.direction == "rr" else None
        result = trial.run_tool(netperf_command(test, port, seconds), seconds)
        after = None if before is None else count_interrupts(machine, "eth0")
    return parse_netperf(test, result, None if before is None or after is None else after - before)


def _demand(effort: Effort) -> Demand:
    return Demand(netperf_seconds(effort.seconds) + 0.5)


def _case(name: str, description: str, test: Omni) -> Case:
    info = CaseInfo(suite="net", name=name, description=description, metrics=test.metrics)
    tools = ("netperf", "devmem", "ping") if test.capped else ("netperf",)
    return Case(
        info,
        ("nic",),
        partial(_measure, test),
        setup=partial(_prepared, test),
        demand=_demand,
        bounded=False,
        tools=tools,
    )


CASES = (
    _case("netperf-tcp-send", "TCP from the guest", Omni("TCP", "send")),
    _case("netperf-tcp-receive", "TCP to the guest", Omni("TCP", "recv")),
    _case("netperf-udp-send", "unlimited UDP from the guest", Omni("UDP", "send")),
    _case("netperf-tcp-rr", "1-byte requests and responses over TCP", Omni("TCP", "rr")),
    _case("netperf-udp-rr", "1-byte requests and responses over UDP", Omni("UDP", "rr")),
    _case(
        "netperf-tcp-rr-capped",
        f"requests and responses over TCP, at {CAPPED_INTERRUPTS_PER_SECOND} interrupts a second",
        Omni("TCP", "rr", capped=True),
    ),
)

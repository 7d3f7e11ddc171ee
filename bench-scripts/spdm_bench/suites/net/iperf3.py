"""iperf3 between the guest and the host: the four cases of the paper's appendix E.1."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from statistics import fmean, median
from typing import Any

from spdm_bench.base.processes import LOOPBACK, last_line
from spdm_bench.machine import HOST_ADDRESS, CommandResult, Guest
from spdm_bench.machine.host.affinity import guest_apart
from spdm_bench.machine.network import Protocol
from spdm_bench.machine.servers import host_server
from spdm_bench.results import CaseInfo, Metric
from spdm_bench.results.counters import Traffic
from spdm_bench.suites.case import (
    Case,
    Demand,
    Measurement,
    ToolError,
    TransientError,
    Trial,
    json_report,
    number_at,
)
from spdm_bench.suites.guest_state import temporarily
from spdm_bench.suites.net.metrics import (
    CPU_METRICS,
    JITTER,
    LOSS,
    ROUND_TRIP,
    SENT_RATE,
    THROUGHPUT,
)

DATAGRAM_BYTES = 1460
UDP_DATA: tuple[Protocol, str] = ("udp", LOOPBACK)
# What iperf3 says when the one datagram that opens a UDP stream, or its answer, never arrives.
LOST_SET_UP = "unable to read from stream socket"

# How often the host reports its estimate of the jitter, in turns.
JITTER_SECONDS = 0.2
RTT_IN_TURNS = "the host times it, and would count the others' turns. Set schedule=whole"
SUMS = ("sum_sent", "sum_received")

TCP_METRICS = (THROUGHPUT, ROUND_TRIP, *CPU_METRICS)
UDP_METRICS = (THROUGHPUT, SENT_RATE, JITTER, LOSS, *CPU_METRICS)


@dataclass(frozen=True)
class Flow:
    udp: bool
    guest_sends: bool

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return UDP_METRICS if self.udp else TCP_METRICS

    @property
    def floods_guest(self) -> bool:
        return self.udp and not self.guest_sends

    @property
    def needs_server_report(self) -> bool:
        """Only a TCP sender knows the round trip. The host's ends in QEMU, short of the NIC."""
        return not self.udp and not self.guest_sends


def parse_iperf3(flow: Flow, result: CommandResult, *, in_turns: bool = False) -> Measurement:
    """Throughput is what the receiver got, which for UDP can be far less than was sent."""
    report = json_report("iperf3", result)
    if "error" in report or result.status != 0:
        cause = str(report.get("error") or last_line(result.stderr))
        failure = TransientError if flow.udp and LOST_SET_UP in cause else ToolError
        raise failure(f"iperf3 failed: {cause}")
    received = number_at(report, "end", "sum_received", "bytes")
    throughput = number_at(report, "end", "sum_received", "bits_per_second", per=1e6)
    if not received or not throughput:
        raise ToolError("iperf3 reported no received data")
    stretch = _host_stretch(flow, report) if in_turns else 1
    senders_report = report.get("server_output_json") if flow.needs_server_report else report
    lost = number_at(report, "end", "sum_received", "lost_packets")
    host_cpu = number_at(report, "end", "cpu_utilization_percent", "remote_total")
    final_jitter = number_at(report, "end", "sum_received", "jitter_ms")
    values = {
        "throughput": throughput * stretch if flow.guest_sends else throughput,
        "rtt": _round_trip(senders_report),
        "sent_rate": number_at(report, "end", "sum_sent", "bits_per_second", per=1e6) or None,
        "jitter": _usual_jitter(report) if in_turns else final_jitter,
        # Its own lost_percent counts the datagrams that are still queued at the end as received.
        "loss": None if lost is None else 100 * lost / (lost + received / DATAGRAM_BYTES),
        # iperf3 prints 0 when it has no reading.
        "guest_cpu": number_at(report, "end", "cpu_utilization_percent", "host_total") or None,
        "host_cpu": host_cpu * stretch if host_cpu else None,
    }
    reasons = {"rtt": RTT_IN_TURNS} if in_turns and flow.needs_server_report else {}
    values |= dict.fromkeys(reasons)
    moved = int(received)
    traffic = Traffic(to_device=moved) if flow.guest_sends else Traffic(from_device=moved)
    return Measurement({m.name: values[m.name] for m in flow.metrics}, {"nic": traffic}, reasons)


def _round_trip(report: Any) -> float | None:
    """The mean over the streams. iperf3 prints 0 when it has no reading."""
    readings = (number_at(report, "end", "streams", n, "sender", "mean_rtt") for n in count())
    known = [each for each in takewhile(lambda each: each is not None, readings) if each]
    return fmean(known) if known else None


def _usual_jitter(report: Any) -> float | None:
    """The median of the host's running estimate, which jumps briefly as each turn begins."""
    intervals = report.get("server_output_json", {}).get("intervals", ())
    estimates = [jitter for each in intervals if (jitter := number_at(each, "sum", "jitter_ms"))]
    return median(estimates) if estimates else None


def _host_stretch(flow: Flow, report: object) -> float:
    """The host's time over the guest's, as the host's clock also ran in the others' turns."""
    sent, received = (number_at(report, "end", end, "seconds") for end in SUMS)
    if not sent or not received:
        raise ToolError("iperf3 did not report how long each end ran")
    return received / sent if flow.guest_sends else sent / received


def server_command(port: int, *, json: bool = False, interval: float = 0) -> list[str]:
    command = ["iperf3", "--server", "--one-off", f"--interval={interval}"]
    command += [f"--bind={LOOPBACK}", f"-p{port}"]
    return [*command, "--json"] if json else command


def threaded_polling(machine: Guest) -> AbstractContextManager[None]:
    """Let the scheduler share the CPU between the NIC's polling and the receiving program.

    Under a flood, Linux otherwise polls in softirqs all the time and iperf3 hardly ever runs.
    """
    switch = "/sys/class/net/eth0/threaded"
    return temporarily(machine, f"echo 1 >{switch}", f"echo 0 >{switch}")


def _measure(flow: Flow, trial: Trial) -> Measurement:
    # iperf3 counts in whole seconds, and takes 0 as "for ever".
    seconds = max(1, round(trial.seconds))
    interval = JITTER_SECONDS if flow.udp and trial.in_turns else 0
    asks_server = flow.needs_server_report or interval > 0
    server = partial(server_command, json=asks_server, interval=interval)
    data = UDP_DATA if flow.udp else None
    with (
        threaded_polling(trial.machine) if flow.floods_guest else nullcontext(),
        guest_apart(trial.machine),
        host_server(trial.machine.reach, server, trial.log_path("server"), data=data) as port,
    ):
        command = ["iperf3", f"--client={HOST_ADDRESS}", f"--port={port}", f"--time={seconds}"]
        command += ["--interval=0", "--json"]
        if flow.udp:
            command += ["--udp", "--bitrate=0", f"--length={DATAGRAM_BYTES}"]
        else:
            command.append(f"--parallel={trial.settings.tcp_streams}")
        if not flow.guest_sends:
            command.append("--reverse")
        if asks_server:
            command.append("--get-server-output")
        return parse_iperf3(flow, trial.run_tool(command), in_turns=trial.in_turns)


def _case(name: str, description: str, flow: Flow) -> Case:
    info = CaseInfo(suite="net", name=name, description=description, metrics=flow.metrics)
    return Case(
        info,
        ("nic",),
        partial(_measure, flow),
        demand=lambda effort: Demand(max(1, effort.seconds) + 0.2),
        tools=("iperf3",),
        # A flood would go on while the guest is stopped, and take a CPU from the others' turns.
        bears_turns=not flow.floods_guest,
        is_divisible=True,
        reads=() if flow.udp else ("tcp_streams",),
    )


CASES = (
    _case("iperf3-tcp-send", "TCP from the guest", Flow(udp=False, guest_sends=True)),
    _case("iperf3-tcp-receive", "TCP to the guest", Flow(udp=False, guest_sends=False)),
    _case("iperf3-udp-send", "unlimited UDP from the guest", Flow(udp=True, guest_sends=True)),
    _case("iperf3-udp-receive", "unlimited UDP to the guest", Flow(udp=True, guest_sends=False)),
)

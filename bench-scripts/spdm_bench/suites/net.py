"""iperf3 between the guest and the host: the four cases of the paper's appendix E.1."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from spdm_bench.machine import HOST_ADDRESS, CommandResult, Machine
from spdm_bench.path_check import Traffic
from spdm_bench.processes import LOOPBACK, last_line
from spdm_bench.results import CaseInfo, Metric
from spdm_bench.servers import host_server
from spdm_bench.workload import (
    Case,
    Measurement,
    Suite,
    ToolError,
    Trial,
    json_report,
    number_at,
)

DATAGRAM_BYTES = 1460

THROUGHPUT = Metric(name="throughput", unit="Mbit/s", better="higher", plotted=True)
ROUND_TRIP = Metric(name="rtt", unit="us", better="lower")
UDP_METRICS = (
    THROUGHPUT,
    Metric(name="sent_rate", unit="Mbit/s", better="higher"),
    Metric(name="jitter", unit="ms", better="lower"),
)


@dataclass(frozen=True)
class Flow:
    udp: bool
    guest_sends: bool

    @property
    def metrics(self) -> tuple[Metric, ...]:
        if self.udp:
            return UDP_METRICS
        # The host's TCP connection ends in QEMU, so only the guest's round trip crosses the NIC.
        return (THROUGHPUT, ROUND_TRIP) if self.guest_sends else (THROUGHPUT,)


def parse_iperf3(flow: Flow, result: CommandResult) -> Measurement:
    """Throughput is what the receiver got, which for UDP can be far less than was sent."""
    report = json_report("iperf3", result)
    if "error" in report or result.status != 0:
        raise ToolError(f"iperf3 failed: {report.get('error') or last_line(result.stderr)}")
    received = number_at(report, "end", "sum_received", "bytes")
    throughput = number_at(report, "end", "sum_received", "bits_per_second", per=1e6)
    if not received or not throughput:
        raise ToolError("iperf3 reported no received data")
    values = {
        "throughput": throughput,
        # iperf3 prints 0 when it has no reading of the round trip.
        "rtt": number_at(report, "end", "streams", 0, "sender", "mean_rtt") or None,
        "sent_rate": number_at(report, "end", "sum_sent", "bits_per_second", per=1e6) or None,
        "jitter": number_at(report, "end", "sum_received", "jitter_ms"),
    }
    moved = int(received)
    traffic = Traffic(to_device=moved) if flow.guest_sends else Traffic(from_device=moved)
    return Measurement({m.name: values[m.name] for m in flow.metrics}, {"nic": traffic})


def server_command(port: int) -> list[str]:
    return ["iperf3", "--server", "--one-off", "--interval=0", f"--bind={LOOPBACK}", f"-p{port}"]


@contextmanager
def _threaded_polling(machine: Machine) -> Iterator[None]:
    """Let the scheduler share the CPU between the NIC's polling and the receiving program.

    Under a flood, Linux otherwise polls in softirqs all the time and iperf3 hardly ever runs.
    """
    machine.check("echo 1 >/sys/class/net/eth0/threaded")
    try:
        yield
    finally:
        machine.check("echo 0 >/sys/class/net/eth0/threaded")


def _measure(flow: Flow, trial: Trial) -> Measurement:
    # iperf3 counts in whole seconds, and takes 0 as "for ever".
    seconds = max(1, round(trial.seconds))
    flooded = flow.udp and not flow.guest_sends
    with (
        _threaded_polling(trial.machine) if flooded else nullcontext(),
        host_server(server_command, trial.log_path("server")) as port,
    ):
        command = ["iperf3", f"--client={HOST_ADDRESS}", f"--port={port}", f"--time={seconds}"]
        command += ["--interval=0", "--json"]
        if flow.udp:
            command += ["--udp", "--bitrate=0", f"--length={DATAGRAM_BYTES}"]
        if not flow.guest_sends:
            command.append("--reverse")
        return parse_iperf3(flow, trial.run_tool(command))


def _case(name: str, description: str, flow: Flow) -> Case:
    info = CaseInfo(suite="net", name=name, description=description, metrics=flow.metrics)
    return Case(info, ("nic",), partial(_measure, flow))


SUITE = Suite(
    "net",
    "iperf3 over the e1000 NIC",
    (
        _case("iperf3-tcp-send", "TCP from the guest", Flow(udp=False, guest_sends=True)),
        _case("iperf3-tcp-receive", "TCP to the guest", Flow(udp=False, guest_sends=False)),
        _case("iperf3-udp-send", "unlimited UDP from the guest", Flow(udp=True, guest_sends=True)),
        _case(
            "iperf3-udp-receive", "unlimited UDP to the guest", Flow(udp=True, guest_sends=False)
        ),
    ),
)

"""TCP and UDP between the guest and a server on the host: the study's sections 5 and 6."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from spdm_bench.base.units import KIB, MIB
from spdm_bench.machine import HOST_ADDRESS
from spdm_bench.machine.servers import host_server
from spdm_bench.results import Metric
from spdm_bench.suites.case import Case, Demand, Measurement, ToolError, Trial
from spdm_bench.suites.load import meter
from spdm_bench.suites.net import iperf3
from spdm_bench.suites.net.metrics import LOSS, ROUND_TRIP, THROUGHPUT
from spdm_bench.suites.trustzone import building
from spdm_bench.suites.trustzone.client import (
    CROSSINGS,
    IPERF3,
    NORMAL,
    arm_case,
    crossings_a_call,
    guest_of,
    run_client,
)

BUFFER = 128 * KIB
RATES = tuple(1 << step for step in range(10))
"""In Mbit/s."""
# At 1 Mbit/s the study's buffer would make one call a second, and a sample may be no longer.
BUFFER_FOR_A_MEGABIT = 8 * KIB
WARM_UP_SECONDS = 0.05
NOT_COUNTED = "iperf3 does not report it"


def _detail(name: str, unit: str, title: str) -> Metric:
    return Metric(name=name, unit=unit, better="lower", title=title, informative=True)


RATE = THROUGHPUT.model_copy(update={"plotted": False})
CALL_TIME = _detail("call_time", "us", "time in a call")
CALLS, MOVED = _detail("calls", "1/s", "calls"), _detail("moved", "MB", "moved")
SERVER_ROUND_TRIP = _detail(ROUND_TRIP.name, ROUND_TRIP.unit, "the server's round trip")
SEGMENT = _detail("segment", "B", "the server's segment size")


@dataclass(frozen=True)
class Flow:
    udp: bool
    sends: bool
    """Whether the guest does."""
    buffer: int = BUFFER
    socket_buffer: int = BUFFER
    megabits: int = 0
    """Offered each second. 0 for no limit."""
    is_for_an_amount: bool = False

    @property
    def words(self) -> tuple[str, str]:
        return "udp" if self.udp else "tcp", "send" if self.sends else "receive"

    @property
    def name(self) -> str:
        return "-".join(("tz", *self.words))

    @property
    def title(self) -> str:
        return f"{self.words[0].upper()} {'from' if self.sends else 'to'} the guest"

    @property
    def floods_guest(self) -> bool:
        return self.udp and not self.sends

    @property
    def metrics(self) -> tuple[Metric, ...]:
        of_udp = (LOSS,) if self.sends else ()
        own = of_udp if self.udp else (SERVER_ROUND_TRIP, SEGMENT)
        return RATE, CALL_TIME, CALLS, MOVED, CROSSINGS, *own


TCP_SEND, TCP_RECEIVE = Flow(udp=False, sends=True), Flow(udp=False, sends=False)
UDP_SEND, UDP_RECEIVE = (
    Flow(udp=True, sends=sends, buffer=iperf3.DATAGRAM_BYTES) for sends in (True, False)
)


def parse_flow(flow: Flow, side: str, report: Any) -> Measurement:
    """Throughput is what the receiver got, in the time that the client measured."""
    client, server = report["client"], report["server"]
    receiver, seconds = server if flow.sends else client, report["ns"] / 1e9
    if receiver["wrong_calls"]:
        raise ToolError(f"{receiver['wrong_calls']} receive(s) got data that had not been sent")
    if not receiver["bytes"] or (
        flow.sends and not flow.udp and server["bytes"] != client["bytes"]
    ):
        sender = client if flow.sends else server
        raise ToolError(f"{receiver['bytes']} of {sender['bytes']} bytes arrived")
    values = {
        RATE.name: receiver["bytes"] * 8 / seconds / 1e6,
        CALL_TIME.name: client["us_in_calls"] / client["calls"],
        CALLS.name: client["calls"] / seconds,
        MOVED.name: receiver["bytes"] / 1e6,
        CROSSINGS.name: crossings_a_call(side, report["crossings"], client["calls"]),
        LOSS.name: 100 * (1 - receiver["bytes"] / client["bytes"]),
        SERVER_ROUND_TRIP.name: report["round_trip_us"],
        SEGMENT.name: report["segment_bytes"],
    }
    return Measurement({metric.name: values[metric.name] for metric in flow.metrics})


def _amount(data_mib: int) -> int:
    return data_mib * MIB // 4


def _with_our_client(flow: Flow, trial: Trial, port: int) -> Measurement:
    limits = (_amount(trial.data_mib), 0) if flow.is_for_an_amount else (0, trial.seconds * 1e6)
    numbers = (port, flow.buffer, flow.socket_buffer, flow.megabits * 10**6, *map(round, limits))
    seconds = trial.data_mib if flow.is_for_an_amount else trial.seconds
    report = run_client(trial, ("flow", *flow.words, HOST_ADDRESS, *numbers), seconds)
    return parse_flow(flow, trial.side, report)


def _with_iperf3(flow: Flow, trial: Trial, port: int) -> Measurement:
    command = ["iperf3", f"--client={HOST_ADDRESS}", f"--port={port}", "--json", "--interval=0"]
    command += [f"--time={_whole(trial.seconds)}", f"--length={flow.buffer}"]
    command += [f"--bitrate={flow.megabits}M", "--udp" if flow.udp else f"-w{flow.socket_buffer}"]
    result = trial.run_tool(command if flow.sends else [*command, "--reverse"])
    parsed = iperf3.parse_iperf3(iperf3.Flow(flow.udp, flow.sends), result, in_turns=trial.in_turns)
    reported = {RATE.name: parsed.values[RATE.name], LOSS.name: parsed.values.get(LOSS.name)}
    values = {metric.name: reported.get(metric.name) for metric in flow.metrics}
    return Measurement(values, reasons=dict.fromkeys(values, NOT_COUNTED))


def _whole(seconds: float) -> int:
    """As iperf3 counts them."""
    return max(1, round(seconds))


def _measure(flow: Flow, trial: Trial, *, is_metered: bool = False) -> Measurement:
    guest, is_ours = guest_of(trial), trial.side != IPERF3

    def server(port: int) -> list[str]:
        ours = [str(guest.host.built(building.PROGRAMS)), str(port)]
        return ours if is_ours else iperf3.server_command(port)

    data = iperf3.UDP_DATA if flow.udp else None
    with (
        iperf3.threaded_polling(guest) if flow.floods_guest else nullcontext(),
        host_server(guest.reach, server, trial.log_path("server"), data=data) as port,
        meter.metered(guest.pid) if is_metered else nullcontext() as readings,
    ):
        measured = (_with_our_client if is_ours else _with_iperf3)(flow, trial, port)
    if readings is None:
        return measured
    return readings.added_to(measured, trial.seconds, (measured.values[RATE.name] or 0) / 8e3)


@contextmanager
def _warmed_up(flow: Flow, trial: Trial) -> Iterator[None]:
    """So that no sample pays for QEMU's translation of the kernel's and OP-TEE's code."""
    side = NORMAL if trial.side == IPERF3 else trial.side
    brief = trial.warm_up(seconds=WARM_UP_SECONDS, side=side)
    _measure(replace(flow, is_for_an_amount=False), brief)
    yield


def _single(name: str, description: str, flow: Flow, *, with_iperf3: bool = False) -> Case:
    case = arm_case(
        name, description, flow.metrics, partial(_measure, flow), with_iperf3=with_iperf3
    )
    return replace(
        case,
        setup=partial(_warmed_up, flow),
        demand=lambda effort: Demand(effort.seconds + 0.3),
        # The host's datagrams would go on coming while the guest is stopped.
        bears_turns=not flow.floods_guest,
    )


def _step(flow: Flow, trial: Trial) -> Measurement:
    return _measure(flow, replace(trial, seconds=_whole(trial.seconds / 4)), is_metered=True)


def step_name(flow: Flow, megabits: int) -> str:
    return f"{flow.name}-{megabits}m"


def _ramp(flow: Flow) -> Iterator[Case]:
    """It goes on past saturation, where the study found that throughput falls again."""
    for megabits in RATES:
        buffer = min(flow.buffer, BUFFER_FOR_A_MEGABIT * megabits)
        case = arm_case(
            step_name(flow, megabits),
            f"{flow.title}, offered at {megabits} Mbit/s in calls of {buffer:,} B",
            (*flow.metrics, *meter.METRICS),
            partial(_step, replace(flow, megabits=megabits, buffer=buffer)),
            with_iperf3=True,
        )
        yield replace(
            case, demand=lambda effort: Demand(_whole(effort.seconds / 4)), is_long=flow != TCP_SEND
        )


FLOWS = (TCP_SEND, TCP_RECEIVE, UDP_SEND, UDP_RECEIVE)
CASES = (
    *(
        _single(flow.name, f"unlimited {flow.title}", flow, with_iperf3=True)
        for flow in (TCP_SEND, TCP_RECEIVE, UDP_SEND)
    ),
    _single(
        UDP_RECEIVE.name,
        f"{UDP_RECEIVE.title}, offered at 128 Mbit/s",
        replace(UDP_RECEIVE, megabits=128),
        with_iperf3=True,
    ),
    *(
        _single(
            f"tz-tcp-buffer-{kib}k",
            f"unlimited {TCP_SEND.title}, in calls of {kib} KiB",
            replace(TCP_SEND, buffer=kib * KIB),
        )
        for kib in (1, 16)
    ),
    _single(
        "tz-tcp-socket-16k",
        f"unlimited {TCP_SEND.title}, with socket buffers of 16 KiB",
        replace(TCP_SEND, socket_buffer=16 * KIB),
    ),
    _single(
        "tz-tcp-amount",
        f"a set amount of {TCP_SEND.title}",
        replace(TCP_SEND, is_for_an_amount=True),
    ),
    *(case for flow in FLOWS for case in _ramp(flow)),
)

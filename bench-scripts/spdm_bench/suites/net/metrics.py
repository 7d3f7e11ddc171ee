"""What iperf3 and netperf measure."""

from spdm_bench.results import Metric

THROUGHPUT = Metric(name="throughput", unit="Mbit/s", better="higher", plotted=True)
SENT_RATE = Metric(name="sent_rate", unit="Mbit/s", better="higher")
ROUND_TRIP = Metric(name="rtt", unit="us", better="lower")
JITTER = Metric(name="jitter", unit="ms", better="lower")
LOSS = Metric(name="loss", unit="%", better="lower")
TRANSACTIONS = Metric(name="transactions", unit="1/s", better="higher", plotted=True)
LATENCY = Metric(name="latency", unit="us", better="lower")
INTERRUPTS = Metric(name="interrupts", unit="1/s", better="lower")
CPU_METRICS = (
    Metric(name="guest_cpu", unit="%", better="lower", title="guest CPU"),
    Metric(name="host_cpu", unit="%", better="lower", title="host CPU"),
)

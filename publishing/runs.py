"""The runs in results/, and the goals that they are held to."""

from dataclasses import dataclass
from pathlib import Path

from spdm_bench.config.modes import OFFLOAD, SECURE

PROJECT = Path(__file__).resolve().parents[1]
RESULTS = PROJECT / "results"


@dataclass(frozen=True)
class Goal:
    mode: str
    cases: tuple[str, ...]
    least: float
    """As a share of the baseline's throughput."""


@dataclass(frozen=True)
class PublishedRun:
    name: str
    title: str
    arguments: str
    """Of `spdm-bench run`."""
    cases: tuple[str, ...] = ("*",)
    """Patterns for those that the page lists. summary.csv has all."""
    figures: tuple[str, ...] = ()
    """Those that are published, and that the page shows."""
    goals: tuple[Goal, ...] = ()
    shows_ratios: bool = True
    is_on_top: bool = False
    """Whether its files lie in results/ itself, with all its figures."""

    @property
    def folder(self) -> Path:
        return RESULTS if self.is_on_top else RESULTS / self.name


SEQUENTIAL, TCP = ("fio-seq-read", "fio-seq-write"), ("iperf3-tcp-send", "iperf3-tcp-receive")
RANDOM = ("fio-rand-read",)
DEFAULT = PublishedRun(
    "modes",
    "The four modes",
    "",
    figures=("overview", "disk-time-split", "net-time-split"),
    goals=(
        Goal(SECURE, SEQUENTIAL, 0.15),
        Goal(SECURE, RANDOM, 0.7),
        Goal(SECURE, TCP, 0.75),
        Goal(OFFLOAD, SEQUENTIAL, 0.55),
        Goal(OFFLOAD, RANDOM, 0.88),
        Goal(OFFLOAD, TCP, 0.92),
    ),
)
HEADLINE_CASES = SEQUENTIAL + RANDOM + TCP
RUNS = (
    DEFAULT,
    PublishedRun(
        "paper",
        "The paper's experiments",
        "--profile paper --scale 0.01 --rounds 9 --repetitions 17",
        cases=(),
        figures=("headline", "handshake-public-key"),
        is_on_top=True,
    ),
    PublishedRun(
        "scaling", "Queue depth", "--config examples/scaling.toml", cases=(), figures=("overview",)
    ),
    PublishedRun(
        "tenfold",
        "Ten times the data",
        "--case fio-seq-read --case fio-seq-write --modes baseline,secure,offload --scale 10 "
        "--set disk_size_mib=2560",
    ),
    PublishedRun(
        "unpatched",
        "The patches with SPDM off",
        "--modes baseline,unpatched --rounds 16 "
        + " ".join(f"--case {case}" for case in HEADLINE_CASES),
    ),
    PublishedRun(
        "cost",
        "Instructions: the gate's reference",
        "cost footprint --set accelerator=tcg",
        cases=(
            *("cost-read-*", "cost-write-*", "cost-frame-*", "cost-handshake*"),
            *(f"cost-device-{end}" for end in ("challenge", "key-exchange", "finish", "*-4k")),
        ),
        shows_ratios=False,
    ),
    PublishedRun(
        "footprint",
        "Flash and RAM",
        "--config examples/footprint.toml",
        cases=(),
        figures=("footprint-flash",),
    ),
    PublishedRun(
        "crypto", "The primitives alone", "crypto", cases=("*-gcm",), figures=("crypto-guest",)
    ),
    PublishedRun("tpm", "A TPM beside SPDM", "tpm", figures=("tpm-time",), shows_ratios=False),
    PublishedRun(
        "services",
        "HTTPS, RADIUS and IPsec",
        "services",
        cases=("*-1k", "radius-batch", "vpn-*-tcp"),
        figures=("services-https",),
    ),
    PublishedRun("sweep", "Rising load", "sweep", cases=(), figures=("sweep-latency",)),
    PublishedRun(
        "trustzone",
        "A trusted application",
        "trustzone",
        cases=("tz-???-send", "tz-???-receive", "tz-tcp-buffer-*", "tz-empty-call", "tz-*-put"),
        figures=("trustzone-shared-memory", "trustzone-network", "trustzone-energy"),
    ),
)

"""Notices when other work on the host competes with the guest."""

import os
import time
from dataclasses import dataclass

import psutil

# The guest, QEMU's main thread and a server need two CPUs. Others may have the rest, and this.
NEEDED_CPUS = 2
TOLERATED_CPUS = 0.4


@dataclass(frozen=True)
class LoadReading:
    seconds: float
    others_cpu_seconds: float
    """Of all but the harness and its children that have ended, with what a hypervisor took."""

    @classmethod
    def now(cls) -> "LoadReading":
        host = psutil.cpu_times()
        busy = host.user + host.nice + host.system + host.steal
        return cls(time.monotonic(), busy - sum(os.times()[:4]))

    def warning_since(self, earlier: "LoadReading") -> str | None:
        """Both readings must be from moments at which no guest was running."""
        elapsed = self.seconds - earlier.seconds
        taken = self.others_cpu_seconds - earlier.others_cpu_seconds
        spare = max((psutil.cpu_count() or 1) - NEEDED_CPUS, 0)
        if elapsed < 1 or taken <= (spare + TOLERATED_CPUS) * elapsed:
            return None
        return (
            f"The host is busy: other work took {taken / elapsed:.1f} CPU(s) during this boot, "
            "which skews its timings. Stop that work, or use an idle machine."
        )

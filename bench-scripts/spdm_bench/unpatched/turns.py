"""Lets two guests work through the same stretch of time, without ever sharing a CPU.

A shared host's speed changes from one second to the next, so samples taken one after the other
differ by far more than the guests do. A stopped guest's clock stands still.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from spdm_bench.machine import Machine

TURN_SECONDS = 0.01


class SharedMachine(Machine):
    """Takes QMP commands from any thread."""

    # One for all, as the machines' monitors share an event loop.
    _monitor_lock = threading.Lock()

    def qmp(self, command: str, /, **arguments: object) -> Any:
        with self._monitor_lock:
            return super().qmp(command, **arguments)


def in_turns(
    machines: Mapping[str, SharedMachine], order: Sequence[str], work: Callable[[Machine], float]
) -> dict[str, float]:
    """Do `work` on every machine, running one at a time, in `order` over and over."""
    with ThreadPoolExecutor(len(machines)) as pool, ExitStack() as stopped:
        for machine in machines.values():
            machine.qmp("stop")
            stopped.callback(machine.qmp, "cont")
        results = {name: pool.submit(work, machine) for name, machine in machines.items()}
        while not all(result.done() for result in results.values()):
            for name in order:
                machines[name].qmp("cont")
                time.sleep(TURN_SECONDS)
                machines[name].qmp("stop")
    return {name: result.result() for name, result in results.items()}

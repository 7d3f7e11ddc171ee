"""Leaves the guest as the next case of the same boot expects it."""

from collections.abc import Iterator
from contextlib import contextmanager

from spdm_bench.errors import BenchError
from spdm_bench.machine import Guest


@contextmanager
def temporarily(machine: Guest, change: str, undo: str) -> Iterator[None]:
    """Run the shell command `change` before the block, and `undo` after it.

    Ctrl-C skips `undo`, which would have to wait for the tool that the guest is still running.
    """
    machine.check(change)
    try:
        yield
    except BenchError:
        machine.run(undo)
        raise
    machine.check(undo)

"""Keeps threads to some of the host's CPUs, where the scheduler's choices would be noise."""

import os
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import psutil

from spdm_bench.machine.guest import Guest


@contextmanager
def on_cpus(cpus: Collection[int]) -> Iterator[None]:
    """This thread, and the programs that it starts in the block."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def on_one_cpu() -> AbstractContextManager[None]:
    return on_cpus({max(os.sched_getaffinity(0))})


@contextmanager
def guest_apart(guest: Guest) -> Iterator[None]:
    """Keep QEMU's devices, and any server started in the block, off the CPUs of the guest.

    With only one CPU to spare, they would take a share of the guest's that changes by chance.
    A larger host is left alone, as other runs may be using it.
    """
    allowed = os.sched_getaffinity(0)
    if len(allowed) != guest.settings.guest_cpus + 1:
        yield
        return
    spare = {min(allowed)}
    emulating = {cpu["thread-id"] for cpu in guest.qmp("query-cpus-fast")}
    try:
        for thread in _threads(guest):
            _move(thread, allowed - spare if thread in emulating else spare)
        with on_cpus(spare):
            yield
    finally:
        for thread in _threads(guest):
            _move(thread, allowed)


def line_up_threads(guest: Guest) -> None:
    """Put QEMU's threads on one CPU, where none that wakes interrupts another."""
    cpu = psutil.Process(guest.pid).cpu_num()
    for thread in _threads(guest):
        _move(thread, {cpu})
        with suppress(ProcessLookupError):
            os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))


def _threads(guest: Guest) -> list[int]:
    with suppress(psutil.NoSuchProcess):
        return [thread.id for thread in psutil.Process(guest.pid).threads()]
    return []


def _move(thread: int, cpus: Collection[int]) -> None:
    with suppress(ProcessLookupError):
        os.sched_setaffinity(thread, cpus)

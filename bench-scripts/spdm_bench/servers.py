"""Servers on the host's loopback, for the guest's clients."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from spdm_bench.errors import BenchError
from spdm_bench.processes import child_process, free_port, last_line

START_SECONDS = 5
# Another program can take a free port before the server binds it.
ATTEMPTS = 3


@contextmanager
def host_server(command_for_port: Callable[[int], Sequence[str]], log: Path) -> Iterator[int]:
    """Run a server until the block ends, and give the TCP port on which it listens."""
    for _ in range(ATTEMPTS):
        port = free_port()
        command = command_for_port(port)
        with child_process(command, log) as server:
            if _wait_until_listening(server, port):
                yield port
                return
    cause = last_line(log.read_text(errors="replace"))
    raise BenchError(f"the host's {command[0]} server did not start: {cause}")


def _wait_until_listening(server: subprocess.Popen[bytes], port: int) -> bool:
    """Look at the server's sockets: a trial connection would count as its client."""
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(psutil.Error):
            for connection in psutil.Process(server.pid).net_connections("tcp4"):
                if connection.status == psutil.CONN_LISTEN and connection.laddr[1:] == (port,):
                    return True
        time.sleep(0.01)
    return False

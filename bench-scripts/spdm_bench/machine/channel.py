"""The host's end of the protocol that guest/serve-commands describes."""

import socket
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class CommandResult:
    status: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class CommandChannel:
    """Raises TimeoutError when a whole exchange overruns, and ConnectionError when QEMU is gone."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._received = bytearray()
        self._deadline: float | None = None

    def wait_until_ready(self, timeout: float) -> None:
        self._start(timeout)
        self._read_line()

    def run(self, script: str, timeout: float | None) -> CommandResult:
        self._start(timeout)
        encoded = script.encode(errors="surrogateescape")
        self._connection.sendall(b"%d\n%s" % (len(encoded), encoded))
        status, stdout_length, stderr_length = map(int, self._read_line().split())
        return CommandResult(status, self._read(stdout_length), self._read(stderr_length))

    def _start(self, timeout: float | None) -> None:
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._connection.settimeout(timeout)

    def _read_line(self) -> str:
        while b"\n" not in self._received:
            self._receive()
        return self._read(self._received.index(b"\n") + 1)

    def _read(self, length: int) -> str:
        while len(self._received) < length:
            self._receive()
        text = self._received[:length].decode(errors="replace")
        del self._received[:length]
        return text

    def _receive(self) -> None:
        if self._deadline is not None:
            remaining = self._deadline - time.monotonic()
            if remaining <= 0:
                raise TimeoutError
            self._connection.settimeout(remaining)
        chunk = self._connection.recv(1 << 16)
        if not chunk:
            raise ConnectionResetError
        self._received += chunk

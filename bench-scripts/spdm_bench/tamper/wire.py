"""The far end of the NIC's cable: a socket that gets and gives whole frames."""

import socket
from contextlib import suppress
from pathlib import Path

from spdm_bench.machine.command_line import option

NETDEV = "wire"
LONGEST_FRAME = 1 << 16


class Wire:
    """Unlike user networking, it sends nothing of its own, and hides nothing that the NIC sent."""

    def __init__(self, folder: Path) -> None:
        self._ours, self._qemus = str(folder / "host"), str(folder / "nic")
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(self._ours)

    def close(self) -> None:
        self._socket.close()

    @property
    def qemu_arguments(self) -> list[str]:
        local = {"local.type": "unix", "local.path": self._qemus}
        remote = {"remote.type": "unix", "remote.path": self._ours}
        return ["-netdev", option("dgram", {"id": NETDEV, **local, **remote})]

    def send(self, frame: bytes) -> None:
        """As on a cable, a frame for which the NIC has no room is lost."""
        self._socket.setblocking(False)
        with suppress(BlockingIOError):
            self._socket.sendto(frame, self._qemus)

    def receive(self, timeout: float) -> bytes | None:
        self._socket.settimeout(timeout)
        try:
            return self._socket.recv(LONGEST_FRAME)
        except TimeoutError:
            return None

"""Real traces, each taken once."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from rich.console import Console

from spdm_bench.commands.trace import trace_device
from spdm_bench.errors import BenchError
from spdm_bench.settings import parse_settings
from spdm_bench.trace.decoder import Message, decode

MARKUP = '<img src=x onerror="alert(1)"></details> [bold]é字 &amp; {{ 7*7 }}'

# Between them, the successful ones have each version, hash, group and AEAD.
TRACES = {
    "rng": ("rng", ""),
    "rng-1.1": ("rng", "spdm_version=1.1 hash=sha256 key_exchange=ecdhe-p256 aead=aes-128-gcm"),
    "disk": (
        "disk",
        "spdm_version=1.2 hash=sha512 aead=chacha20-poly1305 guest_cpus=2 disk_queues=2",
    ),
    "nic": ("nic", "mutual_auth=false"),
    "altered": ("disk", ""),
}
SUCCESSFUL = [name for name in TRACES if name != "altered"]


@dataclass
class Trace:
    device: str
    folder: Path
    printed: str
    messages: list[Message]
    error: BenchError | None

    @property
    def names(self):
        return [message.name for message in self.messages]

    def named(self, name):
        return [message for message in self.messages if message.name == name]


@pytest.fixture(scope="session")
def traced(artifacts, tmp_path_factory):
    @cache
    def take(name):
        device, assignments = TRACES[name]
        firmware = [f"device_firmware={MARKUP}"] if name == "altered" else []
        settings = parse_settings([*assignments.split(), *firmware, "disk_size_mib=16"])
        folder, printed, error = tmp_path_factory.mktemp(name), io.StringIO(), None
        with patch("spdm_bench.commands.trace.decode", wraps=decode) as decoder:
            try:
                trace_device(device, settings, folder, Console(file=printed, width=80))
            except BenchError as failure:
                error = failure
        assert decoder.called, error
        return Trace(device, folder, printed.getvalue(), decode(*decoder.call_args.args), error)

    return take


@pytest.fixture(params=SUCCESSFUL)
def trace(request, traced):
    taken = traced(request.param)
    assert taken.error is None
    return taken


@pytest.fixture
def markup():
    """The firmware of the trace named "altered"."""
    return MARKUP

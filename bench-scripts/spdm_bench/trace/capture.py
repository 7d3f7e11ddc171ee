"""bus.pcap and keys.json, which DMTF's spdm-dump reads."""

import json
import os
import struct
from collections.abc import Sequence
from pathlib import Path

from spdm_bench.trace.recording import Packet, Recording

PCAP_MAGIC = 0xA1B2C3D4
PCAP_VERSION = (2, 4)
SNAP_LENGTH = 65536
LINKTYPE_MCTP = 291

MCTP_VERSION = 1
# The bus has no MCTP addresses. These two let a reader of the capture tell the directions apart.
GUEST_ID, DEVICE_ID = 8, 9
WHOLE_MESSAGE = 0xC0
TAG_OWNER = 0x08


def write_pcap(packets: Sequence[Packet], epoch_offset_ns: int, path: Path) -> None:
    """`epoch_offset_ns` is what takes the packets' monotonic times to the time of day."""
    with path.open("xb") as file:
        file.write(
            struct.pack("<IHHiIII", PCAP_MAGIC, *PCAP_VERSION, 0, 0, SNAP_LENGTH, LINKTYPE_MCTP)
        )
        for packet in packets:
            if packet.from_requester:
                header = [MCTP_VERSION, DEVICE_ID, GUEST_ID, WHOLE_MESSAGE | TAG_OWNER]
            else:
                header = [MCTP_VERSION, GUEST_ID, DEVICE_ID, WHOLE_MESSAGE]
            content = bytes(header) + packet.wire
            time = divmod((packet.time_ns + epoch_offset_ns) // 1000, 10**6)
            file.write(struct.pack("<IIII", *time, len(content), len(content)) + content)


def write_keys(recording: Recording, path: Path) -> None:
    keys = {"dhe_secrets": recording.dhe_secrets, "psk": recording.psk}
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(json.dumps(keys, indent=2) + "\n")

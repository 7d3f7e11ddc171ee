"""ICMP in Ethernet frames. The guest's kernel echoes them, so it needs no program for that."""

import struct
from dataclasses import dataclass
from socket import IPPROTO_ICMP, inet_aton

from spdm_bench.machine import GUEST_ADDRESS, HOST_ADDRESS

GUEST_MAC, HOST_MAC = "52:54:00:12:34:56", "52:55:0a:00:02:02"
ECHO_REPLY, ECHO, TIMESTAMP, TIMESTAMP_REPLY = 0, 8, 13, 14
IPV4 = b"\x08\x00"

# Offsets in a frame.
IP, IP_LENGTH, IP_PROTOCOL, IP_CHECKSUM, ICMP, ICMP_CHECKSUM, CONTENT = 14, 16, 23, 24, 34, 36, 38


@dataclass(frozen=True)
class Datagram:
    type: int
    content: bytes
    """All that follows the checksum: identifier, sequence number and data."""


def frame_to_guest(datagram: Datagram) -> bytes:
    return _frame(datagram, GUEST_MAC + HOST_MAC, HOST_ADDRESS, GUEST_ADDRESS)


def frame_to_host(datagram: Datagram) -> bytes:
    return _frame(datagram, HOST_MAC + GUEST_MAC, GUEST_ADDRESS, HOST_ADDRESS)


def datagram_in(frame: bytes) -> Datagram | None:
    """Return what a host would accept from this frame."""
    if len(frame) < CONTENT or frame[IP - len(IPV4) : IP] != IPV4:
        return None
    end = _end(frame)
    if frame[IP_PROTOCOL] != IPPROTO_ICMP or not CONTENT <= end <= len(frame):
        return None
    return Datagram(frame[ICMP], frame[CONTENT:end]) if with_checksums(frame) == frame else None


def with_checksums(frame: bytes) -> bytes:
    result = bytearray(frame)
    for field, start, end in ((IP_CHECKSUM, IP, ICMP), (ICMP_CHECKSUM, ICMP, _end(frame))):
        struct.pack_into("!H", result, field, 0)
        struct.pack_into("!H", result, field, _checksum(bytes(result[start:end])))
    return bytes(result)


def _frame(datagram: Datagram, macs: str, source: str, destination: str) -> bytes:
    icmp = struct.pack("!B3x", datagram.type) + datagram.content
    ip = struct.pack("!BxH4xBB2x", 0x45, ICMP - IP + len(icmp), 64, IPPROTO_ICMP)
    ethernet = bytes.fromhex(macs.replace(":", "")) + IPV4
    return with_checksums(ethernet + ip + inet_aton(source) + inet_aton(destination) + icmp)


def _end(frame: bytes) -> int:
    return IP + int.from_bytes(frame[IP_LENGTH : IP_LENGTH + 2])


def _checksum(data: bytes) -> int:
    """A sum in ones' complement is a remainder by 0xffff."""
    return -int.from_bytes(data + bytes(len(data) % 2)) % 0xFFFF

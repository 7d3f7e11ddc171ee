"""The payloads of each device's data records."""

from collections.abc import Callable
from ipaddress import IPv4Address

from spdm_bench.counters import Device
from spdm_bench.trace.fields import Reader, abridged_hex, any_of, one_of, text_or_hex

DISK_OPERATIONS = {0: "read", 1: "write", 4: "flush", 8: "get id", 11: "discard", 13: "zero"}
DISK_STATUSES = {0: "ok", 1: "I/O error", 2: "unsupported"}
OFFLOAD_BITS = {0: "checksum", 1: "segmentation"}
ETHERTYPES = {0x0800: "IPv4", 0x0806: "ARP", 0x8100: "VLAN", 0x86DD: "IPv6"}
IP_PROTOCOLS = {1: "ICMP", 6: "TCP", 17: "UDP"}
ARP_OPERATIONS = {1: "request", 2: "reply"}


def _random_request(reader: Reader) -> None:
    reader.highlight(f"{reader.number('bytes wanted', 1)} byte(s)")


def _random_response(reader: Reader) -> None:
    reader.highlight(abridged_hex(reader.take("random bytes", reader.left)))


def _disk_request(reader: Reader) -> None:
    reader.highlight(f"id {reader.number('id', 8)}")
    reader.number("length of the response", 4)
    reader.highlight(reader.named("operation", 4, one_of(DISK_OPERATIONS)))
    reader.number("priority", 4)
    reader.highlight(f"sector {reader.number('sector', 8)}")
    _disk_data(reader, reader.left)


def _disk_response(reader: Reader) -> None:
    reader.highlight(f"id {reader.number('id of the request', 8)}")
    _disk_data(reader, reader.left - 1)
    reader.highlight(reader.named("status", 1, one_of(DISK_STATUSES)))


def _disk_data(reader: Reader, size: int) -> None:
    if reader.take("data", size, text_or_hex):
        reader.highlight(f"{size} bytes")


def _frames(reader: Reader) -> None:
    number = 0
    while reader.left:
        number += 1
        with reader.part(f"header {number}"):
            size = reader.number("length", 2)
            reader.number("segment size", 2)
            reader.number("offloads", 1, any_of(OFFLOAD_BITS))
            reader.number("offset of the IP header", 1)
            reader.number("offset at which the checksum starts", 1)
            reader.number("offset of the checksum field", 1)
            reader.number("length of all headers", 1)
            reader.reserved(3)
        with reader.part(f"frame {number}", size):
            _ethernet(reader)


def _ethernet(reader: Reader) -> None:
    reader.take("destination", 6, _hardware_address)
    reader.take("source", 6, _hardware_address)
    kind = _network_name(reader, "type", 2, one_of(ETHERTYPES))
    if kind == "ARP":
        reader.take("ARP address formats", 6)
        operation = _network_name(reader, "ARP operation", 2, one_of(ARP_OPERATIONS))
        reader.take("sender", 6, _hardware_address)
        source = _ip_address(reader, "sender's address")
        reader.take("target", 6, _hardware_address)
        kind = f"ARP {operation} {source} to {_ip_address(reader, 'address of the target')}"
    elif kind == "IPv4":
        reader.take("start of the IP header", 9)
        protocol = reader.named("IP protocol", 1, one_of(IP_PROTOCOLS))
        reader.take("IP checksum", 2)
        source = _ip_address(reader, "IP source")
        kind = f"{protocol} {source} to {_ip_address(reader, 'IP destination')}"
    reader.take("rest of the frame", reader.left)
    reader.highlight(kind)


def _network_name(reader: Reader, name: str, size: int, show: Callable[[int], str]) -> str:
    def show_bytes(data: bytes) -> str:
        return show(int.from_bytes(data, "big"))

    return show_bytes(reader.take(name, size, show_bytes))


def _hardware_address(data: bytes) -> str:
    return data.hex(":")


def _ip_address(reader: Reader, name: str) -> str:
    return _network_name(reader, name, 4, lambda address: str(IPv4Address(address)))


# By device, and by whether the guest sent the record. SPDM's own names are the capitals.
RECORDS: dict[tuple[Device, bool], tuple[str, Callable[[Reader], None]]] = {
    ("rng", True): ("random request", _random_request),
    ("rng", False): ("random bytes", _random_response),
    ("disk", True): ("disk request", _disk_request),
    ("disk", False): ("disk response", _disk_response),
    ("nic", True): ("frames sent", _frames),
    ("nic", False): ("frames received", _frames),
}

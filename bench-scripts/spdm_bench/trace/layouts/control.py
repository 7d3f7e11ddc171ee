"""Finds an SPDM message's layout from its code."""

from collections.abc import Callable

from spdm_bench.trace.fields import MalformedError, Reader, one_of
from spdm_bench.trace.layouts import attestation, negotiation, session
from spdm_bench.trace.layouts.connection import SPDM_1_2, Connection, Context

Layout = Callable[[Reader, Context], None]

UNKNOWN = "unknown message"
ERROR_NAMES = {
    0x01: "InvalidRequest",
    0x03: "Busy",
    0x04: "UnexpectedRequest",
    0x05: "Unspecified",
    0x06: "DecryptError",
    0x07: "UnsupportedRequest",
    0x08: "RequestInFlight",
    0x09: "InvalidResponseCode",
    0x0A: "SessionLimitExceeded",
    0x0B: "SessionRequired",
    0x0C: "ResetRequired",
    0x0D: "ResponseTooLarge",
    0x0E: "RequestTooLarge",
    0x0F: "LargeResponse",
    0x10: "MessageLost",
    0x41: "VersionMismatch",
    0x42: "ResponseNotReady",
    0x43: "RequestResynch",
    0x44: "OperationFailed",
    0xFF: "VendorDefined",
}
NO_PAYLOAD, NEXT_REQUEST, SLOT_NUMBER = range(3)
ACK_PAYLOADS = {NO_PAYLOAD: "nothing", NEXT_REQUEST: "another request", SLOT_NUMBER: "a slot"}


def name_of(message: bytes) -> str:
    return MESSAGES[message[1]][0] if len(message) > 1 and message[1] in MESSAGES else UNKNOWN


def read_message(reader: Reader, connection: Connection, *, from_requester: bool) -> None:
    version = reader.number("SPDM version", 1, negotiation.version_text)
    code = reader.number("code", 1, one_of({code: name for code, (name, _) in MESSAGES.items()}))
    if code not in MESSAGES:
        raise MalformedError(f"code {code:#04x} is not one that these devices use")
    MESSAGES[code][1](reader, Context(connection, from_requester, version))


def _bare(reader: Reader, context: Context) -> None:
    reader.reserved(2)


def _error(reader: Reader, context: Context) -> None:
    reader.highlight(reader.named("error", 1, one_of(ERROR_NAMES)))
    reader.number("error data", 1, hex)
    reader.take("extended error data", reader.left)


def _envelope(reader: Reader, context: Context) -> None:
    reader.number("request id", 1)
    reader.reserved(1)
    _encapsulated(reader, context)


def _envelope_ack(reader: Reader, context: Context) -> None:
    reader.number("request id", 1)
    payload = reader.number("payload", 1, one_of(ACK_PAYLOADS))
    if context.version >= SPDM_1_2:
        reader.number("id of the request that was answered", 1)
        reader.reserved(3)
    if payload == NEXT_REQUEST:
        _encapsulated(reader, context)
        return
    if payload == SLOT_NUMBER:
        attestation.slot(reader, "slot with which to sign")
    reader.highlight("no more requests")


def _encapsulated(reader: Reader, context: Context) -> None:
    name = name_of(reader.peek(2))
    if "ENCAPSULATED" in name:
        raise MalformedError(f"{name} cannot be encapsulated")
    reader.highlight(f"carries {name}")
    with reader.part(name):
        read_message(reader, context.connection, from_requester=context.from_requester)


MESSAGES: dict[int, tuple[str, Layout]] = {
    0x84: ("GET_VERSION", _bare),
    0x04: ("VERSION", negotiation.version),
    0xE1: ("GET_CAPABILITIES", negotiation.capabilities),
    0x61: ("CAPABILITIES", negotiation.capabilities),
    0xE3: ("NEGOTIATE_ALGORITHMS", negotiation.negotiate_algorithms),
    0x63: ("ALGORITHMS", negotiation.algorithms),
    0x81: ("GET_DIGESTS", _bare),
    0x01: ("DIGESTS", attestation.digests),
    0x82: ("GET_CERTIFICATE", attestation.get_certificate),
    0x02: ("CERTIFICATE", attestation.certificate),
    0x83: ("CHALLENGE", attestation.challenge),
    0x03: ("CHALLENGE_AUTH", attestation.challenge_auth),
    0xE0: ("GET_MEASUREMENTS", attestation.get_measurements),
    0x60: ("MEASUREMENTS", attestation.measurements),
    0xE4: ("KEY_EXCHANGE", session.key_exchange),
    0x64: ("KEY_EXCHANGE_RSP", session.key_exchange_rsp),
    0xE5: ("FINISH", session.finish),
    0x65: ("FINISH_RSP", session.finish_rsp),
    0xE6: ("PSK_EXCHANGE", session.psk_exchange),
    0x66: ("PSK_EXCHANGE_RSP", session.psk_exchange_rsp),
    0xE7: ("PSK_FINISH", session.psk_finish),
    0x67: ("PSK_FINISH_RSP", _bare),
    0xE8: ("HEARTBEAT", _bare),
    0x68: ("HEARTBEAT_ACK", _bare),
    0xE9: ("KEY_UPDATE", session.key_update),
    0x69: ("KEY_UPDATE_ACK", session.key_update),
    0xEA: ("GET_ENCAPSULATED_REQUEST", _bare),
    0x6A: ("ENCAPSULATED_REQUEST", _envelope),
    0xEB: ("DELIVER_ENCAPSULATED_RESPONSE", _envelope),
    0x6B: ("ENCAPSULATED_RESPONSE_ACK", _envelope_ack),
    0xEC: ("END_SESSION", session.end_session),
    0x6C: ("END_SESSION_ACK", _bare),
    0x7F: ("ERROR", _error),
}

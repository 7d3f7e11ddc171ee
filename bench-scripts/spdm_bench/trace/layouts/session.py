"""The messages that open, keep and end a session."""

from spdm_bench.trace.fields import Reader, any_of, one_of, text_or_hex
from spdm_bench.trace.layouts.attestation import ask_for_summary, signature, slot, summary
from spdm_bench.trace.layouts.connection import RANDOM_SIZE, SPDM_1_2, Context
from spdm_bench.trace.layouts.negotiation import HANDSHAKE_IN_THE_CLEAR

POLICY_BITS = {0: "survive-updates", 1: "all-events"}
MUTUAL_AUTHENTICATION = {
    0: "no",
    1: "yes, with a chain that the responder has",
    2: "yes, through encapsulated requests",
    4: "yes, starting with DIGESTS",
}
KEY_OPERATIONS = {1: "update the requester's key", 2: "update both keys", 3: "verify the new key"}


def key_exchange(reader: Reader, context: Context) -> None:
    ask_for_summary(reader, context)
    slot(reader)
    _half_of_session_id(reader)
    _policy(reader, context)
    reader.reserved(1)
    _key_share(reader, context)
    _versions(reader, reader.number("length of the opaque data", 2))


def key_exchange_rsp(reader: Reader, context: Context) -> None:
    _session_offer(reader)
    mutual = reader.number("mutual authentication", 1, one_of(MUTUAL_AUTHENTICATION))
    slot(reader, "requester's slot")
    _key_share(reader, context)
    summary(reader, context)
    _versions(reader, reader.number("length of the opaque data", 2))
    signature(reader, context)
    if not _handshake_is_clear(context):
        _verify_data(reader, context)
    if mutual:
        reader.highlight("asks for mutual authentication")


def finish(reader: Reader, context: Context) -> None:
    signed = reader.number("options", 1, any_of({0: "signed"})) & 1
    slot(reader)
    if signed:
        signature(reader, context)
    _verify_data(reader, context)


def finish_rsp(reader: Reader, context: Context) -> None:
    reader.reserved(2)
    if _handshake_is_clear(context):
        _verify_data(reader, context)


def psk_exchange(reader: Reader, context: Context) -> None:
    ask_for_summary(reader, context)
    _policy(reader, context)
    _half_of_session_id(reader)
    hint_size = reader.number("length of the hint", 2)
    context_size, opaque_size = _psk_lengths(reader)
    reader.take("hint at which key to use", hint_size, text_or_hex)
    _psk_context(reader, context_size, opaque_size)


def psk_exchange_rsp(reader: Reader, context: Context) -> None:
    _session_offer(reader)
    reader.reserved(2)
    context_size, opaque_size = _psk_lengths(reader)
    summary(reader, context)
    _psk_context(reader, context_size, opaque_size)
    _verify_data(reader, context)


def psk_finish(reader: Reader, context: Context) -> None:
    reader.reserved(2)
    _verify_data(reader, context)


def key_update(reader: Reader, context: Context) -> None:
    """Both the request and the response."""
    reader.highlight(reader.named("operation", 1, one_of(KEY_OPERATIONS)))
    reader.number("tag", 1, hex)


def end_session(reader: Reader, context: Context) -> None:
    reader.number("options", 1, any_of({0: "forget-negotiated-state"}))
    reader.reserved(1)


def _half_of_session_id(reader: Reader) -> None:
    reader.number("this end's half of the session id", 2, hex)


def _session_offer(reader: Reader) -> None:
    reader.number("heartbeat period", 1, lambda seconds: f"{seconds} s" if seconds else "none")
    reader.reserved(1)
    _half_of_session_id(reader)


def _policy(reader: Reader, context: Context) -> None:
    if context.version >= SPDM_1_2:
        reader.number("session policy", 1, any_of(POLICY_BITS))
    else:
        reader.reserved(1)


def _key_share(reader: Reader, context: Context) -> None:
    reader.take("random data", RANDOM_SIZE)
    reader.take("ephemeral public key", context.exchange_size)
    reader.highlight(f"{context.exchange_size}-byte public key")


def _psk_lengths(reader: Reader) -> tuple[int, int]:
    return reader.number("length of the context", 2), reader.number("length of the opaque data", 2)


def _psk_context(reader: Reader, context_size: int, opaque_size: int) -> None:
    reader.take("random context", context_size)
    reader.highlight(f"{context_size} random bytes")
    _versions(reader, opaque_size)


def _versions(reader: Reader, size: int) -> None:
    reader.take("opaque data, with the record format's version", size)


def _verify_data(reader: Reader, context: Context) -> None:
    reader.take("HMAC of the transcript", context.hash_size)
    reader.highlight(f"{context.hash_size}-byte HMAC")


def _handshake_is_clear(context: Context) -> bool:
    shared = context.sender.capabilities & context.receiver.capabilities
    return bool(shared >> HANDSHAKE_IN_THE_CLEAR & 1)

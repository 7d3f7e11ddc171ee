"""Certificates, the challenge and measurements."""

from spdm_bench.trace.fields import Reader, any_of, one_of, set_bits, text_or_hex
from spdm_bench.trace.layouts.chain import describe_chain
from spdm_bench.trace.layouts.connection import RANDOM_SIZE, SPDM_1_3, Context
from spdm_bench.trace.layouts.negotiation import DMTF_BIT

SLOT_BITS = 0xF
REQUESTER_CONTEXT_SIZE = 8
SUMMARY_KINDS = {0: "none", 1: "trusted base", 0xFF: "all measurements"}
CERTIFICATE_MODELS = {0: "not stated", 1: "device", 2: "alias", 3: "generic"}
MEASUREMENT_OPTIONS = {0: "signed", 1: "raw", 2: "new-only"}
MEASUREMENT_OPERATIONS = {0: "how many", 0xFF: "all blocks"}
CONTENT_CHANGES = {0: "changes not watched", 1: "changed", 2: "unchanged"}
RAW_VALUE = 0x80
MEASUREMENT_KINDS = {
    0: "ROM",
    1: "firmware",
    2: "hardware configuration",
    3: "firmware configuration",
    4: "manifest",
    5: "device mode",
    6: "firmware version",
    7: "security version",
}


def slot(reader: Reader, name: str = "slot") -> int:
    return reader.number(name, 1, lambda value: str(value & SLOT_BITS)) & SLOT_BITS


def ask_for_summary(reader: Reader, context: Context) -> None:
    kind = reader.number("measurement summary wanted", 1, one_of(SUMMARY_KINDS))
    context.sender.wants_summary = kind != 0


def summary(reader: Reader, context: Context) -> None:
    if context.receiver.wants_summary:
        reader.take("measurement summary hash", context.hash_size)


def signature(reader: Reader, context: Context) -> None:
    reader.take("signature", context.signature_size)
    reader.highlight(f"{context.signature_size}-byte signature")


def get_certificate(reader: Reader, context: Context) -> None:
    reader.highlight(f"slot {slot(reader)}")
    if context.version >= SPDM_1_3:
        reader.number("options", 1, any_of({0: "size-only"}))
    else:
        reader.reserved(1)
    offset = reader.number("offset", 2)
    reader.number("length", 2)
    reader.highlight(f"from byte {offset}")
    context.receiver.chain = context.receiver.chain[:offset]


def digests(reader: Reader, context: Context) -> None:
    if context.version >= SPDM_1_3:
        reader.number("slots supported", 1, _slot_list)
    else:
        reader.reserved(1)
    slots = set_bits(reader.number("slots filled", 1, _slot_list))
    for number in slots:
        digest = reader.take(f"hash of the chain in slot {number}", context.hash_size)
        reader.highlight(f"slot {number} {_glimpse(digest)}")
    if context.sender.multiple_keys:
        reader.take("key pair ids", len(slots))
        reader.take("certificate models", len(slots))
        reader.take("key usages", 2 * len(slots))


def certificate(reader: Reader, context: Context) -> None:
    slot(reader)
    if context.version >= SPDM_1_3:
        reader.number("certificate model", 1, one_of(CERTIFICATE_MODELS))
    else:
        reader.reserved(1)
    size = reader.number("length of this portion", 2)
    remainder = reader.number("length still to come", 2)
    context.sender.chain += reader.peek(size)
    if remainder:
        reader.take("portion of the chain", size)
        reader.highlight(f"{size} bytes, {remainder} to come")
    else:
        subject, description = describe_chain(context.sender.chain, context.hash_size)
        reader.take("last portion of the chain", size, lambda _: description)
        reader.highlight(subject)


def challenge(reader: Reader, context: Context) -> None:
    slot(reader)
    ask_for_summary(reader, context)
    reader.highlight(f"nonce {_glimpse(reader.take('nonce', RANDOM_SIZE))}")
    _requester_context(reader, context)


def challenge_auth(reader: Reader, context: Context) -> None:
    slot(reader)
    reader.number("slots filled", 1, _slot_list)
    reader.take("hash of the chain", context.hash_size)
    reader.take("nonce", RANDOM_SIZE)
    summary(reader, context)
    _opaque_data(reader)
    _requester_context(reader, context)
    signature(reader, context)


def get_measurements(reader: Reader, context: Context) -> None:
    signed = bool(reader.number("options", 1, any_of(MEASUREMENT_OPTIONS)) & 1)
    context.sender.wants_signature = signed
    reader.highlight(
        reader.named("operation", 1, lambda n: MEASUREMENT_OPERATIONS.get(n, f"block {n}"))
    )
    if signed:
        reader.highlight("signed")
        reader.take("nonce", RANDOM_SIZE)
        slot(reader)
    _requester_context(reader, context)


def measurements(reader: Reader, context: Context) -> None:
    if total := reader.number("blocks in the device, if asked", 1):
        reader.highlight(f"the device has {total}")
    reader.number(
        "slot and state", 1, lambda n: f"{n & SLOT_BITS}, {one_of(CONTENT_CHANGES)(n >> 4 & 3)}"
    )
    count = reader.number("number of blocks", 1)
    with reader.part("blocks", reader.number("length of the blocks", 3)):
        for _ in range(count):
            _measurement_block(reader)
    reader.take("nonce", RANDOM_SIZE)
    _opaque_data(reader)
    _requester_context(reader, context)
    if context.receiver.wants_signature:
        signature(reader, context)


def _measurement_block(reader: Reader) -> None:
    index = reader.number("index", 1)
    reader.number("format", 1, any_of(DMTF_BIT))
    with reader.part(f"block {index}", reader.number("size", 2)):
        kind = reader.number("type", 1, _measurement_kind)
        size = reader.number("size of the value", 2)
        show = text_or_hex if kind & RAW_VALUE else _glimpse
        reader.highlight(f"{index}={show(reader.take('value', size, show))}")


def _measurement_kind(kind: int) -> str:
    form = "raw" if kind & RAW_VALUE else "hashed"
    return f"{one_of(MEASUREMENT_KINDS)(kind & ~RAW_VALUE)}, {form}"


def _slot_list(mask: int) -> str:
    return ", ".join(f"slot {number}" for number in set_bits(mask)) or "none"


def _glimpse(data: bytes) -> str:
    return f"{data[:4].hex()}..."


def _opaque_data(reader: Reader) -> None:
    reader.take("opaque data", reader.number("length of the opaque data", 2))


def _requester_context(reader: Reader, context: Context) -> None:
    if context.version >= SPDM_1_3:
        reader.take("requester's context", REQUESTER_CONTEXT_SIZE)

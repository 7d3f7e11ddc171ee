"""Version, capabilities and algorithms."""

from collections.abc import Mapping
from dataclasses import dataclass

from spdm_bench.trace.fields import Reader, any_of, one_of
from spdm_bench.trace.layouts.connection import SPDM_1_2, SPDM_1_3, Context

HANDSHAKE_IN_THE_CLEAR = 15
MULTIPLE_KEYS = 4
CAPABILITY_BITS = {
    0: "CACHE",
    1: "CERT",
    2: "CHAL",
    3: "MEAS_NO_SIG",
    4: "MEAS_SIG",
    5: "MEAS_FRESH",
    6: "ENCRYPT",
    7: "MAC",
    8: "MUT_AUTH",
    9: "KEY_EX",
    10: "PSK",
    11: "PSK_WITH_CONTEXT",
    12: "ENCAP",
    13: "HBEAT",
    14: "KEY_UPD",
    HANDSHAKE_IN_THE_CLEAR: "HANDSHAKE_IN_THE_CLEAR",
    16: "PUB_KEY_ID",
    17: "CHUNK",
    18: "ALIAS_CERT",
    19: "SET_CERT",
    20: "CSR",
    21: "CERT_INSTALL_RESET",
    22: "EP_INFO_NO_SIG",
    23: "EP_INFO_SIG",
    24: "MEL",
    25: "EVENT",
    26: "MULTI_KEY_ONLY",
    27: "MULTI_KEY_NEG",
    28: "GET_KEY_PAIR_INFO",
    29: "SET_KEY_PAIR_INFO",
}
OTHER_BITS = {0: "opaque-format-0", 1: "opaque-format-1", MULTIPLE_KEYS: "multiple-keys"}
DMTF_BIT = {0: "DMTF"}


@dataclass(frozen=True)
class Family:
    """The algorithms of one bit mask, from bit 0 up, with the size of what each puts on the bus."""

    name: str
    sizes: Mapping[str, int]

    def show(self, mask: int) -> str:
        return any_of(dict(enumerate(self.sizes)))(mask)

    def read(self, reader: Reader, size: int) -> int | None:
        """Read the mask. If it names exactly one algorithm, return that one's size."""
        chosen = reader.named(self.name, size, self.show)
        if chosen != "none":
            reader.highlight(f"{self.name}={chosen}")
        return self.sizes.get(chosen)


SIGNATURE_SIZES = {
    "rsa-ssa-2048": 256,
    "rsa-pss-2048": 256,
    "rsa-ssa-3072": 384,
    "rsa-pss-3072": 384,
    "ecdsa-p256": 64,
    "rsa-ssa-4096": 512,
    "rsa-pss-4096": 512,
    "ecdsa-p384": 96,
    "ecdsa-p521": 132,
}
# These are spelt as the settings that choose them are.
RESPONDER_SIGNATURE = Family("responder_signature", SIGNATURE_SIZES)
REQUESTER_SIGNATURE = Family("requester_signature", SIGNATURE_SIZES)
HASH = Family(
    "hash",
    {"sha256": 32, "sha384": 48, "sha512": 64, "sha3-256": 32, "sha3-384": 48, "sha3-512": 64},
)
KEY_EXCHANGE = Family(
    "key_exchange",
    {
        "ffdhe-2048": 256,
        "ffdhe-3072": 384,
        "ffdhe-4096": 512,
        "ecdhe-p256": 64,
        "ecdhe-p384": 96,
        "ecdhe-p521": 132,
    },
)
TAG_SIZE = 16
AEAD = Family("aead", dict.fromkeys(["aes-128-gcm", "aes-256-gcm", "chacha20-poly1305"], TAG_SIZE))
MEASUREMENT_HASH_BITS = dict(enumerate(["raw-only", *HASH.sizes]))
TABLES = {2: KEY_EXCHANGE, 3: AEAD, 4: REQUESTER_SIGNATURE}
TABLE_NAMES = {kind: family.name for kind, family in TABLES.items()} | {5: "key schedule"}
EXTERNAL_ALGORITHM_SIZE = 4


def version_text(version: int) -> str:
    return f"{version >> 4}.{version & 0xF}"


def version_entry_text(entry: int) -> str:
    return version_text(entry >> 8)


def version(reader: Reader, context: Context) -> None:
    reader.reserved(3)
    count = reader.number("number of versions", 1)
    offered = [reader.named("supported version", 2, version_entry_text) for _ in range(count)]
    reader.highlight(" ".join(offered))


def capabilities(reader: Reader, context: Context) -> None:
    """Both the request and the response."""
    reader.reserved(3)
    reader.number("time allowed for cryptography", 1, lambda exponent: f"2^{exponent} us")
    reader.reserved(2)
    show = any_of(CAPABILITY_BITS)
    context.sender.capabilities = reader.number("flags", 4, show)
    reader.highlight(show(context.sender.capabilities))
    if context.version >= SPDM_1_2:
        reader.number("largest transfer", 4)
        reader.number("largest message", 4)


def negotiate_algorithms(reader: Reader, context: Context) -> None:
    tables = _algorithms_head(reader, context)
    RESPONDER_SIGNATURE.read(reader, 4)
    HASH.read(reader, 4)
    reader.reserved(12)
    external = _external_counts(reader)
    reader.reserved(1)
    _measurement_log(reader, context)
    _algorithms_tail(reader, external, tables)


def algorithms(reader: Reader, context: Context) -> None:
    connection = context.connection
    tables = _algorithms_head(reader, context)
    reader.number("measurement hash", 4, any_of(MEASUREMENT_HASH_BITS))
    connection.responder.signature_size = RESPONDER_SIGNATURE.read(reader, 4)
    connection.hash_size = HASH.read(reader, 4)
    reader.reserved(11)
    _measurement_log(reader, context)
    external = _external_counts(reader)
    reader.reserved(2)
    sizes = _algorithms_tail(reader, external, tables)
    connection.exchange_size = sizes.get(KEY_EXCHANGE.name)
    connection.requester.signature_size = sizes.get(REQUESTER_SIGNATURE.name)


def _algorithms_head(reader: Reader, context: Context) -> int:
    tables = reader.number("number of tables", 1)
    reader.reserved(1)
    reader.number("length", 2)
    reader.number("measurement format", 1, any_of(DMTF_BIT))
    if context.version >= SPDM_1_2:
        other = reader.number("other parameters", 1, any_of(OTHER_BITS))
        # Each end decides this for the other.
        context.receiver.multiple_keys = bool(other >> MULTIPLE_KEYS & 1)
    else:
        reader.reserved(1)
    return tables


def _measurement_log(reader: Reader, context: Context) -> None:
    if context.version >= SPDM_1_3:
        reader.number("measurement log format", 1, any_of(DMTF_BIT))
    else:
        reader.reserved(1)


def _external_counts(reader: Reader) -> int:
    signatures = reader.number("number of external signature algorithms", 1)
    return signatures + reader.number("number of external hashes", 1)


def _algorithms_tail(reader: Reader, external: int, tables: int) -> dict[str, int | None]:
    reader.take("external algorithms", external * EXTERNAL_ALGORITHM_SIZE)
    sizes = {}
    for number in range(1, tables + 1):
        with reader.part(f"table {number}"):
            kind = reader.number("type", 1, one_of(TABLE_NAMES))
            counts = reader.number("sizes", 1, lambda n: f"{n >> 4}-byte mask, {n & 0xF} external")
            if family := TABLES.get(kind):
                sizes[family.name] = family.read(reader, counts >> 4)
            else:
                reader.number("choice", counts >> 4, any_of({0: "SPDM"}))
            reader.take("external algorithms", (counts & 0xF) * EXTERNAL_ALGORITHM_SIZE)
    return sizes

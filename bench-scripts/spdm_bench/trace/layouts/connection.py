"""What earlier messages settled, on which the layout of later ones depends."""

from dataclasses import dataclass, field

from spdm_bench.trace.fields import MalformedError

SPDM_1_2 = 0x12
SPDM_1_3 = 0x13
RANDOM_SIZE = 32


@dataclass
class End:
    capabilities: int = 0
    signature_size: int | None = None
    multiple_keys: bool = False
    wants_summary: bool = False
    """Whether this end's last request asked for a hash of the measurements."""
    wants_signature: bool = False
    chain: bytes = b""
    """As much of this end's certificate chain as it has sent."""


@dataclass
class Connection:
    requester: End = field(default_factory=End)
    responder: End = field(default_factory=End)
    hash_size: int | None = None
    exchange_size: int | None = None


@dataclass(frozen=True)
class Context:
    """One message's place. In an encapsulated request, the sender is the responder."""

    connection: Connection
    from_requester: bool
    version: int

    @property
    def sender(self) -> End:
        return self.connection.requester if self.from_requester else self.connection.responder

    @property
    def receiver(self) -> End:
        return self.connection.responder if self.from_requester else self.connection.requester

    @property
    def hash_size(self) -> int:
        return _negotiated("hash", self.connection.hash_size)

    @property
    def exchange_size(self) -> int:
        return _negotiated("key exchange", self.connection.exchange_size)

    @property
    def signature_size(self) -> int:
        return _negotiated("signature algorithm", self.sender.signature_size)


def _negotiated(kind: str, size: int | None) -> int:
    if size is None:
        raise MalformedError(f"no known {kind} was negotiated")
    return size

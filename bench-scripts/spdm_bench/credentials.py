"""Certificates and keys for both ends, made on the user's machine.

Each side has a folder with `chain.der` (root, intermediate and leaf, concatenated), `key.der`
(PKCS#8) and `root.der`, the root that it trusts for its peer.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID

from spdm_bench.errors import BenchError

Side = Literal["device", "guest"]
PrivateKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey

LIFETIME = timedelta(days=365)
# Longer than any run, so that no certificate expires between two of its boots.
RENEWAL_MARGIN = timedelta(days=30)
FILES = ("chain.der", "key.der", "root.der")
FIRMWARE_FOLDER = Path("lib/firmware/spdm")

NEW_KEY: dict[Side, Callable[[], PrivateKey]] = {
    "device": lambda: ec.generate_private_key(ec.SECP384R1()),
    "guest": lambda: rsa.generate_private_key(public_exponent=65537, key_size=3072),
}


@dataclass(frozen=True)
class Credentials:
    """The folders of two sides that trust each other."""

    device: Path
    guest: Path


@dataclass(frozen=True)
class _Identity:
    key: PrivateKey
    certificate: x509.Certificate


def ensure_credentials(cache: Path) -> Credentials:
    """Return the set kept in `cache`, making a new one when it is close to its end.

    A renewed set gets a folder of its own, because a running guest may still use the old one.
    """
    store = cache / "credentials"
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    now = datetime.now(UTC)
    for folder in sorted(store.glob("set-*")):
        kept = Credentials(folder / "device", folder / "guest")
        root = x509.load_der_x509_certificate((kept.guest / "root.der").read_bytes())
        if root.not_valid_before_utc <= now < root.not_valid_after_utc - RENEWAL_MARGIN:
            return kept
        if root.not_valid_after_utc < now:
            shutil.rmtree(folder)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=store))
    generate_credentials(draft)
    folder = draft.rename(store / draft.name.replace("draft-", "set-", 1))
    return Credentials(folder / "device", folder / "guest")


def generate_credentials(
    folder: Path, *, expired: Side | None = None, now: datetime | None = None
) -> Credentials:
    """Write a new, independent set below `folder`. The leaf of side `expired` has run out."""
    now = now or datetime.now(UTC)
    chains = {side: _new_chain(side, now, leaf_expired=side == expired) for side in NEW_KEY}
    peers: dict[Side, Side] = {"device": "guest", "guest": "device"}
    for side, chain in chains.items():
        contents = {
            "chain.der": b"".join(link.certificate.public_bytes(Encoding.DER) for link in chain),
            "key.der": chain[-1].key.private_bytes(
                Encoding.DER, PrivateFormat.PKCS8, NoEncryption()
            ),
            "root.der": chains[peers[side]][0].certificate.public_bytes(Encoding.DER),
        }
        (folder / side).mkdir(mode=0o700, parents=True)
        for name, content in contents.items():
            (folder / side / name).touch(mode=0o600)
            (folder / side / name).write_bytes(content)
    return Credentials(folder / "device", folder / "guest")


def pack_initrd(guest_folder: Path) -> bytes:
    """Pack the guest's files where the kernel's firmware loader finds them before any root."""
    with tempfile.TemporaryDirectory() as stage:
        firmware = Path(stage, FIRMWARE_FOLDER)
        firmware.mkdir(parents=True)
        for name in FILES:
            shutil.copy(guest_folder / name, firmware)
        names = sorted(str(path.relative_to(stage)) for path in Path(stage).rglob("*"))
        packed = subprocess.run(
            ["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet"],
            input="\n".join(names).encode(),
            cwd=stage,
            capture_output=True,
        )
    if packed.returncode != 0:
        raise BenchError(f"cpio could not pack the guest's credentials: {packed.stderr.decode()}")
    return packed.stdout


def _new_chain(side: Side, now: datetime, *, leaf_expired: bool) -> list[_Identity]:
    current = (now - timedelta(days=1), now + LIFETIME)
    past = (now - timedelta(days=30), now - timedelta(days=2))
    root = _issue(side, "root", None, current)
    intermediate = _issue(side, "intermediate", root, current)
    return [
        root,
        intermediate,
        _issue(side, "leaf", intermediate, past if leaf_expired else current),
    ]


def _issue(
    side: Side, role: str, issuer: _Identity | None, validity: tuple[datetime, datetime]
) -> _Identity:
    key = NEW_KEY[side]()
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"spdm-bench {side} {role}")])
    is_authority = role != "leaf"
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer.certificate.subject if issuer else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(validity[0])
        .not_valid_after(validity[1])
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .sign(issuer.key if issuer else key, hashes.SHA384())
    )
    return _Identity(key, certificate)

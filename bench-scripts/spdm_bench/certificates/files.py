"""Reads the files that settings name. Each error starts with the setting's name."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import load_der_private_key, load_pem_private_key

from spdm_bench.errors import InputError

LARGEST_FILE = 256 << 10
SHORTEST_PSK, LONGEST_PSK = 8, 64
PEM_MARK = b"-----BEGIN "
DER_LONG_LENGTH = 0x80


def read_certificates(setting: str, path: str) -> list[x509.Certificate]:
    """Return each certificate once, in the file's order."""
    content = _read(setting, path)
    try:
        if PEM_MARK in content:
            found = x509.load_pem_x509_certificates(_tidy_pem(content))
        else:
            found = [x509.load_der_x509_certificate(each) for each in _split_der(content)]
    except (ValueError, x509.InvalidVersion):
        raise InputError(
            f"{setting}: {path} holds no X.509 certificates in PEM or DER, or a damaged one"
        ) from None
    return list(dict.fromkeys(found))


def read_key(setting: str, path: str) -> PrivateKeyTypes:
    content = _read(setting, path)
    try:
        if PEM_MARK in content:
            return load_pem_private_key(_tidy_pem(content), password=None)
        return load_der_private_key(content, password=None)
    except TypeError:
        raise InputError(
            f"{setting}: {path} is encrypted. Decrypt it with `openssl pkey -in FILE -out NEW`"
        ) from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(
            f"{setting}: {path} holds no RSA or ECDSA private key in PEM or DER, or a damaged one"
        ) from None


def read_psk(setting: str, path: str) -> bytes:
    text = _read(setting, path).decode("utf-8-sig", errors="replace")
    try:
        psk = bytes.fromhex(re.sub(r"[\s:]", "", text).lower().removeprefix("0x"))
    except ValueError:
        raise InputError(f"{setting}: {path} must hold only hex digits, two a byte") from None
    if not SHORTEST_PSK <= len(psk) <= LONGEST_PSK:
        raise InputError(
            f"{setting}: {path} holds {len(psk)} bytes. A key has {SHORTEST_PSK} to {LONGEST_PSK}"
        )
    return psk


def _read(setting: str, path: str) -> bytes:
    file = Path(os.path.expanduser(path))
    try:
        # A pipe would block, or be empty at its second reading.
        if not file.is_file():
            problem = "is not a regular file" if file.exists() else "does not exist"
            raise InputError(f"{setting}: {path} {problem}")
        with file.open("rb") as opened:
            content = opened.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{setting}: cannot read {path}: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise InputError(f"{setting}: {path} is larger than {LARGEST_FILE >> 10} KiB")
    if not content.strip():
        raise InputError(f"{setting}: {path} is empty")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{setting}: {path} is in UTF-16. Save it as UTF-8")
    return content


def _tidy_pem(content: bytes) -> bytes:
    """Drop indentation and blank lines, which the parser takes for the end of a block's headers."""
    lines = (line.strip() for line in content.splitlines())
    return re.sub(rb"(DEK-Info:.*)", rb"\1\n", b"\n".join(filter(None, lines)))


def _split_der(content: bytes) -> Iterator[bytes]:
    """Cut concatenated DER values apart by their lengths. Their parser judges the rest."""
    while content.strip():
        size = 2 + int.from_bytes(content[1:2])
        if size >= 2 + DER_LONG_LENGTH:
            header = size - DER_LONG_LENGTH
            size = header + int.from_bytes(content[2:header])
        yield content[:size]
        content = content[size:]

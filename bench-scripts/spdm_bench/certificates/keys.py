"""Which key goes with which signature algorithm."""

from typing import Literal

from cryptography.hazmat.primitives.asymmetric import ec, rsa

from spdm_bench.errors import InputError

Side = Literal["device", "guest"]
PrivateKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey

SIGNATURE_SETTINGS: dict[Side, str] = {
    "device": "responder_signature",
    "guest": "requester_signature",
}
CURVES: dict[str, ec.EllipticCurve] = {"ecdsa-p256": ec.SECP256R1(), "ecdsa-p384": ec.SECP384R1()}
RSA_BITS = {"rsa-pss-2048": 2048, "rsa-pss-3072": 3072}


def new_key(signature: str) -> PrivateKey:
    if signature in CURVES:
        return ec.generate_private_key(CURVES[signature])
    return rsa.generate_private_key(public_exponent=65537, key_size=RSA_BITS[signature])


def describe_key(key: object) -> str:
    if isinstance(key, rsa.RSAPublicKey):
        return f"RSA {key.key_size}"
    if isinstance(key, ec.EllipticCurvePublicKey):
        return key.curve.name
    return type(key).__name__.removesuffix("PublicKey")


def signature_of(setting: str, key: object) -> str:
    """Return the signature algorithm of a public key, or refuse the setting that gave it."""
    signatures = {curve.name: name for name, curve in CURVES.items()}
    signatures |= {f"RSA {bits}": name for name, bits in RSA_BITS.items()}
    kind = describe_key(key)
    if kind not in signatures:
        raise InputError(f"{setting}: the key is {kind}. Use one of: {', '.join(signatures)}")
    return signatures[kind]

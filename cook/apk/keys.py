"""The signing key. Android takes an update only from the same signer, so a key is never replaced.

`cryptography` is imported where it is used, since most commands sign nothing.
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.support.messages import file_trouble
from hslview.formats.support.user_files import default_key_path

__all__ = ["SigningKey", "default_key_path", "load_key"]

_KEY_BITS = 2048
_LARGEST_FILE = 1 << 20
_JAVA_KEYSTORE = b"\xfe\xed\xfe\xed"
_ADVICE = "give a PEM or PKCS#12 file with an RSA key and its certificate, without a password"


@dataclass(frozen=True)
class SigningKey:
    certificate: bytes  # DER
    public_key: bytes  # DER, as SubjectPublicKeyInfo
    sign: Callable[[bytes], bytes] = field(repr=False, compare=False)  # PKCS#1 v1.5 with SHA-256


def load_key(path: Path | None = None) -> SigningKey:
    """Load the key in a file, or else the user's own, which is made at its first use."""
    advice = _ADVICE
    if path is None:
        path = default_key_path()
        advice = (
            "restore it from a backup, or move it away to get a new key "
            "(homes signed with the old one must then be uninstalled first)"
        )
        if not os.path.lexists(path):
            _create(path)
    try:
        with path.open("rb") as file:
            return _parse(file.read(_LARGEST_FILE))
    except OSError as error:
        trouble = file_trouble(error, path, advice)
        raise HslviewError(f"{path}: cannot read the key {trouble}") from error
    except FormatError as error:
        raise HslviewError(f"{path}: {error}; {advice}") from error


def _create(path: Path) -> None:
    """Write a new key without replacing one. Of two first runs at once, both use the winner's."""
    pem = _new_pem()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(".part", ".key-", path.parent)  # only its owner can read it
        try:
            _write(handle, pem)
            with suppress(FileExistsError):
                _publish(Path(name), path, pem)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise HslviewError(
            f"{path}: cannot make a signing key there ({error.strerror}); "
            "set HSLVIEW_CONFIG_DIR to a folder that you can write to, or give --key"
        ) from error


def _publish(partial: Path, path: Path, pem: bytes) -> None:
    try:
        # Each fails if the name is taken. On Windows a link would be locked by the key's readers.
        (os.rename if os.name == "nt" else os.link)(partial, path)
    except OSError:  # also where the file system has no links
        _write(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), pem)


def _write(handle: int, data: bytes) -> None:
    with os.fdopen(handle, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(handle)


def _new_pem() -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(public_exponent=65537, key_size=_KEY_BITS)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "hslview")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2020, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(2120, 1, 1, tzinfo=UTC),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)


@lru_cache(1)  # validating an RSA key takes 50 ms
def _parse(data: bytes) -> SigningKey:
    from cryptography import exceptions, x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import padding, rsa
    from cryptography.hazmat.primitives.serialization import pkcs12

    if data.startswith(_JAVA_KEYSTORE):
        raise FormatError("it is a Java keystore, which is not supported")
    try:
        if b"-----BEGIN" in data:
            key: object = serialization.load_pem_private_key(data, password=None)
            has_any = b"-----BEGIN CERTIFICATE" in data
            certificates = x509.load_pem_x509_certificates(data) if has_any else []
        else:
            key, own, others = pkcs12.load_key_and_certificates(data, password=None)
            certificates = [own, *others] if own else others
        public_keys = [certificate.public_key() for certificate in certificates]
    except TypeError as error:
        raise FormatError("the key has a password") from error
    except (ValueError, exceptions.UnsupportedAlgorithm, x509.InvalidVersion) as error:
        raise FormatError("it holds no key, or one that is damaged or has a password") from error
    if not isinstance(key, rsa.RSAPrivateKey):
        raise FormatError("it holds no RSA key")
    if key.public_key() not in public_keys:
        raise FormatError("it holds no certificate for its key")
    der, form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    return SigningKey(
        certificate=certificates[public_keys.index(key.public_key())].public_bytes(der),
        public_key=key.public_key().public_bytes(der, form),
        sign=lambda message: key.sign(message, padding.PKCS1v15(), hashes.SHA256()),
    )

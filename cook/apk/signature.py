"""APK Signature Scheme v2: writing it, and verifying it or its successor v3.

Below, `[x]` is a u32 length and then x. The signing block is a u64 size, pairs of (u64 length,
u32 id, value), the size again and a magic. The value of the v2 pair is

    [[ [signed] [[algorithm [signature]]] [public key] ]]
    signed = [[algorithm [digest]]] [[certificate]] [attributes]
"""

import hashlib
import struct
from collections.abc import Iterator
from typing import NamedTuple

from hslview.cook.apk import container
from hslview.cook.apk.container import Sections
from hslview.cook.apk.keys import SigningKey
from hslview.formats.errors import FormatError
from hslview.formats.reading.binary import Reader
from hslview.formats.reading.limits import Limit
from hslview.formats.support.arrays import Buffer

_MAGIC = b"APK Sig Block 42"
_V2, _V3 = 0x7109871A, 0xF05368C0
_CHUNK = 1 << 20
_SIGNERS = Limit("signers", 10)


class _Algorithm(NamedTuple):
    scheme: str
    hash: str


_RSA_SHA256 = 0x0103
_ALGORITHMS = {
    0x0101: _Algorithm("pss", "sha256"),
    0x0102: _Algorithm("pss", "sha512"),
    _RSA_SHA256: _Algorithm("pkcs1", "sha256"),
    0x0104: _Algorithm("pkcs1", "sha512"),
    0x0201: _Algorithm("ecdsa", "sha256"),
    0x0202: _Algorithm("ecdsa", "sha512"),
    0x0301: _Algorithm("dsa", "sha256"),
}


def signing_block(sections: Sections, key: SigningKey) -> bytes:
    algorithm = struct.pack("<I", _RSA_SHA256)
    digests = _list(algorithm + _sized(_digest(sections, "sha256")))
    signed = digests + _list(key.certificate) + _sized(b"")
    signer = _sized(signed) + _list(algorithm + _sized(key.sign(signed))) + _sized(key.public_key)
    pair = struct.pack("<I", _V2) + _list(signer)
    size = struct.pack("<Q", 8 + len(pair) + 8 + len(_MAGIC))
    return size + struct.pack("<Q", len(pair)) + pair + size + _MAGIC


def verify(apk: Buffer) -> None:
    """Verify every v2 and v3 signature of an APK, or raise a FormatError that names the fault."""
    sections, block = _split(memoryview(apk))
    schemes = {scheme: value for scheme, value in _pairs(block) if scheme in (_V2, _V3)}
    if not schemes:
        raise FormatError("it has no v2 or v3 signature")
    for scheme, value in schemes.items():
        signers = list(_items(value))
        _SIGNERS.check(len(signers))
        if not signers:
            raise FormatError("its signature has no signer")
        for signer in signers:
            _verify_signer(signer, scheme, sections)


def certificate(apk: Buffer) -> bytes:
    """Return the certificate of an APK's first signer, without verifying the signature."""
    _, block = _split(memoryview(apk))
    signers = (each for id_, value in _pairs(block) if id_ in (_V2, _V3) for each in _items(value))
    signed = Reader(_field(Reader(next(signers, b""))))
    _field(signed)  # the digests
    return _field(Reader(_field(signed)))


def _sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def _list(item: bytes) -> bytes:
    return _sized(_sized(item))


def _field(reader: Reader) -> bytes:
    return bytes(reader.take(reader.u32()))


def _items(reader: Reader) -> Iterator[bytes]:
    items = Reader(_field(reader))
    while items.remaining:
        yield _field(items)


def _by_algorithm(reader: Reader) -> dict[int, bytes]:
    return {item.u32(): _field(item) for item in map(Reader, _items(reader))}


def _digest(sections: Sections, hash_name: str) -> bytes:
    digests = []
    for section in (sections.entries, sections.directory, sections.end):
        for start in range(0, len(section), _CHUNK):
            chunk = memoryview(section)[start : start + _CHUNK]
            digest = hashlib.new(hash_name, struct.pack("<BI", 0xA5, len(chunk)))
            digest.update(chunk)
            digests.append(digest.digest())
    header = struct.pack("<BI", 0x5A, len(digests))
    return hashlib.new(hash_name, header + b"".join(digests)).digest()


def _split(apk: memoryview) -> tuple[Sections, memoryview]:
    """Split an APK into its sections as they were signed, and the pairs of its signing block."""
    tail = bytes(apk[-(container.END_SIZE + 0xFFFF) :])
    if container.END_MAGIC not in tail:
        raise FormatError("it is not a whole zip")
    end_at = len(apk) - len(tail) + tail.rindex(container.END_MAGIC)
    directory_size, directory_at, comment_size = Reader(apk, end_at).unpack("12x2IH")
    ends_well = end_at + container.END_SIZE + comment_size == len(apk)
    if directory_at + directory_size != end_at or not ends_well:
        raise FormatError("stray bytes lie before or after the zip's end record")
    footer_at = directory_at - 8 - len(_MAGIC)
    if footer_at < 0 or apk[footer_at + 8 : directory_at] != _MAGIC:
        raise FormatError("it has no v2 or v3 signature")
    size = Reader(apk, footer_at).u64()
    block_at = directory_at - size - 8
    if not 0 <= block_at <= footer_at - 8 or Reader(apk, block_at).u64() != size:
        raise FormatError("its signing block is damaged")
    end = container.with_directory_at(apk[end_at:], block_at)
    return Sections(apk[:block_at], apk[directory_at:end_at], end), apk[block_at + 8 : footer_at]


def _pairs(block: memoryview) -> Iterator[tuple[int, Reader]]:
    reader = Reader(block)
    while reader.remaining:
        pair = Reader(reader.take(reader.u64()))
        yield pair.u32(), pair


def _verify_signer(data: bytes, scheme: int, sections: Sections) -> None:
    signer = Reader(data)
    signed = _field(signer)
    if scheme == _V3:
        signer.take(8)  # the lowest and highest Android version that it is for
    signatures, public_key = _by_algorithm(signer), _field(signer)
    known = [number for number in signatures if number in _ALGORITHMS]
    if not known:
        raise FormatError("it is signed with an unknown algorithm")
    fields = Reader(signed)
    digests, certificate = _by_algorithm(fields), next(_items(fields), b"")
    for number in known:
        algorithm = _ALGORITHMS[number]
        _verify_signature(algorithm, signatures[number], signed, public_key, certificate)
        if digests.get(number) != _digest(sections, algorithm.hash):
            raise FormatError("it was changed after it was signed")


def _verify_signature(
    algorithm: _Algorithm, signature: bytes, signed: bytes, public_key: bytes, certificate: bytes
) -> None:
    from cryptography import exceptions
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import dsa, ec, padding, rsa

    # Not parsed: Android takes certificates that stricter libraries refuse.
    if public_key not in certificate:
        raise FormatError("its certificate is for another key")
    hash_ = hashes.SHA256() if algorithm.hash == "sha256" else hashes.SHA512()
    try:
        match algorithm.scheme, serialization.load_der_public_key(public_key):
            case "pkcs1", rsa.RSAPublicKey() as key:
                key.verify(signature, signed, padding.PKCS1v15(), hash_)
            case "pss", rsa.RSAPublicKey() as key:
                pss = padding.PSS(padding.MGF1(hash_), hash_.digest_size)
                key.verify(signature, signed, pss, hash_)
            case "ecdsa", ec.EllipticCurvePublicKey() as curve_key:
                curve_key.verify(signature, signed, ec.ECDSA(hash_))
            case "dsa", dsa.DSAPublicKey() as dsa_key:
                dsa_key.verify(signature, signed, hash_)
            case _:
                raise exceptions.InvalidSignature
    except (exceptions.InvalidSignature, exceptions.UnsupportedAlgorithm, ValueError) as error:
        raise FormatError("its signature was not made by its key") from error

"""Changes to a file that get past its zip, its JSON and its checksums, to the code behind them."""

import json
import re
import struct
import zipfile
import zlib

import numpy as np

from hslview.formats.codecs import acl
from tests.formats.v205.builders import files_of, zipped

# Finite numbers get through more checks than NaN does, and those just inside a limit most of all.
_REALS = (0.0, -1.0, 1e-44, 1e-30, 1e-7, 7e4, 1e7, 9e9, -9e9, 1e30, 3e38, -3e38)
_NOT_FINITE = (float("nan"), float("inf"))
_WHOLES = (0, 1, 2, 3, 4, 7, 255, 256, 0xFFFF, 1 << 16, 1 << 24, 2**31 - 1, 2**31, 2**32 - 1)
_TEXTS = ("", "\ud800", "\0\x1b[2J\n", "../../x", "{0}%s", "é" * 70_000)
_VALUES = (None, True, [], [[]], {}, {"x": {}}, 1e308, 2**64, 10**400, *_NOT_FINITE)
_SIGNALLING_NAN = 0x7F800001
_NUMBER = re.compile(rb"-?\d+(\.\d+)?")
_SPIRV_MAGIC = b"\x03\x02\x23\x07"
_ACL_TAG = acl.TAG.to_bytes(4, "little")


def scrambled(data, rng):
    """Blind damage. Under atheris, libFuzzer's guided mutator takes its place."""
    at = rng.randrange(len(data) + 1)
    if rng.random() < 0.1:
        return data[:at]
    return data[:at] + rng.randbytes(1) + data[at + rng.choice((0, 1, 1, 1, 1, 2)) :]


def mutate(data, rng, scramble=scrambled):
    """One change to one file, however deep in zips it lies."""
    if data[:2] == b"PK" and rng.random() < 0.97 and (files := _unzipped(data)):
        name = rng.choices(list(files), [len(each) ** 0.3 + 1 for each in files.values()])[0]
        files[name] = mutate(files[name], rng, scramble) if rng.random() < 0.98 else b""
        return zipped(files)
    return mutate_bytes(data, rng, scramble)


def mutate_shaders(data, rng, scramble=scrambled):
    """One change to one word of the SPIR-V in a scene.zip."""
    files = _unzipped(data)
    names = [name for name, each in files.items() if _SPIRV_MAGIC in each]
    if not names:
        return mutate(data, rng, scramble)
    name = rng.choice(names)
    words = np.frombuffer(files[name], "<u4", len(files[name]) // 4).copy()
    at = rng.randrange(min(files[name].find(_SPIRV_MAGIC) // 4, len(words) - 1), len(words))
    near = words[max(at - 30, 0) : at + 30].tolist()  # mostly ids that are in scope
    words[at] = rng.choice(rng.choice((near, near, _WHOLES)))
    return zipped(files | {name: words.tobytes()})


def mutate_bytes(data, rng, scramble=scrambled):
    if len(data) < 8 or rng.random() < 0.2:
        return _resealed(scramble(data, rng))
    if data[:1] in b"{[":
        return _with_odd_json(data, rng)
    if data.isascii() and b"\0" not in data and (numbers := list(_NUMBER.finditer(data))):
        start, end = rng.choice(numbers).span()
        return data[:start] + str(rng.choice(_REALS + _NOT_FINITE)).encode() + data[end:]
    return _resealed(rng.choice((_with_odd_reals, _with_odd_whole))(data, rng))


def _unzipped(data):
    try:
        return files_of(data)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        return {}


def _with_odd_reals(data, rng):
    """Changes a run of what look like floats, at any alignment."""
    every_offset = np.ndarray(len(data) - 3, "<u4", data, strides=1)
    exponents = every_offset >> 23 & 0xFF
    likely = np.flatnonzero((exponents > 120) & (exponents < 132))
    if not len(likely):
        return _with_odd_whole(data, rng)
    at, changed = int(rng.choice(likely)), bytearray(data)
    value = rng.choice(_REALS + _NOT_FINITE)
    for offset in range(at, len(data) - 3, 4)[: rng.choice((1, 1, 1, 3, 12))]:
        struct.pack_into("<f", changed, offset, value)
    return bytes(changed)


def _with_odd_whole(data, rng):
    """Changes a count, an offset or an index. Padding is mostly passed over."""
    filled = np.flatnonzero(np.frombuffer(data, np.uint8))
    at = int(rng.choice(filled)) if len(filled) else 0
    at = max(at - rng.choice((0, 0, at % 4, 4)), 0)
    size = rng.choice((1, 2, 4, 4))
    old = int.from_bytes(data[at : at + size], "little")
    nearby = (old - 1, old + 1, old - 4, old + 4, old * 2)
    new = rng.choice(rng.choice((nearby, (*_WHOLES, _SIGNALLING_NAN))))
    return data[:at] + (new % 256**size).to_bytes(size, "little") + data[at + size :]


def _with_odd_json(data, rng):
    try:
        holder = [json.loads(data)]
    except (ValueError, RecursionError):
        return scrambled(data, rng)
    containers, places = [holder], []
    for each in containers:
        for key in each if isinstance(each, dict) else range(len(each)):
            places += [(each, key)] * (4 if isinstance(each[key], float) else 1)
            containers += [each[key]] if isinstance(each[key], dict | list) else []
    (container, key), (other, other_key) = rng.choice(places), rng.choice(places)
    old = container[key]
    alike = {float: _REALS, int: _WHOLES, str: _TEXTS}.get(type(old), _VALUES)
    if isinstance(old, list):
        alike = (old * 2, old[1:], old[::-1], [rng.choice(_REALS)] * len(old))
    borrowed = json.loads(json.dumps(other[other_key]))
    container[key] = rng.choice(rng.choice((alike, alike, alike, _VALUES, [borrowed])))
    return json.dumps(holder[0]).encode()


def _resealed(data):
    """With the hash of any ACL clip, or the checksums of a PNG, made right again."""
    sealed = bytearray(data)
    if (start := data.find(_ACL_TAG) - 8) >= 0:
        (size,) = struct.unpack_from("<I", data, start)
        struct.pack_into("<I", sealed, start + 4, acl.fnv1a(data[start + 8 : start + max(size, 9)]))
    at = 8 if data.startswith(b"\x89PNG") else len(data)
    while (end := at + 8 + int.from_bytes(data[at : at + 4])) + 4 <= len(data):
        struct.pack_into(">I", sealed, end, zlib.crc32(data[at + 4 : end]))
        at = end + 4
    return bytes(sealed)

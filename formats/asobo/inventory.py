"""What a BigFile holds, for listing and for taking out. Nothing is decoded until it is read."""

import io
import json
import wave
from collections import Counter
from functools import partial
from typing import Any

from PIL import Image

from hslview.formats.asobo.bigfile.container import BigFile
from hslview.formats.asobo.bigfile.names import Names
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.bigfile.versions import game_of
from hslview.formats.asobo.models.bitmaps import read_texture
from hslview.formats.asobo.terrain.maps import read_samples
from hslview.formats.codecs import images
from hslview.formats.errors import FormatError
from hslview.formats.scene import Attachment

_STEREO = 0x4
_HIGHEST_SAMPLE_RATE = 384_000


def unique_names(file: BigFile, names: Names) -> dict[StoredObject, str]:
    """Name each object uniquely: a short name that repeats gets its class, or else its id."""
    labels = {stored: stored.label(names) for stored in file.objects.values()}
    anywhere = Counter(label.casefold() for label in labels.values())
    in_class = Counter((label.casefold(), stored.kind) for stored, label in labels.items())
    for stored, label in labels.items():
        if in_class[label.casefold(), stored.kind] > 1:
            labels[stored] = f"{label}.{stored.id:08X}"
        elif anywhere[label.casefold()] > 1:
            labels[stored] = f"{label}.{stored.kind}"
    return labels


def details(file: BigFile, listed: dict[StoredObject, str]) -> dict[str, Any]:
    by_class: dict[str, list[str]] = {}
    for stored in sorted(listed, key=lambda stored: stored.kind):
        by_class.setdefault(stored.kind, []).append(listed[stored])
    return {
        "game": game_of(file.version),
        "version": file.version,
        "container": {
            "blocks": file.blocks,
            "pool_copies": file.pool_copies,
            "compressed_objects": sum(stored.packed for stored in listed),
        },
        "classes": {kind: len(members) for kind, members in by_class.items()},
        "objects": by_class,
    }


def structure(file: BigFile) -> list[str]:
    return [
        f"{each.id:08X} {each.kind} at byte {each.offset}: link header {len(each.link_header)}, "
        f"body {each.size}, stored {len(each.stored_body)}"
        for each in file.objects.values()
    ]


def attachments(
    listed: dict[StoredObject, str], names: Names, drawn: set[StoredObject]
) -> list[Attachment]:
    """Every object as JSON, sounds as WAV, and as PNG the maps and the bitmaps not `drawn`."""
    objects, media = [], []
    for stored, name in listed.items():
        aliases = (f"{stored.id:08X}", stored.label(names), names.get(stored.id, name))
        read = partial(_as_json, stored, names)
        objects.append(
            Attachment(name=name, kind="object", suffix=".json", read=read, aliases=aliases)
        )
        if stored.layout and stored.kind == "Bitmap_Z" and stored not in drawn:
            read = partial(_as_png, stored)
            media.append(Attachment(name=name, kind="texture", suffix=".png", read=read))
        elif stored.layout and stored.kind == "Sound_Z":
            read = partial(_as_wav, stored)
            media.append(Attachment(name=name, kind="sound", suffix=".wav", read=read))
        elif stored.layout and stored.kind == "Binary_Z":
            read = partial(_map_as_png, stored)
            media.append(Attachment(name=name, kind="map", suffix=".png", read=read))
    return objects + media


def raw_bodies(listed: dict[StoredObject, str]) -> list[Attachment]:
    """Each object's unpacked body, for a file whose classes are not decoded."""
    return [
        Attachment(name=name, kind="raw-object", suffix=".bin", read=partial(_raw, stored))
        for stored, name in listed.items()
    ]


def _raw(stored: StoredObject) -> bytes:
    return bytes(stored.body())


def _as_json(stored: StoredObject, names: Names) -> bytes:
    return json.dumps(stored.to_json(names), allow_nan=False).encode()


def _as_png(stored: StoredObject) -> bytes:
    return images.to_png(images.decode(read_texture(stored, "")))


def _map_as_png(stored: StoredObject) -> bytes:
    """Encode the samples, unscaled, as 16-bit grey."""
    output = io.BytesIO()
    Image.fromarray(read_samples(stored.fields())).save(output, "PNG", compress_level=3)
    return output.getvalue()


def _as_wav(stored: StoredObject) -> bytes:
    sound = stored.fields()
    if not 0 < sound["sample_rate"] <= _HIGHEST_SAMPLE_RATE:
        raise FormatError(f"a sample rate of {sound['sample_rate']:,} Hz is not plausible")
    output = io.BytesIO()
    with wave.open(output, "wb") as file:
        file.setnchannels(2 if sound["flags"] & _STEREO else 1)
        file.setsampwidth(2)
        file.setframerate(sound["sample_rate"])
        file.writeframes(sound["samples"])
    return output.getvalue()

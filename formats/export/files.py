"""A scene's textures, sounds and attachments as ordinary files in one folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from hslview.formats.codecs import images
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.pictures import cube_face
from hslview.formats.scene import Attachment, Scene, Sound
from hslview.formats.support.messages import listing
from hslview.formats.support.output import refuse_overwriting, write_atomically
from hslview.formats.texture import Texture

_UNSAFE = re.compile(r"[^\w .+()-]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_OLD_SUFFIXES = re.compile(r"(\.(png|jpe?g|webp|bmp|ktx2?|astc|opa|ogg|wav|mp3|flac))+$", re.I)
_NAME_BYTES = 120
_SOUND_SUFFIXES = {b"OggS": ".ogg", b"RIFF": ".wav", b"fLaC": ".flac"}


def extract(
    scene: Scene, folder: Path, *, overwrite: bool = False, inputs: Sequence[str | Path] = ()
) -> tuple[list[Path], list[Finding]]:
    """Write each asset to `folder`/KIND/NAME, and return the paths written.

    If any would replace one of `inputs`, or a file without `overwrite`, or pass through a link,
    none is written.
    """
    textures = list(_textures(scene))
    assets = [*textures, *map(_sound, scene.sounds), *scene.attachments]
    paths = _paths(assets, folder)
    _refuse_obstacles(paths, overwrite)
    for path in paths:
        refuse_overwriting(path, inputs)
    findings: list[Finding] = []
    written = []
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        # Only our own decoders are known to be safe on several threads.
        jobs = {each: pool.submit(_write, each, paths[i]) for i, each in enumerate(textures)}
        for asset, path in zip(assets, paths, strict=True):
            with skipping_damage(findings, asset.name):
                written.append(jobs[asset].result() if asset in jobs else _write(asset, path))
    finally:
        pool.shutdown(cancel_futures=True)  # after Ctrl-C or a full disk, start no more
    return written, findings


def _write(asset: Attachment, path: Path) -> Path:
    write_atomically(path, asset.read())
    return path


def _textures(scene: Scene) -> Iterator[Attachment]:
    for texture in scene.textures:
        cube = texture.faces > 1
        for face in [cube_face(texture, i) for i in range(texture.faces)] if cube else [texture]:
            yield Attachment(
                name=face.name, kind="texture", suffix=".png", read=partial(_png, face)
            )


def _sound(sound: Sound) -> Attachment:
    suffix = _SOUND_SUFFIXES.get(bytes(sound.data[:4]), ".mp3")
    return Attachment(name=sound.name, kind="sound", suffix=suffix, read=partial(bytes, sound.data))


def _png(texture: Texture) -> bytes:
    return images.to_png(images.decode(texture))


def _paths(assets: list[Attachment], folder: Path) -> list[Path]:
    """Choose a path for each asset, unique even where case and accent form do not count."""
    taken: Counter[str] = Counter()
    paths = []
    for asset in assets:
        stem = _OLD_SUFFIXES.sub("", asset.name.removesuffix(asset.suffix))
        stem, kind = _safe_name(stem) or asset.kind, f"{asset.kind}s"
        key = unicodedata.normalize("NFKD", f"{kind}/{stem}{asset.suffix}".upper()).casefold()
        taken[key] += 1
        number = f"#{taken[key]}" if taken[key] > 1 else ""  # no safe name holds a #
        paths.append(folder / kind / f"{stem}{number}{asset.suffix}")
    return paths


def _safe_name(name: str) -> str:
    """Make a name safe as a file name on any system. A long one keeps its end, which says most."""
    plain = _UNSAFE.sub("_", unicodedata.normalize("NFC", name))
    plain = plain.encode()[-_NAME_BYTES:].decode(errors="ignore").strip(" ._-")
    return f"_{plain}" if _WINDOWS_DEVICE.match(plain) else plain


def _refuse_obstacles(paths: list[Path], overwrite: bool) -> None:
    for parent in dict.fromkeys(path.parent for path in paths):
        # Unlike a test for a symbolic link, this also sees a Windows junction.
        real, above = os.path.realpath(parent), os.path.realpath(parent.parent)
        if Path(real).parent != Path(above):
            raise HslviewError(f"{parent}: it is a link out of the folder; choose another folder")
    # With `overwrite`, a link in a file's place is itself replaced, never followed.
    if not overwrite and (existing := [path for path in paths if os.path.lexists(path)]):
        advice = "pass --overwrite or choose another folder"
        raise HslviewError(f"{listing([*map(str, existing)], 1)}: already there; {advice}")

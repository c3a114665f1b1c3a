"""Stored textures as the headset would sample them: the largest stream, HDR, sRGB or not."""

import posixpath
import re
from dataclasses import replace
from functools import cache

import numpy as np

from hslview.formats.codecs import astc, images
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v205.assets.texture import FORMATS, TextureAsset, read_texture
from hslview.formats.v205.package import Asset, Content, Package
from hslview.formats.v205.refs import AssetRef

GUESSED_FORMAT = Code(
    "texture-format-guessed",
    Severity.WARNING,
    "A texture's header does not account for its texels, so their length decides how it is read.",
)
SAMPLED_AS_LINEAR = Code(
    "texture-sampled-as-linear",
    Severity.WARNING,
    "A texture has no version, so it is shown washed out, as headsets are reported to show it.",
)

_STREAM_FOLDER = "/__tex_sub_targets__"
_SIZE_LIMIT = re.compile(
    r"\.max([1-9][0-9]{0,4})\.png$"
)  # as our cook names a texture that it shrank
_SETUP_HOME_PACKAGE = 6884768732059514706  # older than texture versions, and not washed out


class TextureCache:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._streams = cache(_streams_by_folder)
        self.numbers = cache(_numbers)
        self.linear = cache(_linear)

    def get(self, ref: AssetRef, user: str) -> Texture | None:
        return self._package.load(ref, self._load, "texture", user)

    def _load(self, asset: Asset) -> Texture:
        findings, content = self._package.findings, asset.content
        stored = self._package.parsed(asset, read_texture)
        texture = to_model(stored, asset.name, asset.path, findings)
        folder = posixpath.dirname(content.file_name(asset.entry.path) or "")
        for name in self._streams(content).get(folder, ()):
            with skipping_damage(findings, name):
                larger = to_model(
                    read_texture(content.files.view(name)), asset.name, name, findings
                )
                texture = max(texture, larger, key=lambda each: each.width * each.height)
        is_old = stored.version < 2 and asset.entry.ref.package != _SETUP_HOME_PACKAGE
        if is_old and texture.srgb and not texture.is_float:
            texture.srgb = False
            findings.append(
                SAMPLED_AS_LINEAR(
                    f"{asset.path} lacks version 2, and is washed out", asset=asset.path
                )
            )
        return texture


def to_model(stored: TextureAsset, name: str, path: str, findings: list[Finding]) -> Texture:
    texture = stored.to_texture(name)
    if limit := _SIZE_LIMIT.search(name):
        texture.size_limit = int(limit[1])
    if texture.encoding is Encoding.ASTC:
        # The codes of HDR formats are unknown. With one of those, a source's suffix is a hint.
        hinted = stored.format not in FORMATS and name.lower().endswith((".hdr", ".exr"))
        if hinted or astc.has_hdr_blocks(texture):
            texture.encoding = Encoding.ASTC_HDR
    if not stored.is_as_declared:
        declared = f"format {stored.format} with {stored.level_count} levels"
        found = f"{texture.format_name} with {len(texture.levels)}"
        findings.append(
            GUESSED_FORMAT(f"{name} declares {declared}, and is read as {found}", asset=path)
        )
    return texture


def _streams_by_folder(content: Content) -> dict[str, list[str]]:
    streams: dict[str, list[str]] = {}
    for name in content.files.names:
        folder, found, rest = name.partition(_STREAM_FOLDER)
        if found and posixpath.basename(rest).startswith("stream"):
            streams.setdefault(folder, []).append(name)
    return streams


def _linear(texture: Texture) -> Texture:
    """The texture with its bytes read as they are, whatever its format says."""
    return replace(texture, srgb=False) if texture.srgb and not texture.is_float else texture


def _numbers(texture: Texture) -> Floats:
    """The texels of a texture that holds data, such as a VAT."""
    texels = images.decode(texture)
    return texels if texture.is_float else texels / np.float32(255)

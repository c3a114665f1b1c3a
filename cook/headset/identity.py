"""Telling Meta's own Haven from a cook that has taken its name.

Meta's signer is not known, so an APK counts as the original unless something shows it to be a cook.
"""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass

from hslview.cook.apk import MANIFEST_ENTRY, SCENE_ENTRY, android_manifest, keys, signature
from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.reading.zip_archive import ZipArchive
from hslview.formats.support.user_files import default_key_path

_OUR_ASSET = re.compile(r"/hslview_")
# Quest Home Editor keeps its session in the APK, and puts two shaders of its own in every cook.
_EDITOR_SESSION = "assets/_editor_session.hsledit"
_EDITOR_ASSET = re.compile(r"/(wispscale|unlitcutouttree)\.surface/")


@dataclass(frozen=True, kw_only=True)
class Identity:
    package: str | None = None
    version: str | None = None
    kind: str | None = None  # combined, footprint or vista
    signer: str | None = None  # the SHA-256 of its certificate
    cook_mark: str | None = None  # what shows it to be a cook; completes "It is a cook: …"


def fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()


def own_signer() -> str | None:
    """Return the fingerprint of the user's key, without making a key if there is none."""
    with suppress(HslviewError):
        return fingerprint(keys.load_key(default_key_path()).certificate)
    return None


def identify(data: bytes) -> Identity:
    try:
        apk = ZipArchive(data)
    except FormatError:
        return Identity(cook_mark="it is not a whole APK")
    manifest, signer, assets = android_manifest.Element(""), None, []
    with suppress(FormatError):
        manifest = android_manifest.read(apk.view(MANIFEST_ENTRY))
    with suppress(FormatError):
        signer = fingerprint(signature.certificate(data))
    with suppress(FormatError):
        assets = ZipArchive(apk.view(SCENE_ENTRY)).names
    package, version = (manifest.attributes.get(name) for name in ("package", "versionName"))
    kind = android_manifest.meta_data(manifest).get(android_manifest.PACKAGE_TYPE)
    marks = {
        "it is signed with your key": signer and signer == own_signer(),
        "hslview made it": any(map(_OUR_ASSET.search, assets)),
        "Quest Home Editor made it": _EDITOR_SESSION in apk
        or any(map(_EDITOR_ASSET.search, assets)),
        f"its type is {kind}, not footprint": kind not in (None, "footprint"),
    }
    return Identity(
        package=_text(package),
        version=_text(version),
        kind=_text(kind),
        signer=signer,
        cook_mark=next((mark for mark, found in marks.items() if found), None),
    )


def _text(value: object) -> str | None:
    return None if value is None else str(value)

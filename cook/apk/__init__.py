"""Wraps a scene.zip as an APK that Android will install: manifest, alignment and signature."""

import re
from collections.abc import Mapping

from hslview.cook.apk import android_manifest, container, signature
from hslview.cook.apk.keys import SigningKey, default_key_path, load_key
from hslview.formats.errors import HslviewError

__all__ = [
    "MANIFEST_ENTRY",
    "SCENE_ENTRY",
    "SigningKey",
    "check_package_name",
    "default_key_path",
    "load_key",
    "package",
]

MANIFEST_ENTRY = "AndroidManifest.xml"
SCENE_ENTRY = "assets/scene.zip"

_PACKAGE_NAME = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", re.ASCII)
_LONGEST_PACKAGE_NAME = 223  # Android names a folder after it
_HIGHEST_VERSION_CODE = 2**31 - 1


def check_package_name(name: str) -> None:
    if not _PACKAGE_NAME.fullmatch(name) or len(name) > _LONGEST_PACKAGE_NAME:
        raise HslviewError(
            f"{name!r} is not an Android package name; give two or more words of letters, digits "
            f"and _, each starting with a letter, in at most {_LONGEST_PACKAGE_NAME} characters, "
            "such as com.environment.reef"
        )


def package(
    scene_zip: bytes,
    *,
    package: str,
    label: str,
    key: SigningKey | None,
    version_code: int = 1,
    assets: Mapping[str, bytes] | None = None,
) -> bytes:
    """Build an APK, the same bytes each time. Without a key it opens but does not install."""
    check_package_name(package)
    if not 1 <= version_code <= _HIGHEST_VERSION_CODE:
        raise HslviewError(f"version code {version_code} is not from 1 to {_HIGHEST_VERSION_CODE}")
    manifest = android_manifest.write(android_manifest.for_home(package, label, version_code))
    sections = container.write({MANIFEST_ENTRY: manifest, SCENE_ENTRY: scene_zip, **(assets or {})})
    return sections.joined(signature.signing_block(sections, key) if key else b"")

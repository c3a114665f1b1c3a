import io
import random
import subprocess
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hslview.cook import apk
from hslview.cook.apk import android_manifest, signature
from hslview.formats.errors import FormatError, HslviewError

SCENE = random.Random(1).randbytes(2_500_001)  # three of the signature's chunks


@pytest.fixture(scope="module")
def key():
    return apk.load_key()


def build(key, scene=SCENE, **arguments):
    return apk.package(scene, key=key, **{"package": "com.example.a", "label": "A"} | arguments)


def judge(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def test_android_tools_accept_the_package(key, tool, tmp_path):
    path = tmp_path / "home.apk"
    path.write_bytes(build(key, label="Récif 珊瑚 🐠", version_code=893496619))
    verdict = judge(tool("apksigner"), "verify", "--verbose", path)
    assert "(APK Signature Scheme v2): true" in verdict
    judge(tool("zipalign"), "-c", "4", path)
    badging = judge(tool("aapt"), "dump", "badging", path)
    assert "package: name='com.example.a' versionCode='893496619'" in badging
    assert "targetSdkVersion:'34'" in badging
    tree = judge(tool("aapt"), "dump", "xmltree", path, apk.MANIFEST_ENTRY)
    assert 'android:label(0x01010001)="Récif 珊瑚 🐠"' in tree
    assert 'android:value(0x01010024)="combined"' in tree
    assert "android:hasCode(0x0101000c)=(type 0x12)0x0" in tree


def test_the_scene_is_stored_as_given_and_the_bytes_repeat(key):
    data = build(key)
    assert data == build(apk.load_key())
    assert zipfile.ZipFile(io.BytesIO(data)).read(apk.SCENE_ENTRY) == SCENE
    assert data.index(SCENE[:64]) % 4 == 0


@pytest.mark.parametrize("name", ["", "home", "com.1st", "com..a", "com.a-b", "com.é", "a.b\n"])
def test_a_bad_package_name_is_refused(name):
    with pytest.raises(HslviewError, match="not an Android package name"):
        build(None, package=name)


def test_a_label_of_any_file_name_is_written():
    data = build(None, b"", label="a\udcff\n" + "b" * 70_000)
    manifest = android_manifest.read(zipfile.ZipFile(io.BytesIO(data)).read(apk.MANIFEST_ENTRY))
    assert manifest.named("application")[0].attributes["label"] == "a" + "b" * 199


def test_an_unsigned_package_does_not_verify():
    with pytest.raises(FormatError, match="no v2 or v3 signature"):
        signature.verify(build(None))


def test_a_change_to_any_byte_breaks_the_signature(key):
    data = build(key, b"scene")
    signature.verify(data)
    for position in range(0, len(data), 3):
        changed = bytearray(data)
        changed[position] ^= 0x10
        with pytest.raises(FormatError):
            signature.verify(bytes(changed))
    with pytest.raises(FormatError, match="stray bytes"):
        signature.verify(data + b"\0")


@pytest.mark.parametrize(
    ("kind", "v2"), [(("rsa:2048",), "true"), (("ec", "-pkeyopt", "group:P-384"), "false")]
)
def test_what_apksigner_signs_verifies_until_it_is_changed(kind, v2, tool, tmp_path):
    path, pem, der, certificate = (tmp_path / name for name in ("a.apk", "k.pem", "k.der", "c.pem"))
    tool("apksigner")  # without it there is no need of a key
    request = ("req", "-x509", "-nodes", "-subj", "/CN=test", "-newkey", *kind)
    judge(tool("openssl"), *request, "-keyout", pem, "-out", certificate)
    judge(
        tool("openssl"), "pkcs8", "-topk8", "-nocrypt", "-in", pem, "-outform", "DER", "-out", der
    )
    path.write_bytes(build(None))
    signer = ("--key", der, "--cert", certificate, "--v2-signing-enabled", v2)
    judge(tool("apksigner"), "sign", *signer, path)
    data = path.read_bytes()
    signature.verify(data)
    with pytest.raises(FormatError, match="changed after it was signed"):
        signature.verify(data.replace(SCENE[-8:], bytes(8)))


def test_the_manifest_of_an_official_home_is_read(samples):
    data = (samples / "stock-v205" / "haven_AndroidManifest.axml").read_bytes()
    manifest = android_manifest.read(data)
    assert manifest.attributes["package"] == "com.meta.shell.env.footprint.haven2025"
    assert manifest.attributes["versionCode"] == 893496618
    assert manifest.named("uses-sdk")[0].attributes["minSdkVersion"] == 34
    assert android_manifest.meta_data(manifest)[android_manifest.PACKAGE_TYPE] == "footprint"


@given(
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=8), st.integers(0, 99)
)
def test_a_damaged_manifest_is_read_or_refused(changes, cut):
    data = bytearray(android_manifest.write(android_manifest.for_home("a.b", "A", 1)))
    for position, value in changes:
        data[position * len(data) // 1000] = value
    with suppress(FormatError):
        assert android_manifest.read(bytes(data[: len(data) - cut // 90])).name == "manifest"

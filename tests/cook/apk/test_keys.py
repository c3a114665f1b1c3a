import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

from hslview.cook.apk import default_key_path, load_key
from hslview.formats.errors import HslviewError

PLAIN = serialization.NoEncryption()
LOCKED = serialization.BestAvailableEncryption(b"password")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HSLVIEW_CONFIG_DIR", str(tmp_path / "config"))
    return tmp_path / "config"


@pytest.fixture(scope="module")
def pair():
    load_key()
    pem = default_key_path().read_bytes()
    return serialization.load_pem_private_key(pem, None), x509.load_pem_x509_certificate(pem)


def as_pem(key, certificate=None, lock=PLAIN):
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock)
    return (certificate.public_bytes(pem) if certificate else b"") + secret


def test_first_runs_at_once_agree_on_one_private_key(folder):
    with ThreadPoolExecutor(4) as pool:
        keys = set(pool.map(lambda _: load_key(), range(4)))
    assert keys == {load_key()}
    assert list(folder.iterdir()) == [default_key_path()]
    if os.name == "posix":
        assert stat.S_IMODE(default_key_path().stat().st_mode) == 0o600


def test_a_key_is_made_where_there_are_no_hard_links(folder, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert load_key() == load_key()
    assert list(folder.iterdir()) == [default_key_path()]


@pytest.mark.parametrize("content", [b"", b"-----BEGIN PRIVATE KEY-----\nMIIE"])
def test_a_damaged_key_is_reported_and_left_alone(folder, content):
    folder.mkdir()
    default_key_path().write_bytes(content)
    with pytest.raises(HslviewError, match=r"signing-key\.pem: .*damaged.*backup"):
        load_key()
    assert default_key_path().read_bytes() == content


def test_a_config_folder_that_cannot_be_made_is_named(folder):
    folder.write_text("a file")
    with pytest.raises(HslviewError, match="HSLVIEW_CONFIG_DIR"):
        load_key()


def test_a_given_key_is_read_from_pem_or_pkcs12(pair, tmp_path):
    (tmp_path / "a.pem").write_bytes(as_pem(*pair).replace(b"\n", b"\r\n"))
    (tmp_path / "a.p12").write_bytes(pkcs12.serialize_key_and_certificates(b"", *pair, [], PLAIN))
    assert load_key(tmp_path / "a.pem") == load_key(tmp_path / "a.p12") == load_key()


def test_an_unusable_key_file_is_refused_with_its_reason(pair, tmp_path):
    key, certificate = pair
    path = tmp_path / "key"
    with pytest.raises(HslviewError, match="cannot read the key"):
        load_key(path)
    assert not path.exists()
    for reason, content in {
        "no certificate": as_pem(key),
        "the key has a password": as_pem(key, certificate, LOCKED),
        "or has a password": pkcs12.serialize_key_and_certificates(b"", *pair, [], LOCKED),
        "no RSA key": as_pem(ec.generate_private_key(ec.SECP256R1()), certificate),
        "Java keystore": b"\xfe\xed\xfe\xed\0\0\0\2",
    }.items():
        path.write_bytes(content)
        with pytest.raises(HslviewError, match=reason):
            load_key(path)

import pytest

from tests.formats.asobo.builder import Builder


@pytest.fixture
def file():
    return Builder()

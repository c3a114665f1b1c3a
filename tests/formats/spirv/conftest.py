import pytest

from tests.formats.spirv.harness import Compiler


@pytest.fixture(scope="session")
def compiler(tool, tmp_path_factory):
    return Compiler(tool, tmp_path_factory.mktemp("modules"))


@pytest.fixture(scope="session")
def screen(compiler):
    """A vertex module that hands on a UV from 0 to 1 across the picture."""
    return compiler.file("screen.vert")

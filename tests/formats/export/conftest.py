import json
import subprocess
from pathlib import Path

import pytest

from tests.conftest import REPOSITORY, unavailable


@pytest.fixture(scope="session")
def validate(tool):
    """`validate(paths)` lists the errors that Khronos's validator finds in glTF files."""
    package = REPOSITORY / ".tools" / "node_modules" / "gltf-validator"
    if not package.is_dir():
        unavailable("no glTF validator; run: npm install --prefix .tools gltf-validator")
    command = [tool("node"), Path(__file__).with_name("validate.js"), package]

    def errors(paths):
        return json.loads(
            subprocess.run([*command, *paths], capture_output=True, check=True).stdout
        )

    return errors

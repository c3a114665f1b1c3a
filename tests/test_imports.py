"""Which package may import which, and which libraries stay in their place."""

import ast
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
MAY_IMPORT = {
    "formats": {"formats"},
    "cook": {"cook", "formats"},
    "assets": {"assets", "formats"},
    "viewer": {"viewer", "cook", "assets", "formats"},
}
NOT_INSTALLED = {*MAY_IMPORT, "tests", "benchmarks"}  # they import only from a checkout
ONLY_UNDER = {
    "moderngl": "viewer/",
    "glcontext": "viewer/",
    "moderngl_window": "viewer/",
    "imgui_bundle": "viewer/window/",
    "pytest": "viewer/pytest_plugin.py",
}


def imported_names(source):
    """Dotted names, from any depth. A string that names a module of ours is a lazy import."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                yield from (f"{'.' * level}{module or ''}.{alias.name}" for alias in names)
            case ast.Constant(value=str(text)) if text.startswith("hslview."):
                if text.split(".")[1] in MAY_IMPORT:
                    yield text


def violations(path, source):
    for name in imported_names(source):
        top, _, rest = name.partition(".")
        ours = top == "hslview" and rest.partition(".")[0] not in MAY_IMPORT[path.split("/")[0]]
        if ours or not top or top in NOT_INSTALLED or not path.startswith(ONLY_UNDER.get(top, "")):
            yield f"{path} imports {name}"


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_what_it_may(package):
    files = sorted((REPOSITORY / package).rglob("*.py"))
    assert files
    sources = {file.relative_to(REPOSITORY).as_posix(): file.read_bytes() for file in files}
    assert [line for path, source in sources.items() for line in violations(path, source)] == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("formats/x.py", "def f():\n    from hslview.cook import cook"),
        ("formats/x.py", "import_module('hslview.viewer.camera')"),
        ("formats/x.py", "import moderngl"),
        ("cook/x.py", "from hslview import viewer"),
        ("assets/x.py", "import hslview.cook.apk"),
        ("viewer/x.py", "from . import camera"),
        ("viewer/x.py", "import formats"),
        ("viewer/x.py", "from imgui_bundle import imgui"),
    ],
)
def test_each_kind_of_breach_is_noticed(path, source):
    assert len(list(violations(path, source))) == 1

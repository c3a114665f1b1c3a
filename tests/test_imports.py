"""Which package and room may import which, and which libraries stay in their place."""

import ast
from collections import Counter
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
MAY_IMPORT = {
    "formats": {"formats"},
    "cook": {"cook", "formats"},
    "assets": {"assets", "formats"},
    "viewer": {"viewer", "cook", "assets", "formats"},
}
# Inside a package, the rooms that each room may import besides itself and the package's loose
# modules. A room is a folder with all below it; the longest name that fits counts.
_PLUMBING = "support reading geometry codecs"
ROOMS = {
    "formats": {
        "support": "",
        "reading": "support",
        "geometry": "support reading",
        "codecs": "support reading geometry",
        "port": _PLUMBING,
        "spirv": _PLUMBING,
        "v79": _PLUMBING,
        "v205": f"{_PLUMBING} spirv",
        "asobo": _PLUMBING,
        "export": f"{_PLUMBING} v79",
    },
    "cook": {
        "apk": "",
        "shaders": "",
        "prepare": "",
        "collision": "prepare rules",
        "motion": "prepare write",
        "write": "prepare motion shaders",
        "rules": "apk",
        "mend": "apk prepare collision write rules",
        "headset": "apk rules",
    },
    "viewer": {
        "gl": "",
        "renderer": "gl",
        "images": "gl renderer",
        "comparison": "gl renderer",
        "window/state": "comparison window/work",
        "window": "gl renderer images comparison window/state window/work",
        "window/work": "gl comparison window/state",
        "cli": "gl renderer images comparison window",
    },
    "assets": {"demo": ""},
}
MOST_MODULES = 15  # in one folder: what a reader takes in at a glance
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


def room_of(package, path):
    fitting = (room for room in ROOMS[package] if f"{path}/".startswith(f"{package}/{room}/"))
    return max(fitting, key=len, default=None)


def may_enter(path, imported):
    package = path.split("/")[0]
    here, there = room_of(package, path), room_of(package, imported)
    return not here or there in (None, here, *ROOMS[package][here].split())


def violations(path, source):
    for name in imported_names(source):
        top, _, rest = name.partition(".")
        ours = top == "hslview" and rest.partition(".")[0] not in MAY_IMPORT[path.split("/")[0]]
        ours |= top == "hslview" and not may_enter(path, rest.replace(".", "/"))
        if ours or not top or top in NOT_INSTALLED or not path.startswith(ONLY_UNDER.get(top, "")):
            yield f"{path} imports {name}"


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_what_it_may(package):
    files = sorted((REPOSITORY / package).rglob("*.py"))
    assert files
    sources = {file.relative_to(REPOSITORY).as_posix(): file.read_bytes() for file in files}
    assert [line for path, source in sources.items() for line in violations(path, source)] == []


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_each_folder_is_a_known_room_of_few_modules(package):
    folders = Counter(file.parent for file in (REPOSITORY / package).rglob("*.py"))
    assert [folder for folder, count in folders.items() if count > MOST_MODULES] == []
    below = (folder.relative_to(REPOSITORY).as_posix() for folder in folders)
    assert [path for path in below if not room_of(package, path)] == [package]


def test_no_two_classes_share_a_name():
    files = (file for package in MAY_IMPORT for file in (REPOSITORY / package).rglob("*.py"))
    bodies = (node for file in files for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name.lstrip("_") for node in bodies if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("formats/x.py", "def f():\n    from hslview.cook import cook"),
        ("formats/x.py", "import_module('hslview.viewer.camera')"),
        ("formats/x.py", "import moderngl"),
        ("cook/x.py", "from hslview import viewer"),
        ("assets/x.py", "import hslview.cook.apk"),
        ("formats/asobo/models/x.py", "from hslview.formats.v205.refs import AssetRef"),
        ("cook/rules/x.py", "from hslview.cook.write import meshes"),
        ("viewer/window/panels/x.py", "from hslview.viewer.cli import flags"),
        ("viewer/window/state/x.py", "from hslview.viewer.renderer import probe"),
        ("viewer/x.py", "from . import camera"),
        ("viewer/x.py", "import formats"),
        ("viewer/x.py", "from imgui_bundle import imgui"),
    ],
)
def test_each_kind_of_breach_is_noticed(path, source):
    assert len(list(violations(path, source))) == 1

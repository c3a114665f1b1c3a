"""Build a folder in dist/ that runs hslview on this kind of system with no Python installed.

What goes in follows from pyproject.toml, so a new module, data file or library needs no line here.
"""

import platform
import shutil
import sys
import sysconfig
import tomllib
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from importlib.metadata import distribution
from pathlib import Path, PurePath

import PyInstaller.__main__
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REPOSITORY = Path(__file__).resolve().parent.parent
PYPROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))

# PyInstaller follows the imports of these and takes only what is used. The other libraries go in
# whole, since many choose a compiled module or read a data file while they run.
FOLLOWED = {"numpy", "scipy", "pillow", "cryptography", "cffi", "moderngl-window", "tqdm"}
LEFT_OUT = ("demos_*", "test", "tests", "__pycache__", "*.pyi", "*.pyx", "pytest_plugin.py")
# Libraries import these where they find them. They belong to whoever builds, not to hslview.
UNWANTED = ("pytest", "hypothesis", "mypy", "setuptools", "tkinter", "matplotlib", "readline")
# Every Linux desktop has these, and its graphics driver fails on copies older than its own.
SYSTEM_LIBRARIES = (
    "libstdc++.*",
    "libgcc_s.*",
    "libmvec.*",
    "libz.*",
    "libX*",
    "libxcb*",
    "lib*GL*",
)


def system_name() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower() or sysconfig.get_platform().rpartition("-")[2]
    return f"{system}-{ {'amd64': 'x64', 'x86_64': 'x64'}.get(machine, machine) }"


def needed_libraries(requirements: list[str]) -> set[str]:
    """Return the names of the requirements that hold on this system, and of all that they need."""
    names: set[str] = set()
    for each in map(Requirement, requirements):
        if not each.marker or each.marker.evaluate({"extra": ""}):
            names |= {canonicalize_name(each.name)}
            names |= needed_libraries(distribution(each.name).requires or [])
    return names


def gather_source(folder: Path) -> list[PurePath]:
    """Lay hslview's folders out as one package, as an install does. Return its files."""
    shutil.rmtree(folder, ignore_errors=True)
    for package, source in PYPROJECT["tool"]["setuptools"]["package-dir"].items():
        shutil.copytree(REPOSITORY / source, folder.joinpath(*package.split(".")))
    (folder / "hslview" / "__init__.py").touch()
    return [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]


def flags_to_include(root: Path, files: list[PurePath]) -> Iterator[str]:
    """Yield the flags that put in each file as it is, and each module as code too.

    Libraries find their data beside their source, and `hslview doctor` reads ours for its imports.
    """
    for file in files:
        unused = any(PurePath(part).match(name) for part in file.parts for name in LEFT_OUT)
        if unused or file.parts[0] == ".." or file.parts[0].endswith(".dist-info"):
            continue
        module = [*file.parts[:-1], file.name.partition(".")[0]]
        is_module = file.name.removeprefix(module[-1]) in all_suffixes()
        if is_module and all(map(str.isidentifier, module)) and module[-1] != "__main__":
            yield f"--hidden-import={'.'.join(module).removesuffix('.__init__')}"
        yield f"--add-data={root / file}:{file.parent}"


def build() -> Path:
    name = f"hslview-{system_name()}"
    work, result = REPOSITORY / "build" / name, REPOSITORY / "dist" / name
    source = work / "source"
    flags = [
        *("--name=hslview", "--noconfirm", "--noupx", "--log-level=WARN", f"--paths={source}"),
        *(f"--workpath={work}", f"--specpath={work}", f"--distpath={work / 'made'}"),
        *(f"--exclude-module={module}" for module in UNWANTED),
        "--copy-metadata=hslview",
        *flags_to_include(source, gather_source(source)),
    ]
    for library in sorted(needed_libraries(PYPROJECT["project"]["dependencies"])):
        flags.append(f"--copy-metadata={library}")  # which holds its licence
        if library not in FOLLOWED:
            installed = distribution(library)
            root, files = Path(str(installed.locate_file(""))), list(installed.files or ())
            flags += flags_to_include(root, files)
    PyInstaller.__main__.run([*flags, str(Path(__file__).with_name("start.py"))])

    made = work / "made" / "hslview"
    if sys.platform == "linux":
        for file in [file for name in SYSTEM_LIBRARIES for file in (made / "_internal").glob(name)]:
            if not file.is_symlink():  # a link leads to a wheel's own, renamed copy
                file.unlink()
    shutil.copy(REPOSITORY / "LICENSE", made / "LICENSE.txt")
    shutil.rmtree(result, ignore_errors=True)
    result.parent.mkdir(exist_ok=True)
    return made.rename(result)


if __name__ == "__main__":
    print(build())

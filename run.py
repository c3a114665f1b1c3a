#!/usr/bin/env python3
"""Install what hslview needs into .venv, the first time, and run it.

python run.py                the demo
python run.py home.apk       or any other arguments of `hslview`
python run.py --test [...]   the tests; further arguments go to pytest
python run.py --lint         ruff and mypy
python run.py --standalone   build a folder in dist/ that runs without Python
"""

import ctypes.util
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"--test": "[dev]", "--lint": "[dev]", "--standalone": "[standalone]"}

# Debian packages, by the library or program that shows each to be there.
LIBRARIES = {"EGL": "libegl1", "GL": "libgl1", "EGL_mesa": "libegl-mesa0", "GLU": "libglu1-mesa"}
JUDGES = {
    "aapt": "aapt",
    "apksigner": "apksigner",
    "chromium": "chromium",
    "flatc": "flatbuffers-compiler",
    "glslangValidator": "glslang-tools",
    "npm": "npm",
    "openssl": "openssl",
    "spirv-cross": "spirv-cross",
    "spirv-val": "spirv-tools",
    "xdotool": "xdotool",
    "Xvfb": "xvfb",
    "zipalign": "zipalign",
}
JUDGE_LIBRARIES = {
    "vulkan": "libvulkan1",
    "vulkan_lvp": "mesa-vulkan-drivers",
    "VkLayer_khronos_validation": "vulkan-validationlayers",
}


def install(*command: "str | Path") -> bool:
    """Run an installer, with its output on standard error to leave standard output to hslview."""
    print("+", *command, file=sys.stderr, flush=True)
    return subprocess.call(command, stdout=sys.stderr, cwd=ROOT) == 0


def install_debian_packages(packages: "list[str]") -> None:
    """Install with apt if possible. Otherwise hslview and its tests say what is missing."""
    if not packages or not shutil.which("apt-get"):
        return
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return
        apt.insert(0, "sudo")
    install(*apt, "update")
    # One package that this distribution lacks must not keep out the others.
    if not install(*apt, "install", "-y", *packages) and len(packages) > 1:
        for package in packages:
            install(*apt, "install", "-y", package)


def install_project(extras: str) -> None:
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    create = (sys.executable, "-m", "venv", "--clear", VENV)
    if not (VENV / "installed").exists() and not install(*create):
        install_debian_packages(["python3-venv"])
        if not install(*create):
            sys.exit("run.py: Python cannot make a virtual environment; install its venv module")
    if not install(PYTHON, "-m", "pip", "install", "-q", "--prefer-binary", "-e", f".{extras}"):
        sys.exit("run.py: pip could not install the dependencies; see its message above")
    # pip leaves an editable install uncompiled, and some environments never write bytecode.
    install(PYTHON, "-m", "compileall", "-q", "formats", "cook", "viewer", "assets")
    for done in {stamp, VENV / "installed"}:
        done.write_text(digest)


def install_judges() -> None:
    """Install the independent programs against which the tests check our output."""
    missing = [name for program, name in JUDGES.items() if not shutil.which(program)]
    missing += [name for lib, name in JUDGE_LIBRARIES.items() if not ctypes.util.find_library(lib)]
    install_debian_packages(missing)
    npm = shutil.which("npm")
    if npm and not (ROOT / ".tools/node_modules/gltf-validator").exists():
        install(npm, "install", "--silent", "--prefix", ".tools", "gltf-validator")


def main(words: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (an older Python must get as far as this)
        sys.exit("run.py: hslview needs Python 3.11 or newer")
    if sys.platform == "linux":
        missing = [name for lib, name in LIBRARIES.items() if not ctypes.util.find_library(lib)]
        install_debian_packages(missing and [*missing, "libgl1-mesa-dri"])
    install_project(EXTRAS.get(words[0], "") if words else "")
    if words[:1] == ["--standalone"]:
        if sys.platform == "linux" and not shutil.which("objdump"):
            install_debian_packages(["binutils"])
        return subprocess.call([PYTHON, ROOT / "standalone" / "build.py"])
    if words[:1] == ["--lint"]:
        checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"])
        return max(subprocess.call([PYTHON, "-m", *check], cwd=ROOT) for check in checks)
    if words[:1] == ["--test"]:
        install_judges()
        return subprocess.call([PYTHON, "-m", "pytest", "-q", "-n", "auto", *words[1:]], cwd=ROOT)
    with subprocess.Popen([PYTHON, "-m", "hslview.viewer", *(words or ["demo"])]) as viewer:
        while True:
            try:
                return viewer.wait()
            except KeyboardInterrupt:  # hslview got it too; let it tidy up
                continue


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)

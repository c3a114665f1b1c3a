"""Compile the shipped modules again: `python -m hslview.cook.shaders.build`. It needs glslang."""

import hashlib
import json
import subprocess
from pathlib import Path

from hslview.cook.shaders import (
    FOLDER,
    MODULES,
    Feature,
    is_possible,
    module_path,
    names,
    stage_features,
)

RECORD = MODULES / "built.json"
SOURCES = ("interface.glsl", "surface.vert", "surface.frag")


def variants() -> dict[str, tuple[Feature, str]]:
    """The file name of each module, with its features and its stage."""
    every = (Feature(bits) for bits in range(1 << len(Feature)))
    return {
        module_path(features, stage).name: (stage_features(features, stage), stage)
        for features in filter(is_possible, every)
        for stage in ("vert", "frag")
    }


def source_hash() -> str:
    """Hash the GLSL sources as text, so that line endings make no difference."""
    text = "".join((FOLDER / name).read_text(encoding="utf-8") for name in SOURCES)
    return hashlib.sha256(text.encode()).hexdigest()


def compiler_version(compiler: str) -> str:
    result = subprocess.run([compiler, "--version"], check=True, capture_output=True, text=True)
    return result.stdout.splitlines()[0]


def compile_module(compiler: str, features: Feature, stage: str, output: Path) -> None:
    macros = [f"-D{name}" for name in names(features)]
    command = [compiler, "--quiet", "--target-env", "vulkan1.0", *macros, "-o", str(output)]
    subprocess.run([*command, f"surface.{stage}"], check=True, cwd=FOLDER)


def build(compiler: str = "glslangValidator") -> None:
    digests = {}
    for name, (features, stage) in sorted(variants().items()):
        compile_module(compiler, features, stage, MODULES / name)
        digests[name] = hashlib.sha256((MODULES / name).read_bytes()).hexdigest()
    record = {"compiler": compiler_version(compiler), "sources": source_hash(), "modules": digests}
    RECORD.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    build()

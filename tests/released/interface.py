"""List what programs and scripts can rely on, one promise to a line.

`promises.txt` holds the lines of every release. At a release, add the new ones with
`python -m tests.released.interface`, which never takes a line away.
"""

import contextlib
import dataclasses
import enum
import importlib
import inspect
import io
import json
import tempfile
from pathlib import Path

from docs.findings import codes_by_section
from hslview.viewer.cli import COMMANDS, main, parser_for

PROMISES = Path(__file__).with_name("promises.txt")
STORED = Path(__file__).with_name("stored")

# Each module's `__all__`, with these further names: the types that the public ones hold.
PUBLIC = {
    "hslview.cook": "",
    "hslview.cook.check": "",
    "hslview.formats": "",
    "hslview.formats.export": "",
    "hslview.formats.scene": "Attachment Clip Collider EYE_HEIGHT Finding Fog Instance Lightmap "
    "Material Mesh Node Overlay Place ROOT Scene Skin Sound Texture Track Vat Viewpoint",
    "hslview.formats.animation": "Channel Clip Interpolation Track",
    "hslview.formats.material": "ADDITIVE_BLEND ALPHA_BLEND Blend Material OwnShader RenderState "
    "Sampler Wrap",
    "hslview.formats.texture": "Encoding Texture",
    "hslview.viewer": "",
    "hslview.viewer.cli": "main",
    "hslview.viewer.comparison": "Comparison MeshResult",
    "hslview.viewer.pytest_plugin": "Screenshot",
    "hslview.viewer.settings": "Shot",  # its fields are the flags of `render`
}

JSON_RUNS = {
    "info": ["info", "{home}"],
    "info of a cook": ["info", "{cook}"],
    "cook": ["cook", "{home}", "--output=cook.apk"],
    "cook of several": ["cook", "{home}", "{home}", "--output=cooks"],
    "compare": ["compare", "{home}", "{cook}"],
    "check": ["check", "{cook}"],
    "check of a source": ["check", "{home}"],
    "pose": ["pose", "{home}", "--output=pose.npz"],
    "export": ["export", "{cook}", "--output=home.glb"],
    "extract": ["extract", "{cook}", "--output=assets"],
    "bench": ["bench", "{home}", "--frames=1", "--resolution=32,32"],
    "doctor": ["doctor"],
    "picture": ["{home}", "--output=picture.png", "--resolution=32,32"],
    "reference": ["{home}", "--reference=picture.png", "--animation-time=0.5"],
}


def python_names():
    for module_name, further in PUBLIC.items():
        module = importlib.import_module(module_name)
        for name in {*getattr(module, "__all__", ()), *further.split()}:
            yield from _described(f"python {module_name}.{name}", getattr(module, name))


def _described(name, thing):
    yield name
    if isinstance(thing, enum.EnumMeta):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    elif inspect.isfunction(thing):
        yield from _parameters(name, thing)
    elif inspect.isclass(thing) and not issubclass(thing, Exception):
        if dataclasses.is_dataclass(thing):
            yield from _parameters(name, thing)
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
        for member, value in vars(thing).items():
            if not member.startswith("_") or member == "__call__":
                yield from _described(f"{name}.{member}", value)


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    for position, each in enumerate(parameters):
        by_position = f" at {position}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({each.name}){by_position}"
    needed = [p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    yield f"{name} needs only ({', '.join(needed)})"


def flags():
    for command in (*COMMANDS, "view"):
        for action in parser_for(command)._actions:
            for flag in action.option_strings:
                yield f"flag {command} {flag}"
                yield from (f"flag {command} {flag}={choice}" for choice in action.choices or ())


def finding_codes():
    return (f"code {code.name}" for codes in codes_by_section().values() for code in codes)


def json_keys():
    files = {"home": STORED / "garden.glb", "cook": STORED / "garden.v205.apk"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, words in JSON_RUNS.items():
            with contextlib.redirect_stdout(io.StringIO()) as output:
                main([*(word.format(**files) for word in words), "--json"])
            yield from _keys(f"json {name}: ", json.loads(output.getvalue()))


def _keys(prefix, value):
    if isinstance(value, list):
        for item in value:
            yield from _keys(prefix, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{prefix}{key}"
            # Whether a run has findings is no promise. Their keys have a test of their own.
            if key != "findings":
                yield from _keys(f"{prefix}{key}.", item)


KINDS = {"python": python_names, "flag": flags, "code": finding_codes, "json": json_keys}


def promised():
    return set(PROMISES.read_text("utf-8").splitlines())


if __name__ == "__main__":
    lines = promised().union(*(kind() for kind in KINDS.values()))
    PROMISES.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")

"""The cook's own shaders: their GLSL, the modules compiled from it, and how a pass joins them."""

from collections.abc import Iterable, Mapping
from enum import Flag, auto
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
MODULES = FOLDER / "modules"

_OP_DECORATE, _BINDING, _DESCRIPTOR_SET = 71, 33, 34
_HEADER_WORDS = 5
MATERIAL_SET = 2


class Feature(Flag):
    """A shader feature. Each is a macro, described at the top of surface.vert or surface.frag."""

    BONES = auto()
    SKINNED = auto()
    VAT = auto()
    LIGHTMAP = auto()
    TRACKS = auto()
    CUTOUT = auto()
    WRAP = auto()
    MORPH = auto()


PLAIN = Feature(0)
SECOND_UV = Feature.VAT | Feature.LIGHTMAP
_CLASHES = (
    SECOND_UV,
    Feature.MORPH | Feature.VAT,
    Feature.MORPH | Feature.BONES | Feature.LIGHTMAP,  # both want the colour bytes
)


def stage_features(features: Feature, stage: str) -> Feature:
    """The features that make a difference to a stage, `vert` or `frag`."""
    if stage == "frag":
        return features & (Feature.LIGHTMAP | Feature.CUTOUT | Feature.WRAP)
    if not features & (SECOND_UV | Feature.SKINNED):
        features &= ~Feature.BONES
    return features & ~(Feature.CUTOUT | Feature.WRAP)


def is_possible(features: Feature) -> bool:
    """Whether features can be combined: skinning needs bones, and each attribute has one use."""
    lacks_bones = Feature.SKINNED in features and Feature.BONES not in features
    return not lacks_bones and not any(clash in features for clash in _CLASHES)


def names(features: Iterable[Feature]) -> list[str]:
    return [str(feature.name) for feature in features]


def module_path(features: Feature, stage: str) -> Path:
    words = "_".join(names(stage_features(features, stage))).lower()
    return MODULES / f"{words or 'plain'}.{stage}.spv"


def module(features: Feature, stage: str, bindings: Mapping[int, int]) -> bytes:
    """Load a shipped SPIR-V module, and renumber its material bindings by `bindings`."""
    words = np.frombuffer(module_path(features, stage).read_bytes(), "<u4").tolist()
    sets: dict[int, int] = {}
    binding_at: dict[int, int] = {}
    at = _HEADER_WORDS
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        if opcode == _OP_DECORATE and words[at + 2] == _DESCRIPTOR_SET:
            sets[words[at + 1]] = words[at + 3]
        elif opcode == _OP_DECORATE and words[at + 2] == _BINDING:
            binding_at[words[at + 1]] = at + 3
        at += length
    for variable, at in binding_at.items():
        if sets[variable] == MATERIAL_SET:
            words[at] = bindings[words[at]]
    return np.array(words, "<u4").tobytes()

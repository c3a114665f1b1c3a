"""What the shell is known to log about a faulty home, and what each line means.

The fragments are those that other tools search for or quote. No raw log was available.
"""

import re
from enum import Enum, auto
from typing import NamedTuple


class Weight(Enum):
    CRASH = auto()  # the line shows a crash
    CAUSE = auto()  # a fault; the home may be rejected for it, or load without a part
    ECHO = auto()  # what follows from a fault further down, and says less than that
    NOT_LOADED = auto()  # the home is not on show, unless a later line says that it is
    WEAK = auto()  # also logged by homes that load


class Symptom(NamedTuple):
    pattern: re.Pattern[str]
    weight: Weight
    meaning: str


_MEANINGS = {
    Weight.CRASH: {
        "failed to create float tracks buffer": "an animation lacks its scalar block",
        "std::length_error": "an animation is cut short or stored twice",
        "Requested new size exceeds size representable": "a skinned mesh has too many vertices",
        "RenderSystem::CreateRenderGroups": "a shader's tables do not fit its code",
        "SIGSEGV.*HSR:Async-0|HSR:Async-0.*SIGSEGV": "a skinned mesh probably has several parts",
        r"Fatal signal.*(vrshell|HSR:)|>>> com\.oculus\.vrshell": "the shell died while loading",
    },
    Weight.CAUSE: {
        "No entities|Failed to validate ECS template": "a template is empty, or has no single root",
        "LoadEntry not found": "the home refers to an asset that its manifest does not list",
        "Failed to find '.*' in zip from": "a file is missing from scene.zip",
        "Failed to deserialize asset manifest": "the asset manifest cannot be read",
        "package type not supported": "the APK declares a type of home that the shell refuses",
        "package path not valid": "the address of the selected home is wrong",
        "MeshDefinition::fix.*verification failed": "a mesh file is malformed",
        "MaterialDefinition::fix.*verification failed": "a material file is malformed",
        "Allocation failed for asset": "scene.zip was zipped without sizes in its local headers",
        "Expected:'Vec4', Found:|ErrorMissingData": "a vector in a template lacks its w",
        "Asset data load failed": "a vista was paired with the home, and misses Haven's templates",
        "Asset version newer than defined": "a component is too new for this system, which may "
        "leave the home black",
        "Asset is missing": "a shader or texture is missing, so a mesh is invisible",
        "has no skin weights and will not follow": "a mesh lacks its skin markers, and stays still",
        "does not have LocalTransformComponent": "a wall placement has no mesh, and is ignored",
    },
    Weight.ECHO: {
        r"Asset ptr error.*env\.vista": "a vista was paired with the home, and failed",
        "postInitAsset failed|ErrorUnexpected|Failed to load nested template": "a template, or "
        "one that it places, failed to load",
        "Asset ptr error": "the home's top asset failed to load",
    },
    Weight.NOT_LOADED: {
        r"Could not get package info for \(": "the selected home is not installed",
        "Invalid ResPath for HSR package": "it is a V79 home, which this system does not load",
        "Invalid environment root": "the home is installed, but the shell did not load it",
        "Scene loaded: <none>": "the shell loaded no home",
    },
    Weight.WEAK: {
        r"unable to open package(?!.*streamables\.zip)": "the shell could not open the APK",
        "Failed to load hsr": "the home's scene failed to load",
        "ErrorNotReady": "an asset never became ready",
    },
}
SYMPTOMS = [
    Symptom(re.compile(pattern), weight, meaning)
    for weight, meanings in _MEANINGS.items()
    for pattern, meaning in meanings.items()
]
VAGUE_CRASH = SYMPTOMS[len(_MEANINGS[Weight.CRASH]) - 1]


def symptom_of(line: str) -> Symptom | None:
    return next((each for each in SYMPTOMS if each.pattern.search(line)), None)

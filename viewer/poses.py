"""Where the vertex shaders put each vertex."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hslview.formats.support.arrays import Floats
from hslview.formats.support.names import UniqueNames
from hslview.formats.support.output import atomic_output
from hslview.viewer.gl.context import headless_gpu
from hslview.viewer.project import Home, Project
from hslview.viewer.renderer import probe
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Shaders

# What would let a name, as an entry of the .npz, lead out of a folder when someone unzips it.
_UNSAFE_IN_A_PATH = re.compile(r"^/|^\w:|\.\.|[\\\x00-\x1f\ud800-\udfff]")


def pose(home: Home, time: float = 0, *, shaders: str = Shaders.OWN) -> dict[str, Floats]:
    """Return each drawn mesh's used vertices as (n, 3) world positions, from the GPU.

    A name that repeats gets "#2", "#3" and so on.
    """
    scene = Project([home]).source
    with Renderer(headless_gpu(), scene, Shaders(shaders)) as renderer:
        posed = probe.positions(renderer, time)
    return dict(
        zip(map(UniqueNames().take, (each.name for each in scene.instances)), posed, strict=True)
    )


def write_poses(path: Path, poses: Mapping[str, Floats]) -> None:
    """Write an .npz. `numpy.savez` takes names as keyword arguments, so it refuses some."""
    names = map(UniqueNames().take, (_UNSAFE_IN_A_PATH.sub("_", name[:200]) for name in poses))
    with atomic_output(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, positions in zip(names, poses.values(), strict=True):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as entry:
                np.lib.format.write_array(entry, positions)

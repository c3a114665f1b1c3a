"""How far cooks stray from their sources, measured on the bytes as they are read back.

python -m benchmarks.accuracy FOLDER
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from hslview.cook import Cooked, CookOptions, cook
from hslview.formats import load
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.tolerance import position_tolerance, spawn_eye

_PATTERNS = ("*.v79.apk", "v79-opa/*.apk", "*.ovrscene", "*.gltf", "*.glb")
_SMEAR = 1 / 60  # seconds around a jump of the source that are not judged


@dataclass(frozen=True)
class Strays:
    """Of one source instance, for each time and each corner of its triangles."""

    name: str
    moves: bool
    metres: Floats
    shares: Floats  # of the tolerance


def homes(folder: Path) -> list[Path]:
    return sorted({path for pattern in _PATTERNS for path in folder.rglob(pattern)})


def strays(source: Scene, cooked: Cooked, samples: int = 200) -> Iterator[Strays]:
    """Over two and a half loops from the start, and one loop ten minutes in."""
    ours, theirs, eye = Poser(source), Poser(load(cooked.apk)), spawn_eye(source)
    entities = iter(theirs.scene.instances)
    scaled = {finding.mesh for finding in cooked.findings if finding.code == "distance-scaled"}
    for instance, report in zip(source.instances, cooked.meshes, strict=True):
        times = _times(ours, instance, samples)
        wanted = _corners(ours, instance, times)
        parts = [_corners(theirs, part, times) for part in islice(entities, report.entities)]
        found = np.concatenate(parts, axis=1)
        if instance.skin and len(parts) > 1 and len(ours.loops(instance)) > 1:
            found = found[:, _nearest_triangles(wanted, found)]
        if instance.name in scaled:
            lengths = [np.linalg.norm(each - eye, axis=-1)[..., None] for each in (wanted, found)]
            found = eye + (found - eye) * lengths[0] / lengths[1]
        metres = np.linalg.norm(found - wanted, axis=-1)
        shares = metres / position_tolerance(wanted, eye)
        yield Strays(instance.name, report.method != "static", metres, shares)


def _times(poser: Poser, instance: Instance, samples: int) -> Floats:
    tracks = [*poser.node_tracks(instance), *filter(None, [instance.morph_weights])]
    tracks = [track for track in tracks if track.moves]
    if not tracks and not instance.vat:
        return np.zeros(1)
    loop = max(poser.loops(instance))
    shares = np.random.default_rng(1).uniform(size=samples)
    seam = loop + np.array([-0.02, -1e-3, 0, 1e-3, 0.02])
    times = np.concatenate([2.5 * loop * shares, 600 + loop * shares[::4], seam])
    for track in tracks:
        jumps = np.append(track.loop_jumps, track.loop_jumps - track.loop)
        gaps = np.abs(times[:, None] % track.loop - jumps).min(axis=1, initial=np.inf)
        times = times[gaps > _SMEAR]
    return np.append(0, times)


def _corners(poser: Poser, instance: Instance, times: Floats) -> Floats:
    """(times, triangles, 3, 3), counter-clockwise."""
    triangles = instance.mesh.triangles[:, ::-1] if instance.mirrored else instance.mesh.triangles
    return poser.vertices(instance, times)[:, triangles]


def _nearest_triangles(wanted: Floats, found: Floats) -> Ints:
    """A mesh that is split by its loops has its triangles in another order."""
    a, b = (each[:6].swapaxes(0, 1).reshape(each.shape[1], -1) for each in (wanted, found))
    return np.array([np.square(b - triangle).sum(axis=1).argmin() for triangle in a])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched for V79 homes and glTF models")
    print("| Home | Moving meshes | Worst, mm | 99th percentile, mm | Worst ÷ tolerance |")
    print("|---|--:|--:|--:|--:|")
    everything: list[Strays] = []
    for path in homes(parser.parse_args().folder):
        try:
            scene = load(path)
        except HslviewError:
            continue
        measured = list(strays(scene, cook(scene, options=CookOptions(sign=False, check=False))))
        everything += measured
        if moving := [each for each in measured if each.moves]:
            print(_row(path.name, moving), flush=True)
    print(_row("All that move", [each for each in everything if each.moves]))
    within = [each for each in everything if each.moves and each.shares.max() <= 1]
    print(_row("Those within tolerance", within))
    still = max(each.shares.max() for each in everything if not each.moves)
    print(f"\nMeshes that do not move are off by at most {still:.4f} of the tolerance.")


def _row(title: str, measured: list[Strays]) -> str:
    millimetres = 1000 * np.concatenate([each.metres.ravel() for each in measured])
    share = max(each.shares.max() for each in measured)
    worst, percentile = millimetres.max(), np.percentile(millimetres, 99)
    return f"| {title} | {len(measured)} | {worst:.2f} | {percentile:.2f} | {share:.2f} |"


if __name__ == "__main__":
    main()

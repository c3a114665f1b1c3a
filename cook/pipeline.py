"""The stages of a cook, in order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hslview.cook import apk, losses
from hslview.cook.check import check
from hslview.cook.distance import zooms
from hslview.cook.donor import Borrowed, Stock, read_donor
from hslview.cook.floor import build_floor
from hslview.cook.materials import Materials
from hslview.cook.meshes import Meshes, Written, zoomed
from hslview.cook.motion.planner import Planner
from hslview.cook.motion.shape import Shape
from hslview.cook.options import Cooked, CookedMesh, CookOptions
from hslview.cook.sound import playable
from hslview.cook.store import Store, slug
from hslview.cook.textures import TextureCook
from hslview.cook.world import World
from hslview.formats import load
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.material import Material
from hslview.formats.output import write_atomically
from hslview.formats.progress import Progress
from hslview.formats.scene import Instance, Mesh, Scene
from hslview.formats.tolerance import spawn_eye
from hslview.formats.v205.refs import AssetRef

HAVEN_PACKAGE = "com.meta.shell.env.footprint.haven2025"
_ABOVE_HAVEN = 2_000_000_000  # Android refuses a version code below the one it remembers


def run(
    home: Scene | str | Path, output: str | Path | None, options: CookOptions, progress: Progress
) -> Cooked:
    for given in (home, options.donor, options.key):
        if output is not None and isinstance(given, str | Path) and _same_file(given, output):
            raise HslviewError(f"{output}: the output would replace an input; choose another name")
    scene = home if isinstance(home, Scene) else load(home)
    title = Path(scene.name).name.partition(".")[0] or "home"
    name = slug(title) or "home"
    own_package = "com.environment." + (name if name[0].isalpha() else f"home_{name}")
    package = HAVEN_PACKAGE if options.replace else options.package or own_package
    apk.check_package_name(package)
    donor = read_donor(options.donor) if options.donor else {}
    key = apk.load_key(Path(options.key) if options.key else None) if options.sign else None

    findings = [*scene.findings, *losses.scene_losses(scene)]
    scene = replace(scene, instances=[i for i in scene.instances if not losses.has_cube(i)])
    if not scene.instances:
        raise HslviewError(f"{scene.name}: it has no mesh to cook")
    scene_zip, meshes = _cook_scene(scene, Store(name), options, donor, findings, progress)

    progress("package", 0, 1)
    version = _ABOVE_HAVEN if options.replace else 1
    data = apk.package(scene_zip, package=package, label=title, key=key, version_code=version)
    if options.check:
        progress("check", 0, 1)
        findings += check(data, name=scene.name).findings
    if output is not None:
        write_atomically(Path(output), data)
    return Cooked(apk=data, package=package, meshes=meshes, findings=list(dict.fromkeys(findings)))


def _same_file(first: str | Path, second: str | Path) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:
        return False


def _cook_scene(
    scene: Scene,
    store: Store,
    options: CookOptions,
    donor: dict[Stock, Borrowed],
    findings: list[Finding],
    progress: Progress,
) -> tuple[bytes, list[CookedMesh]]:
    with TextureCook(scene.instances, options.quality) as textures:
        planner = Planner(scene, options.animation)
        shapes = [planner.shapes(each) for each in _counted(scene.instances, "motion", progress)]
        eye = spawn_eye(scene)
        factors = zooms(planner.poser, eye, findings)
        floor = build_floor(planner.poser, findings)
        materials = Materials(
            store, textures.results(findings, partial(progress, "textures")), donor
        )

    world, meshes = World(store), Meshes(store, materials)
    reports: list[CookedMesh] = []
    counted: set[AssetRef] = set()
    for instance, its_shapes in zip(
        _counted(scene.instances, "meshes", progress), shapes, strict=True
    ):
        cooked = []
        for shape in (zoomed(each, factors.get(instance, 1), eye) for each in its_shapes):
            written = meshes.write(instance, shape)
            for part in written.parts:
                world.add_mesh(instance.name, shape.placement, part)
            findings += losses.shape_losses(instance, shape, written)
            if donor and not written.look.borrowed:
                findings.append(losses.OWN_SHADER("no shader of the donor suffices", instance.name))
            cooked.append((shape, written))
        reports.append(_report(instance, cooked, store, counted))

    world.add_spawn(floor.spawn)
    world.add_boxes(floor.colliders)
    if scene.seats:
        world.add_seats(scene.seats, _seat_icon(meshes))
    for sound in scene.sounds:
        with skipping_damage(findings, sound.name):
            if sound.loop:
                world.add_sound(sound, playable(sound, findings), floor.spawn)
    if options.replace:
        world.add_haven_stand_ins()
    return world.scene_zip(scene.fog), reports


def _counted(instances: list[Instance], stage: str, progress: Progress) -> Iterator[Instance]:
    for done, instance in enumerate(instances):
        progress(stage, done, len(instances))
        yield instance
    progress(stage, len(instances), len(instances))


def _seat_icon(meshes: Meshes) -> AssetRef:
    corners = np.eye(3, dtype=np.float32) / 100
    mesh = Mesh(positions=corners, triangles=np.array([[0, 1, 2]], np.uint32))
    icon = Instance(name="ChairIcon", mesh=mesh, material=Material())
    return meshes.write(icon, Shape(mesh=mesh, positions=corners)).parts[0].mesh


def _report(
    instance: Instance, cooked: list[tuple[Shape, Written]], store: Store, counted: set[AssetRef]
) -> CookedMesh:
    shapes = [shape for shape, _ in cooked]
    parts = [part for _, written in cooked for part in written.parts]
    new = {ref for part in parts for ref in part.assets} - counted
    counted |= new
    borrowed = cooked[0][1].look.borrowed
    return CookedMesh(
        name=instance.name,
        method=max(shapes, key=lambda shape: shape.frames).method,
        error_mm=round(1000 * max(shape.error.metres for shape in shapes), 3),
        size=sum(map(store.size, new)),
        entities=len(parts),
        frames=max(shape.frames for shape in shapes),
        loop=max((timing.period for shape in shapes for timing in shape.timings), default=0),
        shader=borrowed.name if borrowed else "own",
    )

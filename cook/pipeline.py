"""The stages of a cook, in order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from hslview.cook import apk, haven, losses
from hslview.cook.budget import HomeBudget
from hslview.cook.cache import Cache
from hslview.cook.collision.build import build_colliders
from hslview.cook.donor import Borrowed, Stock, read_donor
from hslview.cook.donor_only import by_animation, for_donor
from hslview.cook.mend.assets import apk_assets
from hslview.cook.mend.build import Mender, mendable
from hslview.cook.motion.planner import fit_motion
from hslview.cook.motion.shape import Shape
from hslview.cook.options import Cooked, CookedMesh, CookOptions
from hslview.cook.prepare.capacity import refuse_oversized
from hslview.cook.prepare.distance import zooms
from hslview.cook.prepare.floor import Floor
from hslview.cook.prepare.screening import cookable, without_odd_loops
from hslview.cook.rules import check_v205
from hslview.cook.write.materials import MaterialWriter
from hslview.cook.write.meshes import MeshWriter, WrittenShape, zoomed
from hslview.cook.write.sound import playable
from hslview.cook.write.store import Store, home_name
from hslview.cook.write.textures import TextureCook, least_sizes
from hslview.cook.write.world import WorldWriter
from hslview.formats import load
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.geometry.pose import Poser
from hslview.formats.geometry.tiling import cut_tiled, with_meshes
from hslview.formats.material import Material
from hslview.formats.reading.archive import open_source
from hslview.formats.scene import Instance, Mesh, Scene
from hslview.formats.support.output import refuse_overwriting, write_atomically
from hslview.formats.support.progress import Progress
from hslview.formats.texture import Texture
from hslview.formats.tolerance import spawn_eye
from hslview.formats.v205.refs import AssetRef


def run(
    home: Scene | str | Path, output: str | Path | None, options: CookOptions, progress: Progress
) -> Cooked:
    if output is not None:
        path = None if isinstance(home, Scene) else home
        refuse_overwriting(Path(output), [path, options.donor, options.key])
    scene = home if isinstance(home, Scene) else load(home)
    scene.identify()
    title = Path(scene.name).name.partition(".")[0] or "home"
    name = home_name(title)
    own_package = "com.environment." + (name if name[0].isalpha() else f"home_{name}")
    package = haven.PACKAGE if options.takes_haven else options.package or own_package
    apk.check_package_name(package)
    stored = mendable(scene)
    donor = read_donor(options.donor) if options.donor and not stored else {}
    key = apk.load_key(Path(options.key) if options.key else None) if options.sign else None

    findings = list(scene.findings)
    store = Store(name, as_footprint=options.as_footprint)
    with Cache() as cache:
        if stored:
            progress("mending", 0, 1)
            mender = Mender(scene, stored, store, options, findings)
            scene_zip, meshes = mender.scene_zip(), mender.reports()
        else:
            scene = _prepared(scene, options, donor, findings)
            scene_zip, meshes = _cook_scene(scene, store, options, donor, cache, findings, progress)

    progress("package", 0, 1)
    version = haven.VERSION_CODE if options.takes_haven else 1
    assets = apk_assets(stored.apk if stored else None, findings)
    data = apk.package(
        scene_zip, package=package, label=title, key=key, version_code=version, assets=assets
    )
    budget = HomeBudget.of(store.items(), len(data))
    findings += budget.findings()
    if options.check:
        progress("check", 0, 1)
        checked = check_v205(open_source(data, name=scene.name))
        assert checked
        findings += checked[1]
    if output is not None:
        write_atomically(Path(output), data)
    return Cooked(
        apk=data,
        package=package,
        meshes=meshes,
        findings=list(dict.fromkeys(findings)),
        budget=budget,
    )


def _prepared(
    scene: Scene, options: CookOptions, donor: dict[Stock, Borrowed], findings: list[Finding]
) -> Scene:
    refuse_oversized(scene, least_sizes(scene.instances, options.quality, options.max_texture_size))
    findings += losses.scene_losses(scene)
    scene = without_odd_loops(scene, findings)
    if options.wants_donor:
        scene = for_donor(scene, donor, options, findings)
    return with_meshes(scene, cut_tiled(scene.instances))


def _cook_scene(
    scene: Scene,
    store: Store,
    options: CookOptions,
    donor: dict[Stock, Borrowed],
    cache: Cache,
    findings: list[Finding],
    progress: Progress,
) -> tuple[bytes, list[CookedMesh]]:
    with np.errstate(all="ignore"):  # what overflows is found next
        poser, eye = Poser(scene), spawn_eye(scene)
    reaches = cookable(poser, eye, findings)
    if not reaches:
        causes = "".join(f" ({each.mesh}: {each.message})" for each in findings[-1:] if each.mesh)
        raise HslviewError(f"{scene.name}: it has no mesh to cook{causes}")
    with TextureCook(reaches, options.quality, options.max_texture_size, cache) as background:
        factors = zooms(poser, reaches, eye, findings)
        fitted: dict[Instance, list[Shape]] = {}
        for animation, group in by_animation(reaches, donor, options).items():
            fitted |= fit_motion(poser, group, animation, cache, progress)
        shapes = {
            each: [zoomed(shape, factors.get(each, 1), eye) for shape in fitted[each]]
            for each in reaches
        }
        floor = build_colliders(poser, reaches, findings, cache, walls=options.walls)
        meshes = MeshWriter(store, MaterialWriter(store, background.cooked, donor, options), cache)
        # The writer remembers, so a mesh can be written while later textures are still encoded.
        finished = background.finish(findings, partial(progress, "textures"))
        for instance in _when_ready(shapes, finished):
            for shape in shapes[instance]:
                meshes.write(instance, shape)

    world = WorldWriter(store)
    reports = []
    counted: set[AssetRef] = set()
    for instance in _reporting(shapes, "meshes", progress):
        cooked = [(shape, meshes.write(instance, shape)) for shape in shapes[instance]]
        borrowing = bool(donor) and not options.wants_donor
        for shape, written in cooked:
            for entity in written.entities:
                world.add_mesh(instance.name, shape.placement, entity)
            findings += losses.shape_losses(instance, shape, written, borrowing=borrowing)
        reports.append(_report(instance, cooked, store, counted))
    _add_other_entities(world, scene, floor, meshes, findings)
    if options.takes_haven:
        world.add_haven_stand_ins()
    reach = max(metres * factors.get(each, 1) for each, metres in reaches.items())
    return world.scene_zip(scene.fog, reach), reports


def _when_ready(instances: Iterable[Instance], finished: Iterable[Texture]) -> Iterator[Instance]:
    """Yield each instance that has a texture and no lightmap, once that texture is finished."""
    users = defaultdict(list)
    for each in instances:
        users[None if each.lightmap else each.material.texture].append(each)
    for texture in finished:
        yield from users[texture]


def _add_other_entities(
    world: WorldWriter, scene: Scene, floor: Floor, meshes: MeshWriter, findings: list[Finding]
) -> None:
    world.add_spawn(floor.spawn)
    world.add_boxes(floor.colliders)
    if scene.seats:
        world.add_seats(scene.seats, _seat_icon(meshes))
    for sound in scene.sounds:
        with skipping_damage(findings, sound.name):
            if sound.loop:
                world.add_sound(sound, playable(sound, findings), floor.spawn)


def _reporting(
    instances: Collection[Instance], stage: str, progress: Progress
) -> Iterator[Instance]:
    for done, instance in enumerate(instances):
        progress(stage, done, len(instances))
        yield instance
    progress(stage, len(instances), len(instances))


def _seat_icon(meshes: MeshWriter) -> AssetRef:
    corners = np.eye(3, dtype=np.float32) / 100
    mesh = Mesh(positions=corners, triangles=np.array([[0, 1, 2]], np.uint32))
    icon = Instance(name="ChairIcon", mesh=mesh, material=Material())
    return meshes.write(icon, Shape(mesh=mesh, positions=corners)).entities[0].mesh


def _report(
    instance: Instance,
    cooked: list[tuple[Shape, WrittenShape]],
    store: Store,
    counted: set[AssetRef],
) -> CookedMesh:
    shapes = [shape for shape, _ in cooked]
    entities = [entity for _, written in cooked for entity in written.entities]
    new = {ref for entity in entities for ref in entity.assets} - counted
    counted |= new
    borrowed = cooked[0][1].plan.borrowed
    return CookedMesh(
        name=instance.name,
        method=max(shapes, key=lambda shape: shape.frames).method,
        error_mm=round(1000 * max(shape.error.metres for shape in shapes), 3),
        size=sum(map(store.size, new)),
        entities=len(entities),
        frames=max(shape.frames for shape in shapes),
        loop=max((timing.period for shape in shapes for timing in shape.timings), default=0),
        shader=borrowed.name if borrowed else "own",
    )

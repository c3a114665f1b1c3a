"""Rules of templates as they are written, and of entities once those are expanded."""

from collections.abc import Iterator, Mapping

from hslview.cook import haven
from hslview.cook.rules.home import CheckedHome, Used, refs_of
from hslview.cook.rules.rule import FALLS_BACK, Evidence, Rule
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, Severity
from hslview.formats.scene import Instance
from hslview.formats.v205.assets.template import (
    COMPONENT_VERSIONS,
    QUATERNION_VERSION,
    Entity,
    Template,
    nested_objects,
    read_template,
)
from hslview.formats.v205.refs import AssetType
from hslview.formats.v205.scene_zip import SHELL_CONFIG

UNRESOLVED_TEMPLATE = Rule(
    "unresolved-template",
    "The first world, or a template that the home or a paired vista places, is not in the home.",
    FALLS_BACK,
)
UNREADABLE = Rule("template-unreadable", "A template is not valid template JSON.", FALLS_BACK)
EMPTY = Rule("template-empty", "A template has no entity.", FALLS_BACK)
NO_ROOT = Rule(
    "template-no-root",
    "A template does not start with one root entity that all the others hang from.",
    "does not let the player teleport",
)
MISSING_W = Rule(
    "field-lacks-w",
    "A field of four components is written without `w`.",
    "with an older system shows the setup home instead",
)
NEW_VERSION = Rule(
    "component-too-new",
    "A component's version is above the highest that system 203 is known to take.",
    "with an older system skips the component, or shows only black",
    only_cooks=True,
)
EARLY_QUATERNION = Rule(
    "quaternion-in-old-transform",
    "A Transform of version 1 has `localRotationQuat`, which came with version 2.",
    "may skip the field or the component",
    Evidence.PRECAUTION,
    severity=Severity.WARNING,
)
BAD_NUMBER = Rule(
    "number-unreadable",
    "A number in a template is not finite, or is written with `e+`.",
    "ignores the field",
)
ANIMATED_BODY = Rule(
    "body-on-animated-entity",
    "An entity has both an Animator and a PhysicsBody.",
    "moves the entity to the origin",
)
NO_CHAIR_ICON = Rule(
    "seat-without-icon", "A seat's locator has no child ChairIcon with a Mesh.", "crashes"
)
WALL_PLACEMENT = Rule(
    "wall-placement-ignored",
    "A wall placement has no Mesh, or shares its template with the scenery.",
    "ignores it",
)
FLAT_SKYBOX = Rule(
    "skybox-not-cube",
    "A Skybox has no cube texture; a 2D sky has to be a mesh.",
    "shows a black sky",
)

# Haven 2025, made for system 203, has these newer ones.
_HIGHEST_VERSIONS = COMPONENT_VERSIONS | {"Transform": 2, "Mesh": 11, "PhysicsBody": 7}
_FOUR_COMPONENTS = ("boundsCenter", "boundsHalfSize", "localRotationQuat", "value")
_WALL_PLACEMENT = "horizon::hpi::WallPlacementComponent"
_CHAIR_ICON = "ChairIcon"


def check_start(home: CheckedHome, package_name: object) -> Iterator[Finding]:
    try:
        first = home.package.contents[0].first_world
        if not home.find(first):
            yield UNRESOLVED_TEMPLATE(f"firstWorldAssetId {first} is not in the home")
    except FormatError as error:
        yield UNRESOLVED_TEMPLATE(
            f"{SHELL_CONFIG} names no first world: {error}", asset=SHELL_CONFIG
        )
    if package_name == haven.PACKAGE:
        wanted = haven.TEMPLATES.values()
        if lacking := sum(not home.find(ref) for ref in wanted):
            yield UNRESOLVED_TEMPLATE(
                f"it replaces Haven 2025 but lacks {lacking} of the {len(wanted)} templates "
                "that a paired vista places"
            )


def check_templates(home: CheckedHome) -> Iterator[Finding]:
    """Check every template, used or not: a vista may place one that the home itself does not."""
    instances = {
        (own_id, each.name): instance
        for each in reversed(home.entities)
        if isinstance(instance := each.subject, Instance)
        for own_id in each.ids
    }
    for asset in home.package.of_type(AssetType.TEMPLATE):
        try:
            template = home.package.parsed(asset, read_template)
        except FormatError as error:
            yield UNREADABLE(f"{asset.path}: {error}", asset=asset.path)
            continue
        yield from check_template(Used(template, asset.path), instances)
        for entity in template.entities:
            if (ref := entity.template) and not home.find(ref):
                fault = (
                    f"places {ref}, which is not in the home; if another APK has it, give --with"
                )
                used = Used(template, asset.path, entity.name or None)
                yield used.breaks(UNRESOLVED_TEMPLATE, fault)


def check_template(
    used: Used[Template], instances: Mapping[tuple[str, str], Instance]
) -> Iterator[Finding]:
    """Check one template. `instances` gives what was made of an entity, by its id and name."""
    entities = used.stored.entities
    ids = {entity.id for entity in entities}
    roots = [entity for entity in entities if entity.parent not in ids]
    if not entities:
        yield used.breaks(EMPTY, "has no entity")
    elif roots != entities[:1]:
        fault = f"has {len(roots):,} entities without a parent; only its first may be"
        yield used.breaks(NO_ROOT, fault)
    has_scenery = any(map(_is_scenery, entities))
    for entity in entities:
        for rule, fault in _component_faults(entity, has_scenery):
            yield rule(fault, instances.get((entity.id, entity.name), entity.name or None))
    names = {entity.id: entity.name for entity in entities}
    for own_id, text in used.stored.bad_numbers:
        name = names.get(own_id, "")
        subject = instances.get((own_id, name), name or None)
        yield BAD_NUMBER(f"it has the number {text[:30]}", subject)


def _is_scenery(entity: Entity) -> bool:
    return entity.name != _CHAIR_ICON and any(
        each.kind == "Mesh" and each.fields and each.fields.get("isVisibleSelf") is not False
        for each in entity.components
    )


def _component_faults(entity: Entity, beside_scenery: bool) -> Iterator[tuple[Rule, str]]:
    kinds = {each.kind for each in entity.components}
    changes = [each for delta in entity.deltas for each in delta.components or ()]
    for each in entity.components + changes:
        if each.version > (highest := _HIGHEST_VERSIONS.get(each.kind, each.version)):
            yield NEW_VERSION, f"its {each.kind} is version {each.version}, above {highest}"
        if each.version < QUATERNION_VERSION and "localRotationQuat" in (each.fields or ()):
            yield EARLY_QUATERNION, f"its version {each.version} {each.kind} has localRotationQuat"
        for key, value in nested_objects(each.fields):
            if key in _FOUR_COMPONENTS and "z" in value and "w" not in value:
                yield MISSING_W, f"its {key} has no w"
    if _WALL_PLACEMENT in kinds and "Mesh" not in kinds:
        yield WALL_PLACEMENT, "the wall placement has no hidden Mesh"
    elif _WALL_PLACEMENT in kinds and beside_scenery:
        yield WALL_PLACEMENT, "the wall placement is in a template with visible meshes"


def check_entities(home: CheckedHome) -> Iterator[Finding]:
    with_icon = {
        each.parent for each in home.entities if each.name == _CHAIR_ICON and each.get("Mesh")
    }
    for index, entity in enumerate(home.entities):
        subject, fields = entity.subject, {each.kind: each.fields for each in entity.components}
        if "Animator" in fields and "PhysicsBody" in fields:
            yield ANIMATED_BODY("it has an Animator and a PhysicsBody; part them", subject)
        locator = (fields.get("Locator") or {}).get("locator")
        if str(locator).startswith("chair_location") and index not in with_icon:
            yield NO_CHAIR_ICON(f"the seat has no child {_CHAIR_ICON} with a Mesh", subject)
        if "Skybox" in fields:
            textures = map(home.textures.get, refs_of(entity, "Skybox", "colorTexture"))
            if not any(used is None or used.stored.faces == 6 for used in textures):
                yield FLAT_SKYBOX(
                    "its colorTexture is not a cube; draw a 2D sky as a mesh", subject
                )

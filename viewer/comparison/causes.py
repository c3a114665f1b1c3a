"""The finding codes of a comparison: one for each cause of a difference."""

from hslview.formats.findings import Code, Severity


def _fault(name: str, meaning: str) -> Code:
    return Code(name, Severity.ERROR, meaning)


MISSING_MESH = _fault("missing-mesh", "A mesh of the source, or part of one, is not in the cook.")
EXTRA_MESH = _fault("extra-mesh", "The cook draws something that the source does not have.")
CUT_OFF = _fault("cut-off", "The cook's far or near plane hides what the source shows.")
WRONG_FOG = _fault("wrong-fog", "The cook's fog is thicker, thinner or of another colour.")

WRONG_SPAWN = _fault("wrong-spawn", "The player starts somewhere else, or facing another way.")
SPAWN_HOVERS = Code(
    "spawn-hovers",
    Severity.WARNING,
    "The player starts on a collider that lies a little above the floor that is drawn.",
)
LOST_FLOOR = _fault("lost-floor", "The cook has nothing solid under the spawn.")
LOST_SEAT = _fault("lost-seat", "A seat of the source is not in the cook.")
WRONG_SEAT = _fault("wrong-seat", "A seat is somewhere else, or faces another way.")
EXTRA_SEAT = Code("extra-seat", Severity.WARNING, "The cook has a seat that the source lacks.")
LOST_SOUND = _fault("lost-sound", "The cook does not play the source's ambient sound.")
WRONG_SOUND = _fault("wrong-sound", "The cook plays a sound at another volume, or another sound.")

FROZEN = _fault("frozen", "A mesh moves in the source and stands still in the cook.")
WRONG_SPEED = _fault("wrong-speed", "The cook plays the right motion too fast or too slowly.")
LATE = _fault("late", "The cook plays the right motion some frames late, or early.")
SEAM_JUMP = _fault("seam-jump", "The cook follows the source until the loop ends, then jumps.")
GLITCH = _fault("glitch", "A mesh follows the source but for a brief leap within its loop.")
JUMP_BLENDED = Code(
    "jump-blended",
    Severity.WARNING,
    "Where the source jumps, the cook is out of tolerance for a frame. That is excused.",
)
OFFSET = _fault("offset", "A mesh has the right shape in the wrong place.")
WRONG_SCALE = _fault("wrong-scale", "A mesh has the right shape at the wrong size.")
WRONG_ROTATION = _fault("wrong-rotation", "A mesh has the right shape but is turned.")
COLLAPSED_SKIN = _fault("collapsed-skin", "Skinning pulls a mesh, or part of it, into a point.")
VAT_TRACK = _fault("vat-track-out-of-range", "A VAT mesh plays rows that its texture lacks.")
WRONG_MOTION = _fault("wrong-motion", "A mesh moves differently, in no way that has a name here.")
WRONG_SHAPE = _fault("wrong-shape", "A still mesh has vertices out of place.")

FLIPPED_WINDING = _fault("flipped-winding", "Triangles face the other way, so they are culled.")
LOST_BACK_FACES = _fault("lost-back-faces", "A double-sided mesh is seen from one side only.")
DOUBLED_FACES = _fault(
    "doubled-faces", "A blended mesh is drawn twice over, so it is denser than it should be."
)
WRONG_BLEND_ORDER = _fault(
    "wrong-blend-order", "Two blended meshes that overlap are drawn in the other order."
)
WRONG_IN_ONE_EYE = _fault(
    "wrong-in-one-eye", "A shader ignores the view index, or draws otherwise for one eye."
)
ADDED_BACK_FACES = Code(
    "added-back-faces", Severity.INFO, "Some one-sided meshes are seen from both sides in the cook."
)
WRONG_UV = _fault("wrong-uv", "A texture is placed, wrapped or animated differently.")
WRONG_TINT = _fault("wrong-tint", "A mesh's colour changes differently over time.")

LOST_VERTEX_COLOURS = _fault("lost-vertex-colours", "The cook leaves out a mesh's vertex colours.")
WRONG_ALPHA_MODE = _fault(
    "wrong-alpha-mode", "A mesh is opaque, cut out, blended or additive where it should not be."
)
LOST_TEXTURE = _fault("lost-texture", "A textured mesh is one flat colour in the cook.")
TEXTURE_BLEMISH = _fault(
    "texture-blemish", "Part of a texture, or of a mip, differs by more than compression explains."
)
LOST_DETAIL = _fault(
    "lost-detail", "A texture is smaller in the cook, and that shows from where a player can stand."
)
SHRUNK_AS_ASKED = Code(
    "shrunk-as-asked",
    Severity.WARNING,
    "A texture was shrunk on request, and that shows from where a player can stand.",
)
LOST_MIPS = _fault(
    "lost-mips", "A texture lacks mip levels, and shimmers from where a player can stand."
)
WASHED_OUT = _fault("washed-out", "sRGB colours are read as linear, so they come out pale.")
COMPRESSION_SHOWS = Code(
    "compression-shows",
    Severity.WARNING,
    "A texture is so busy that ordinary ASTC loss is plain to see from close by.",
)
LOOKS_DIFFERENT = _fault(
    "looks-different", "A mesh's pixels differ by more than texture compression explains."
)

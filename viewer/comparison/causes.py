"""The finding codes of a comparison: one for each cause of a difference."""

from hslview.formats.findings import Code, Severity


def _fault(name: str, meaning: str) -> Code:
    return Code(name, Severity.ERROR, meaning)


MISSING_MESH = _fault("missing-mesh", "A mesh of the source, or part of one, is not in the cook.")
EXTRA_MESH = _fault("extra-mesh", "The cook draws something that the source does not have.")

FROZEN = _fault("frozen", "A mesh moves in the source and stands still in the cook.")
WRONG_SPEED = _fault("wrong-speed", "The cook plays the right motion too fast or too slowly.")
LATE = _fault("late", "The cook plays the right motion some frames late, or early.")
SEAM_JUMP = _fault("seam-jump", "The cook follows the source until the loop ends, then jumps.")
OFFSET = _fault("offset", "A mesh has the right shape in the wrong place.")
WRONG_SCALE = _fault("wrong-scale", "A mesh has the right shape at the wrong size.")
WRONG_ROTATION = _fault("wrong-rotation", "A mesh has the right shape but is turned.")
COLLAPSED_SKIN = _fault("collapsed-skin", "Skinning pulls a mesh, or part of it, into a point.")
VAT_TRACK = _fault("vat-track-out-of-range", "A VAT mesh plays rows that its texture lacks.")
WRONG_MOTION = _fault("wrong-motion", "A mesh moves differently, in no way that has a name here.")
WRONG_SHAPE = _fault("wrong-shape", "A still mesh has vertices out of place.")

FLIPPED_WINDING = _fault("flipped-winding", "Triangles face the other way, so they are culled.")
LOST_BACK_FACES = _fault("lost-back-faces", "A double-sided mesh is seen from one side only.")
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
WASHED_OUT = _fault("washed-out", "sRGB colours are read as linear, so they come out pale.")
COMPRESSION_SHOWS = Code(
    "compression-shows",
    Severity.WARNING,
    "A texture is so busy that ordinary ASTC loss is plain to see from close by.",
)
LOOKS_DIFFERENT = _fault(
    "looks-different", "A mesh's pixels differ by more than texture compression explains."
)

"""The limits of a headset, from its formats and other people's reports, for the cook and rules."""

NEAR_PLANE = 0.066  # metres
FAR_PLANE = 5000  # some report a clip here whatever a home asks for
DEFAULT_FAR_PLANE = 500  # of a home that does not ask

MOST_VERTICES = 60_000  # in one mesh
MOST_SKINNED_VERTICES = 16_000
MOST_BONES = 256  # in one mesh's palette; a slot is one byte
MOST_VAT_COLUMNS = 2048  # a vertex names its column as f16, which counts no further
MOST_TEXTURE_ROWS = 16_384  # frames of a VAT, or spans of a UV or tint track
PROVEN_FOOTPRINTS = ((6, 6), (8, 8), (12, 12))  # the ASTC blocks that headsets are known to take

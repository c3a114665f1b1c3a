"""The limits of a headset, as reported by other people. The cook and its rules share them."""

NEAR_PLANE = 0.066  # metres
FAR_PLANE = 5000  # some report a clip here whatever a home asks for
DEFAULT_FAR_PLANE = 500  # of a home that does not ask

MOST_VERTICES = 60_000  # in one mesh
MOST_SKINNED_VERTICES = 16_000

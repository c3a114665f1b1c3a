"""How near and far a headset draws, in metres, as reported by other people."""

NEAR_PLANE = 0.066
FAR_PLANE = 5000  # some report a clip here whatever a home asks for
DEFAULT_FAR_PLANE = 500  # of a home that does not ask

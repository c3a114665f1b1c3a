"""Bounds that keep a damaged shader from hanging the translator, the GL compiler or the GPU.

The stock unlit modules, debug passes included, stay under 35 kB, 1,300 ids and 4,500 steps.
"""

from hslview.formats.codecs import smolv
from hslview.formats.reading.limits import Limit

MODULE_BYTES = smolv.UNPACKED_BYTES
IDS = Limit("ids", 1 << 18)
NESTING = Limit("levels of branches, loops and calls", 100)
TYPE_NESTING = Limit("levels of types within types", 16)
ARRAY_LENGTH = Limit("elements of an array that is not in a block", 4_096)
BRANCHES = Limit("cases of one switch or choice", 256)
LOCATION = Limit("an input or output location", 63)
STEPS = Limit("steps once calls are inlined", 200_000)
STATEMENTS = Limit("statements that the outputs need", 20_000)
TEXT = Limit("characters of GLSL", 2 << 20)
ARRAY_STORAGE = Limit("elements of all arrays together", 16_384)
BLOCK_BYTES = Limit("bytes into a block", 1 << 24)

# A buffer does not say how long it is, so an index into one is held within this many bytes.
BUFFER_BYTES = 1 << 16
# Each turn of a loop burns a unit for each statement in it. All loops end once none is left.
FUEL = 1 << 16
LEAST_FUEL_PER_TURN = 16

"""The numbers of the SPIR-V specification that the compiler treats one by one.

Arithmetic is in the tables of `operations`.
"""

from enum import IntEnum
from typing import Final


class Op:
    """SPIR-V opcodes, as plain integers: each instruction is compared, and enums are slow."""

    NOP: Final = 0
    UNDEF: Final = 1
    LINE: Final = 8
    EXT_INST_IMPORT: Final = 11
    EXT_INST: Final = 12
    ENTRY_POINT: Final = 15
    TYPE_VOID: Final = 19
    TYPE_BOOL: Final = 20
    TYPE_INT: Final = 21
    TYPE_FLOAT: Final = 22
    TYPE_VECTOR: Final = 23
    TYPE_MATRIX: Final = 24
    TYPE_IMAGE: Final = 25
    TYPE_SAMPLER: Final = 26
    TYPE_SAMPLED_IMAGE: Final = 27
    TYPE_ARRAY: Final = 28
    TYPE_RUNTIME_ARRAY: Final = 29
    TYPE_STRUCT: Final = 30
    TYPE_POINTER: Final = 32
    CONSTANT_TRUE: Final = 41
    CONSTANT_FALSE: Final = 42
    CONSTANT: Final = 43
    CONSTANT_COMPOSITE: Final = 44
    CONSTANT_NULL: Final = 46
    SPEC_CONSTANT_TRUE: Final = 48
    SPEC_CONSTANT_FALSE: Final = 49
    SPEC_CONSTANT: Final = 50
    SPEC_CONSTANT_COMPOSITE: Final = 51
    SPEC_CONSTANT_OP: Final = 52
    FUNCTION: Final = 54
    FUNCTION_PARAMETER: Final = 55
    FUNCTION_END: Final = 56
    FUNCTION_CALL: Final = 57
    VARIABLE: Final = 59
    LOAD: Final = 61
    STORE: Final = 62
    COPY_MEMORY: Final = 63
    ACCESS_CHAIN: Final = 65
    IN_BOUNDS_ACCESS_CHAIN: Final = 66
    ARRAY_LENGTH: Final = 68
    DECORATE: Final = 71
    MEMBER_DECORATE: Final = 72
    VECTOR_EXTRACT_DYNAMIC: Final = 77
    VECTOR_INSERT_DYNAMIC: Final = 78
    VECTOR_SHUFFLE: Final = 79
    COMPOSITE_CONSTRUCT: Final = 80
    COMPOSITE_EXTRACT: Final = 81
    COMPOSITE_INSERT: Final = 82
    COPY_OBJECT: Final = 83
    SAMPLED_IMAGE: Final = 86
    IMAGE_SAMPLE_IMPLICIT_LOD: Final = 87
    IMAGE_SAMPLE_EXPLICIT_LOD: Final = 88
    IMAGE_SAMPLE_DREF_IMPLICIT_LOD: Final = 89
    IMAGE_SAMPLE_DREF_EXPLICIT_LOD: Final = 90
    IMAGE_SAMPLE_PROJ_IMPLICIT_LOD: Final = 91
    IMAGE_SAMPLE_PROJ_EXPLICIT_LOD: Final = 92
    IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD: Final = 93
    IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD: Final = 94
    IMAGE_FETCH: Final = 95
    IMAGE_GATHER: Final = 96
    IMAGE_DREF_GATHER: Final = 97
    IMAGE: Final = 100
    IMAGE_QUERY_SIZE_LOD: Final = 103
    IMAGE_QUERY_LOD: Final = 105
    IMAGE_QUERY_LEVELS: Final = 106
    BITCAST: Final = 124
    SELECT: Final = 169
    PHI: Final = 245
    LOOP_MERGE: Final = 246
    SELECTION_MERGE: Final = 247
    LABEL: Final = 248
    BRANCH: Final = 249
    BRANCH_CONDITIONAL: Final = 250
    SWITCH: Final = 251
    KILL: Final = 252
    RETURN: Final = 253
    RETURN_VALUE: Final = 254
    UNREACHABLE: Final = 255
    NO_LINE: Final = 317
    COPY_LOGICAL: Final = 400
    TERMINATE_INVOCATION: Final = 4416
    DEMOTE_TO_HELPER: Final = 5380


class ExecutionModel(IntEnum):
    VERTEX = 0
    FRAGMENT = 4


class Storage(IntEnum):
    UNIFORM_CONSTANT = 0
    INPUT = 1
    UNIFORM = 2
    OUTPUT = 3
    PRIVATE = 6
    PUSH_CONSTANT = 9
    STORAGE_BUFFER = 12


class Decoration(IntEnum):
    ROW_MAJOR = 4
    ARRAY_STRIDE = 6
    MATRIX_STRIDE = 7
    BUILT_IN = 11
    NO_PERSPECTIVE = 13
    FLAT = 14
    CENTROID = 16
    LOCATION = 30
    COMPONENT = 31
    BINDING = 33
    DESCRIPTOR_SET = 34
    OFFSET = 35


class BuiltIn(IntEnum):
    POSITION = 0
    FRAG_COORD = 15
    FRONT_FACING = 17
    SAMPLE_ID = 18
    SAMPLE_POSITION = 19
    SAMPLE_MASK = 20
    FRAG_DEPTH = 22
    HELPER_INVOCATION = 23
    VERTEX_INDEX = 42
    INSTANCE_INDEX = 43
    BASE_VERTEX = 4424
    BASE_INSTANCE = 4425
    DRAW_INDEX = 4426
    VIEW_INDEX = 4440
    SHADING_RATE = 4444
    FRAG_SIZE = 5292

"""Cutting a mesh into runs of triangles that each keep within the headset's limits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hslview.formats.support.arrays import Ints


class Quota(NamedTuple):
    """A limit on one run of triangles: its vertices may have at most `most` different labels."""

    labels: Ints  # (vertices, k): what each vertex takes up, such as itself or its bones
    most: int


def runs(triangles: Ints, quotas: Sequence[Quota]) -> Iterator[Ints]:
    """Split triangles into runs within the quotas, in order, which a blended mesh depends on."""
    binding = [quota for quota in quotas if quota.labels.max() >= quota.most]
    while len(triangles):
        length = min((_fitting(triangles, quota) for quota in binding), default=len(triangles))
        yield triangles[:length]
        triangles = triangles[length:]


def _fitting(triangles: Ints, quota: Quota) -> int:
    window = 2 * quota.most
    while True:
        labels = quota.labels[triangles[:window]]
        first_uses = np.unique(labels, return_index=True)[1]
        if len(first_uses) > quota.most:
            return int(np.partition(first_uses, quota.most)[quota.most] // labels[0].size)
        if window >= len(triangles):
            return len(triangles)
        window *= 2

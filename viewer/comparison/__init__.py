"""Measuring a cook against its source, and naming what is wrong.

pipeline    the steps, in order             causes           the finding codes
matching/   1. what each triangle became    side             one scene, probed on the GPU
motion/     2. positions over time          standing         where a player's eyes can be
appearance/ 3. textures and pixels          moments, framing pictures of a fault, and cameras
home/       4. all that is not a mesh       result, report   the verdict, and its page
"""

from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.comparison.result import Comparison, MeshResult
from hslview.viewer.project import Home, Project
from hslview.viewer.settings import Shaders

__all__ = ["Comparison", "MeshResult", "compare"]


def compare(
    source: Home,
    cooked: Home | None = None,
    *,
    shaders: str = Shaders.OWN,
    progress: Progress | None = None,
) -> Comparison:
    """Compare anyone's cook with its source. Without one, the source is cooked first."""
    homes = [source] if cooked is None else [source, cooked]
    return Project(homes, shaders=Shaders(shaders)).compare(progress or unwatched)

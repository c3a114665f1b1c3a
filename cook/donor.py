"""Meta's stock shaders, taken from a home that the user owns."""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

from hslview.cook.shaders import PLAIN, Feature
from hslview.cook.shaders.container import layout
from hslview.formats.errors import FormatError
from hslview.formats.material import ALPHA_BLEND, RenderState
from hslview.formats.reading.archive import naming, open_source
from hslview.formats.v205.assets.shader import read_shader
from hslview.formats.v205.package import Content, find_manifest
from hslview.formats.v205.refs import AssetType

_SKINNED = Feature.BONES | Feature.SKINNED


class Stock(Enum):
    """Meta's stock shaders by file name: their features, whether they blend, whether they cull."""

    unlit = (PLAIN, False, True)
    unlitblend = (PLAIN, True, True)
    unlitblendskinned = (_SKINNED, True, True)
    unlitdoublesidedskinned = (_SKINNED, False, False)
    vatunlitbasecolor = (Feature.VAT, False, True)


class Borrowed(NamedTuple):
    name: str
    data: bytes
    culls: bool  # so that a double-sided mesh needs each triangle twice


def read_donor(path: str | Path) -> dict[Stock, Borrowed]:
    source = open_source(path)
    with naming(source.name):
        if source.data is not None or find_manifest(source.files) is None:
            raise FormatError("the donor is not a V205 home; give one that the headset came with")
        assets = Content(source.files).assets
        shaders = {a.name.lower(): a for a in assets if a.entry.type == AssetType.SHADER}
        found = {}
        for stock in Stock:
            if asset := shaders.get(f"{stock.name}.surface"):
                features, _, culls = stock.value
                data = bytes(asset.read())
                if [each.id for each in read_shader(data).layouts] == [layout(features).id]:
                    found[stock] = Borrowed(stock.name, data, culls)
        if not found:
            raise FormatError("the donor has none of the stock unlit shaders; try the setup home")
    return found


def find_stock_shader(
    donor: dict[Stock, Borrowed], features: Feature, state: RenderState
) -> Borrowed | None:
    blended = state.blend is not None
    blend_is_stock = state.blend in (None, ALPHA_BLEND)
    if not blend_is_stock or not state.depth_test or state.depth_write == blended:
        return None
    for stock, borrowed in donor.items():
        if stock.value[:2] == (features, blended) and (borrowed.culls or not state.cull):
            return borrowed
    return None

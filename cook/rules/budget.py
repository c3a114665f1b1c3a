"""What a home costs. No limit of a headset is known, so these are figures and not rules."""

from hslview.formats.scene import ROOT, Scene
from hslview.formats.texture import Encoding, Texture


def budget(scene: Scene) -> dict[str, int]:
    skins = {each.skin for each in scene.instances if each.skin}
    joints = {joint for skin in skins for joint in skin.joints.tolist()}
    textures = scene.textures
    return {
        "triangles": scene.triangle_count,
        "vertices": sum(len(each.mesh.positions) for each in scene.instances),
        "draws": len(scene.instances),
        "blended_draws": sum(each.material.state.blend is not None for each in scene.instances),
        "textures": len(textures),
        "texture_bytes": sum(map(_bytes_on_gpu, textures)),
        "joints": len(joints - {ROOT}),
    }


def _bytes_on_gpu(texture: Texture) -> int:
    if texture.encoding is Encoding.IMAGE:  # unpacked to RGBA8; mips add a third
        return texture.width * texture.height * 4 * 4 // 3
    return sum(map(len, texture.levels))

"""The layout of every class in FUEL for PC."""

from hslview.formats.asobo.bigfile.names import name_hash
from hslview.formats.asobo.classes import geometry, materials, motion, world
from hslview.formats.asobo.classes.shared import Class

CLASSES: dict[str, Class] = {
    "Animation_Z": motion.ANIMATION,
    "Binary_Z": world.BINARY,
    "Bitmap_Z": materials.BITMAP,
    "Camera_Z": world.CAMERA,
    "CollisionVol_Z": world.COLLISION_VOL,
    "Fonts_Z": materials.FONTS,
    "GameObj_Z": world.GAME_OBJ,
    "GenWorld_Z": world.GEN_WORLD,
    "GwRoad_Z": world.GW_ROAD,
    "LightData_Z": materials.LIGHT_DATA,
    "Light_Z": materials.LIGHT,
    "LodData_Z": geometry.LOD_DATA,
    "Lod_Z": geometry.LOD,
    "MaterialAnim_Z": materials.MATERIAL_ANIM,
    "MaterialObj_Z": materials.MATERIAL_OBJ,
    "Material_Z": materials.MATERIAL,
    "MeshData_Z": geometry.MESH_DATA,
    "Mesh_Z": geometry.MESH,
    "Node_Z": world.NODE,
    "Omni_Z": materials.OMNI,
    "ParticlesData_Z": materials.PARTICLES_DATA,
    "Particles_Z": materials.PARTICLES,
    "RotShapeData_Z": geometry.ROT_SHAPE_DATA,
    "RotShape_Z": geometry.ROT_SHAPE,
    "Rtc_Z": motion.RTC,
    "Skel_Z": motion.SKEL,
    "Skin_Z": motion.SKIN,
    "Sound_Z": world.SOUND,
    "SplineGraph_Z": geometry.SPLINE_GRAPH,
    "Spline_Z": geometry.SPLINE,
    "SurfaceDatas_Z": geometry.SURFACE_DATAS,
    "Surface_Z": geometry.SURFACE,
    "UserDefine_Z": world.USER_DEFINE,
    "Warp_Z": world.WARP,
    "WorldRef_Z": world.WORLD_REF,
    "World_Z": world.WORLD,
}
# Likely classes of other games on this engine. A name is used only where its hash matches.
_ELSEWHERE = "CameraZone_Z Flare_Z FlareData_Z Font_Z Graph_Z HFog_Z HFogData_Z Occluder_Z Text_Z"
CLASS_NAMES = {name_hash(name): name for name in (*CLASSES, *_ELSEWHERE.split())}

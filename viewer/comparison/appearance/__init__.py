"""The third step of a comparison: both eyes, facing, vertex attributes, textures and pixels."""

"""Turning decoded Asobo objects into the meshes, materials, skins and clips of a scene."""

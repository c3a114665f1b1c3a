"""Comparing what a home has besides its meshes: places, sound, fog and clip planes."""

"""Arithmetic on the scene model: transforms, node hierarchies, posing and mesh edits."""

"""Turning any motion of a scene into skinning and vertex animation textures, with its error."""

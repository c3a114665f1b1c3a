"""The ground of a GenWorld_Z: its maps, the terrain's mesh, and roads."""

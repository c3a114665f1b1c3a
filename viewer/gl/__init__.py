"""OpenGL plumbing: contexts, the few raw calls, render targets and shader files."""

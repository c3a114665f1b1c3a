"""The window's OpenGL: the scenes, the selection's outline and the interface's triangles."""

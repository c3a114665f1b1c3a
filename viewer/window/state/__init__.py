"""What the window shows and how. Nothing here uses OpenGL or Dear ImGui."""

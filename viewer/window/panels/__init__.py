"""The interface around and over the picture, in Dear ImGui. Sizes are in ems of its font."""

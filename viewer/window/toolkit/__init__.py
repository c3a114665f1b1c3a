"""The theme and the Dear ImGui pieces that panels are built from."""

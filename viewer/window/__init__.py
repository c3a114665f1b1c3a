"""The window. `launch` opens it, and `app` is its loop.

`session` and what it imports hold all the state and know neither OpenGL nor Dear ImGui. `stage`
draws the scenes, and `panels` the interface over them.
"""

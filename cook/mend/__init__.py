"""Cooking a home that is V205 already: its assets are carried over, and only templates change.

build       the steps, in order                 edits       what a port took out of the scene
templates   rewriting the entities' JSON        assets      carrying what is still wanted
collision   the boxes to add                    seat_icon   the mesh that a new seat needs
"""

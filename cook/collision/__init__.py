"""Box colliders for the floor and the walls of a home. V79 homes have none.

build      the steps, and what they report      boxes     parting boxes until they fit
triangles  thinning out and cutting             patches   the box round some triangles
reach      where a player can be                coverage  how well that box fits
thickness  deep floors, open rooms              cuts      where to part it
props      one box for a small mesh
"""

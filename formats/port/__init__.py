"""A port: the porter's choices for one home, kept in a text file and applied to its Scene.

choices   what can be chosen          file      the TOML, read and saved
editing   from Scene to Scene         comments  kept when a value goes
"""

from hslview.formats.port.choices import NO_CHOICES, Port, PortEdit, SeatChoice
from hslview.formats.port.editing import apply_port
from hslview.formats.port.file import is_port_file, read_port, save_port

__all__ = [
    "NO_CHOICES",
    "Port",
    "PortEdit",
    "SeatChoice",
    "apply_port",
    "is_port_file",
    "read_port",
    "save_port",
]

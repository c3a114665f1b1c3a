"""The demo home and other files that ship with hslview."""

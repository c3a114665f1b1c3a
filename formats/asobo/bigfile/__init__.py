"""The BigFile archive: its container, compression, names and stored objects."""

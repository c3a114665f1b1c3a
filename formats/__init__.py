"""The scene model, and the readers and writers of every format."""

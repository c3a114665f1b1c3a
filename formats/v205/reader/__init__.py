"""From the assets of a V205 home to the scene model."""

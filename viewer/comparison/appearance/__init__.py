"""The third step of a comparison: vertex attributes and pixels."""

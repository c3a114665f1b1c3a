"""The second step of a comparison: measuring vertex positions over time."""

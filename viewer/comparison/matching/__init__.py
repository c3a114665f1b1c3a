"""The first step of a comparison: finding what each triangle of the source became."""

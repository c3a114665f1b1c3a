"""Small helpers for all packages: array types, colour, messages, atomic output and progress."""

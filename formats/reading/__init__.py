"""What every reader needs: archives, bounds-checked bytes and JSON, limits and refusals."""

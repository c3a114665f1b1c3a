"""The last step of a comparison: places, sound, fog and clip planes."""

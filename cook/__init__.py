"""From a scene to a V205 package."""

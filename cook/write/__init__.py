"""The stage of a cook that writes V205 assets and the templates that place them."""

"""V205 (HSL) homes: a module for each kind of asset, and the reader of whole homes."""

"""The bytes of each kind of V205 asset, one module to a kind, with its reader and its writer."""

"""V79 homes: the package around them, and their two scene formats, glTF and OPA."""

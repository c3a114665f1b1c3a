"""From a glTF material to the unlit layers that a home draws."""

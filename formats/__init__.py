"""The scene model, and the readers and writers of every format."""

from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, Severity
from hslview.formats.loader import load
from hslview.formats.scene import Scene

__all__ = ["Finding", "HslviewError", "Scene", "Severity", "load"]

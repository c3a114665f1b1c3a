"""Writing out a command line for someone to paste into their shell."""

import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence

from hslview.viewer.settings import flag_of


def command_line(words: Sequence[str], flags: Mapping[str, object]) -> str:
    """Quote `words` and `flags`, which are fields of Shot, for this system's shell."""
    words = list(words)
    for name, value in flags.items():
        if isinstance(value, bool):
            words.append(flag_of(name if value else f"no_{name}"))
        elif isinstance(value, tuple) and all(isinstance(item, str) for item in value):
            words += [f"{flag_of(name)}={item}" for item in value]
        else:
            items = value if isinstance(value, tuple) else (value,)
            texts = (f"{item:.9g}" if isinstance(item, float) else str(item) for item in items)
            words.append(f"{flag_of(name)}={','.join(texts)}")
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)

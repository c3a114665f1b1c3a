"""The command line: choosing a command, and turning what goes wrong into a message and a status."""

import argparse
import errno
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from hslview.formats.errors import HslviewError
from hslview.viewer.libraries import library_fault
from hslview.viewer.terminal import say, tolerate_any_text

COMMANDS = {
    "cook": "port a home to a signed V205 APK",
    "compare": "measure a cook against its source, and name what is wrong",
    "check": "say whether a headset will take a home, and what it costs",
    "headset": "install a home on the headset, restore its own, or read its log",
    "info": "list what is inside",
    "pose": "save where the vertex shaders put each vertex",
    "export": "write a .glb for Blender",
    "extract": "write textures, sounds and other assets as ordinary files",
    "bench": "measure frame times",
    "doctor": "check this computer's libraries and OpenGL",
}

_OTHER_PROGRAMS_COMMANDS = {
    "help": "--help",
    "version": "--version",
    "view": "HOME",
    "render": "HOME --output=x.png",
    "install": "headset install",
}

_UNUSABLE, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HslviewError(f"{message}; see `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        tolerate_any_text()
        status = _run(words)
        sys.stdout.flush()
        return status
    except HslviewError as error:
        say(f"hslview: {error}")
        if {"-v", "--verbose"}.intersection(words):  # how far a reader got, for a bug report
            for line in "\n".join(getattr(error, "__notes__", ())).splitlines():
                say(line)
    except MemoryError:
        say("hslview: out of memory; close other programs, or use a smaller home or picture")
    except KeyboardInterrupt:
        say("hslview: interrupted")
        return _INTERRUPTED
    except (ImportError, OSError) as error:
        if fault := library_fault(error):
            say(f"hslview: {fault}")
        elif not (isinstance(error, OSError) and _abandon_output(error)):
            raise
    return _UNUSABLE


def _abandon_output(error: OSError) -> bool:
    """If standard output is closed or its disk is full, give it up and return True."""
    if not _is_closed_pipe(error) and error.errno not in (errno.ENOSPC, errno.EFBIG):
        return False
    # Files are written through atomic_output, so this is standard output. Python would try to
    # flush it again at exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not _is_closed_pipe(error):  # which is only `hslview info … | head`
        say(f"hslview: cannot write the report ({error.strerror}); send it somewhere else")
    return True


def _is_closed_pipe(error: OSError) -> bool:
    # Windows reports it as an invalid argument. So it does a bad file name, but names the file.
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return on_windows or error.errno == errno.EPIPE


def parser_for(command: str) -> argparse.ArgumentParser:
    """Build the parser for one of COMMANDS, or for "view", which is typed without a name."""
    module = import_module(f"{__name__}.commands.{command}")
    listing = "\n".join(f"  {name:9}{about}" for name, about in COMMANDS.items())
    parser = _Parser(
        prog="hslview" if command == "view" else f"hslview {command}",
        description=module.__doc__,
        epilog=f"commands, each with its own --help:\n{listing}" if command == "view" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or each new flag could break a script
    )
    module.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="report as JSON")
    parser.set_defaults(run=module.run)
    return parser


def _run(words: list[str]) -> int:
    command = words.pop(0) if words and words[0] in COMMANDS else "view"
    if command == "view" and words:
        _refuse_mistyped_command(words[0])
    args = parser_for(command).parse_intermixed_args(_join_negative_values(words))
    return args.run(args)


def _refuse_mistyped_command(word: str) -> None:
    """Raise if the first word names no file, and is close to a command."""
    if not word.isalpha() or word == "demo" or os.path.lexists(word):
        return
    from difflib import get_close_matches

    meant = {name: name for name in (*COMMANDS, "demo")} | _OTHER_PROGRAMS_COMMANDS
    if close := get_close_matches(word.lower(), meant, n=1):
        advice = f"did you mean `hslview {meant[close[0]]}`?"
        raise HslviewError(f"{word}: there is no such command or file; {advice}")


def _join_negative_values(words: list[str]) -> list[str]:
    """Join `--flag -1,2,3` into one word, or argparse would take the value for a flag."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[a-z-]+", joined[-1]) and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined

"""The text commands in a UserDefine_Z or a WorldRef_Z."""

import re
from typing import NamedTuple

from hslview.formats.asobo.bigfile.names import to_text
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import Library


class ScriptCommand(NamedTuple):
    keyword: str  # in capitals, as are the tags
    arguments: list[str]  # what was in quotes
    tags: list[str]


def parse(text: bytes) -> list[ScriptCommand]:
    commands = []
    for line in re.split(r"[\r\n;]+", re.sub(r"[\[\]]", "", to_text(text))):
        pieces = line.split('"')
        if words := " ".join(pieces[::2]).upper().split():
            commands.append(ScriptCommand(words[0], pieces[1::2], words[1:]))
    return commands


def commands_of(library: Library, user_define: int) -> list[ScriptCommand]:
    return library.make(_commands, library.find(user_define, "UserDefine_Z")) or []


def _commands(library: Library, stored: StoredObject) -> list[ScriptCommand]:
    return parse(stored.fields()["text"])

"""The text commands in a UserDefine_Z or a WorldRef_Z."""

import re
from typing import NamedTuple

from hslview.formats.asobo.library import Library
from hslview.formats.asobo.names import to_text
from hslview.formats.asobo.objects import StoredObject


class Command(NamedTuple):
    keyword: str  # in capitals, as are the tags
    arguments: list[str]  # what was in quotes
    tags: list[str]


def parse(text: bytes) -> list[Command]:
    commands = []
    for line in re.split(r"[\r\n;]+", re.sub(r"[\[\]]", "", to_text(text))):
        pieces = line.split('"')
        if words := " ".join(pieces[::2]).upper().split():
            commands.append(Command(words[0], pieces[1::2], words[1:]))
    return commands


def commands_of(library: Library, user_define: int) -> list[Command]:
    return library.make(_commands, library.find(user_define, "UserDefine_Z")) or []


def _commands(library: Library, stored: StoredObject) -> list[Command]:
    return parse(stored.fields()["text"])

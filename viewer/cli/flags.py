"""Flags that several commands share."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from hslview.cook import CookOptions
from hslview.cook.options import ANIMATIONS, COOK_KEYS, QUALITY_LEVELS
from hslview.formats.port.choices import FARTHEST, Port
from hslview.viewer.project import NAME_FLAGS, Project
from hslview.viewer.settings import CHOICES, Shaders, Shot, flag_of

_NAME_HELP = {
    "remove": "leave a mesh out",
    "show": "draw a mesh that is named as collision",
    "skip-clip": "do not play a clip",
    "solid": "make a mesh stop the player",
    "not-solid": "let the player through a mesh",
}


def add_opening_flags(parser: argparse.ArgumentParser, *, clip: bool = True) -> None:
    group = parser.add_argument_group("opening a home")
    group.add_argument(
        "--with",
        dest="companions",
        action="append",
        default=[],
        metavar="FILE",
        help="a file that it refers to, such as a vista's footprint; may be repeated",
    )
    group.add_argument("--choose", metavar="NAME", help="which home, where a zip holds several")
    if clip:
        meaning = "play only this clip; may be repeated"
        group.add_argument("--clip", action="append", default=[], metavar="NAME", help=meaning)
        group.add_argument(
            "--terrain-focus",
            type=_numbers(float, "X,Z"),
            metavar="X,Z",
            help="where a BigFile's terrain is finest; under the camera, if that is given",
        )
    _add_port_flags(parser)
    # Only a cook's option that is typed may outrank a port file, so none has a default here.
    parser.set_defaults(**{each.name: None for each in COOK_KEYS.values()})


def add_cook_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cooking")
    group.add_argument("--animation", choices=ANIMATIONS, help="what motion is cooked to")
    group.add_argument("--quality", choices=QUALITY_LEVELS, help="of textures; medium unless given")
    group.add_argument(
        "--max-texture-size", type=int, metavar="N", help="halve textures until no side is longer"
    )
    group.add_argument(
        "--walls", action=argparse.BooleanOptionalAction, help="--no-walls makes only a floor"
    )
    group.add_argument("--package", metavar="NAME", help="com.environment.<name> unless given")
    group.add_argument(
        "--replace",
        action=argparse.BooleanOptionalAction,
        help="take the place of Haven 2025, which needs no root",
    )
    group.add_argument("--key", type=Path, metavar="FILE", help="sign with this, not your own key")
    group.add_argument(
        "--donor", type=Path, metavar="HOME.apk", help="a V205 home to take Meta's shaders from"
    )
    group.add_argument(
        "--donor-only",
        action=argparse.BooleanOptionalAction,
        help="write none of our shaders, and say what that costs",
    )
    group.add_argument(
        "--own-shaders", metavar="NAME", help="as --donor-only, but these meshes keep ours"
    )
    group.add_argument(
        "--as-footprint",
        action=argparse.BooleanOptionalAction,
        help="as --replace, for a shell 206 that opens the setup home instead",
    )


def _add_port_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("porting (these outrank a port file; a NAME may hold *)")
    group.add_argument("--spawn", type=_position, metavar="X,Y,Z", help="where the player starts")
    group.add_argument("--spawn-yaw", type=_degrees, metavar="DEG", help="to the left from -Z")
    group.add_argument("--sound", type=_sound, metavar="FILE", help="ambience; false for silence")
    for flag, name in NAME_FLAGS.items():
        about = f"{_NAME_HELP[flag]}; may be repeated"
        group.add_argument(f"--{flag}", dest=name, action="append", metavar="NAME", help=about)


def _position(text: str) -> tuple[float, ...]:
    numbers = _numbers(float, "X,Y,Z")(text)
    if len(numbers) != 3 or not all(abs(each) <= FARTHEST for each in numbers):
        raise argparse.ArgumentTypeError(f"{text} is not X,Y,Z in metres")
    return numbers


def _degrees(text: str) -> float:
    numbers = _numbers(float, "a number of degrees")(text)
    if len(numbers) != 1 or not abs(numbers[0]) <= FARTHEST:
        raise argparse.ArgumentTypeError(f"{text} is not a number of degrees")
    return numbers[0]


def _sound(text: str) -> Path | Literal[False]:
    return text.lower() != "false" and Path(text)


def project_of(args: argparse.Namespace, *homes: str | None) -> Project:
    """Make a project of the homes that were given, with the command's flags."""
    given = vars(args)
    cook = {
        k: given[each.name] for k, each in COOK_KEYS.items() if given.get(each.name) is not None
    }
    names: dict[str, Any] = {name: tuple(given.get(name) or ()) for name in NAME_FLAGS.values()}
    names |= {name: given.get(name) for name in ("spawn", "spawn_yaw", "sound")}
    return Project(
        [home for home in homes if home is not None],
        args.companions,
        args.choose,
        given.get("clip", ()),
        CookOptions(**{COOK_KEYS[key].name: value for key, value in cook.items()}),
        Shaders(given.get("shaders", Shaders.OWN)),
        terrain_focus=given.get("terrain_focus") or Shot(**given_view_flags(args)).ground_point,
        port_flags=Port(**names, cook=cook),
    )


def add_view_flags(parser: argparse.ArgumentParser, *only: str) -> None:
    """Add a flag for each field of Shot, or only for those named."""
    group = parser.add_argument_group("view")
    for option in fields(Shot):
        if only and option.name not in only:
            continue
        flag, extra = flag_of(option.name), dict(option.metadata)
        if isinstance(option.default, bool):
            flag = flag_of(f"no_{option.name}") if option.default else flag
            extra = {"help": extra["help"], "action": "store_const", "const": not option.default}
        elif option.name in CHOICES:
            extra["choices"] = [choice.value for choice in CHOICES[option.name]]
        elif option.default == ():
            extra["action"] = "append"
        elif "," in extra["metavar"]:
            extra["type"] = _numbers(float if option.default is None else int, extra["metavar"])
        elif extra["metavar"] != "NAME":
            extra["type"] = int if isinstance(option.default, int) else float
        group.add_argument(flag, dest=option.name, default=argparse.SUPPRESS, **extra)


def given_view_flags(args: argparse.Namespace) -> dict[str, Any]:
    """Return the view flags that the user gave, as arguments of Shot."""
    return {each.name: getattr(args, each.name) for each in fields(Shot) if each.name in args}


def _numbers(kind: Callable[[str], float], shape: str) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        try:
            return tuple(map(kind, re.split("[,x]", text)))
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text} is not {shape}") from None

    return parse


def positive(kind: Callable[[str], float], most: float) -> Callable[[str], float]:
    """Make an argparse type for numbers above 0 and up to `most`."""

    def number(text: str) -> float:
        if not 0 < (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not above 0 and at most {most:,}")
        return value

    return number

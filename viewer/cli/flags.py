"""Flags that several commands share."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from hslview.cook import CookOptions
from hslview.viewer.project import Project
from hslview.viewer.settings import CHOICES, Shaders, Shot, flag_of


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


def project_of(args: argparse.Namespace, *homes: str | None) -> Project:
    """Make a project of the homes that were given, with the command's flags."""
    given = vars(args)
    options = {each.name: given[each.name] for each in fields(CookOptions) if each.name in given}
    return Project(
        [home for home in homes if home is not None],
        args.companions,
        args.choose,
        given.get("clip", ()),
        CookOptions(**options),
        Shaders(given.get("shaders", Shaders.OWN)),
        terrain_focus=given.get("terrain_focus") or Shot(**given_view_flags(args)).ground_point,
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

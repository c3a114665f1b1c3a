"""Which jobs each row needs, its targets, and the Markdown table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

PROGRAMS = {"hslview": "hslview", "floor": "Floor", "qhe": "Quest Home Editor", "f3d": "f3d"}
TENFOLD = "large×10"


class Key(NamedTuple):
    home: str
    program: str
    figure: str  # ends in its unit


class Line(NamedTuple):
    """One of our figures. `most` limits its ratio to `base`, or with no base the figure itself."""

    title: str
    home: str
    figure: str
    most: float | None = None
    base: Key | None = None
    base_name: str = ""


class Row(NamedTuple):
    jobs: list[tuple[str, str]]  # a home, and a method of Jobs, whose name starts with the program
    lines: list[Line]


def _jobs(home: str, names: str) -> list[tuple[str, str]]:
    return [(home, name) for name in names.split()]


def _against(title: str, home: str, figure: str, program: str, most: float | None = None) -> Line:
    name = "QHE" if program == "qhe" else program
    return Line(title, home, figure, most, Key(home, program, figure), name)


def _frames(home: str, most: float | None, python_ms: float, peers: str) -> Row:
    return Row(
        _jobs(home, f"floor_frame hslview_frame hslview_cook_frame {peers}"),
        [
            _against("frame", home, "frame ms", "floor", most),
            _against("frame of the cook", home, "cook frame ms", "floor", most),
            Line("Python's share", home, "python ms", python_ms),
            Line("Python's share, cook", home, "cook python ms", python_ms),
        ],
    )


def _growth(title: str, what: str) -> Iterator[Line]:
    for aspect, figure in (("time", f"{what} s"), ("memory", f"{what} MB")):
        yield Line(
            f"{title}, {aspect}", TENFOLD, figure, 10, Key("large", "hslview", figure), "Large"
        )


_COLD_COOK = Key("large", "hslview", "cook s")
_PEER_FRAMES = "qhe_frame qhe_cook_frame f3d_frame"
_GROWING = "hslview_start hslview_cook hslview_compare"
ROWS = {
    "large": _frames("large", 1.4, 2, _PEER_FRAMES),
    "many": _frames("many", 1.4, 2, _PEER_FRAMES),
    "alive": _frames("alive", None, 4, "f3d_frame"),  # QHE 0.10.22 does not show its morphs
    "start": Row(
        _jobs("large", "hslview_start f3d_start qhe_start hslview_cook_start qhe_cook_start"),
        [
            _against("process start to picture", "large", "start s", "f3d", 0.5),
            _against("the same of the cook", "large", "cook start s", "qhe"),
            Line("peak memory", "large", "start MB", 500),
            Line("peak memory, cook", "large", "cook start MB", 500),
        ],
    ),
    "cook": Row(
        _jobs("large", "hslview_cook qhe_cook"),
        [
            _against("cold cook", "large", "cook s", "qhe", 0.25),
            Line("cold cook, peak memory", "large", "cook MB", 600),
            _against("texture PSNR", "large", "texture dB", "qhe", 1),
            _against("texture size", "large", "texture MB", "qhe", 2),
            _against("APK size", "large", "apk MB", "qhe"),
            Line(
                "cook again, one node moved", "large", "cook again s", 0.1, _COLD_COOK, "cold cook"
            ),
        ],
    ),
    "compare": Row(
        _jobs("large", "hslview_cook hslview_compare"),
        [Line("`compare`", "large", "compare s", 2, _COLD_COOK, "cold cook")],
    ),
    "scaling": Row(
        _jobs("large", _GROWING) + _jobs(TENFOLD, _GROWING),
        [
            *_growth("load and draw", "start"),
            *_growth("cold cook", "cook"),
            *_growth("cook again", "cook again"),  # geometry alone, since the textures are cached
            *_growth("`compare`", "compare"),
        ],
    ),
}


def markdown(lines: Iterable[Line], figures: Mapping[Key, float]) -> str:
    rows = [["", *PROGRAMS.values(), "Ratio", "Target", "Met"], ["---", *["--:"] * 4, *["---"] * 3]]
    for line in lines:
        unit = line.figure.split()[-1]
        values = [figures.get(Key(line.home, program, line.figure)) for program in PROGRAMS]
        cells = ["" if value is None else f"{_rounded(value)} {unit}" for value in values]
        base = figures.get(line.base) if line.base else None
        title = f"{line.home.capitalize()}, {line.title}"
        rows.append([title, *cells, *_judged(line, unit, values[0], base)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _judged(line: Line, unit: str, ours: float | None, base: float | None) -> tuple[str, str, str]:
    """The ratio, the target, and whether it is met. What was not measured stays blank."""
    ratio, score = "", None if line.base else ours
    if ours is not None and base is not None:
        score = base - ours if unit == "dB" else ours / base
        ratio = f"{ours - base:+.2f} dB" if unit == "dB" else f"{score:.2f} × {line.base_name}"
    if line.most is None:
        return ratio, "", ""
    target = (
        f"≥ −{line.most:g} dB" if unit == "dB" else f"≤ {line.most:g} {'×' if line.base else unit}"
    )
    return ratio, target, "" if score is None else "yes" if score <= line.most else "**no**"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{1 if value >= 10 else 2}f}"

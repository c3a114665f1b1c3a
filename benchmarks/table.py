"""Which jobs each row needs, its targets, and the Markdown table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

BESIDE = "beside"
PROGRAMS = {
    "hslview": "hslview",
    BESIDE: "Beside",
    "floor": "Floor",
    "qhe": "Quest Home Editor",
    "f3d": "f3d",
}
TENFOLD = "large×10"
SCALED = {TENFOLD: ("large", 10), "props×4": ("props", 4)}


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
    """A job is a home and a method of Jobs, whose name starts with the program."""

    timed: list[tuple[str, str]]
    lines: list[Line]
    once: list[tuple[str, str]] = []  # noqa: RUF012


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


_NET_COOK = Key("large", "hslview", "net cook s")
_PEER_FRAMES = "qhe_frame qhe_cook_frame f3d_frame"
_GROWING = "hslview_start hslview_cook hslview_compare"
ROWS = {
    "large": _frames("large", 1.1, 2, _PEER_FRAMES),
    "many": _frames("many", 1.25, 2, _PEER_FRAMES),
    "alive": _frames("alive", None, 4, "f3d_frame"),  # QHE 0.10.22 does not show its morphs
    "start": Row(
        _jobs("large", "hslview_start f3d_start qhe_start hslview_cook_start qhe_cook_start"),
        [
            _against("process start to picture", "large", "start s", "f3d", 0.4),
            _against("the same of the cook", "large", "cook start s", "qhe"),
            Line("peak memory", "large", "start MB", 500),
            Line("peak memory, cook", "large", "cook start MB", 500),
        ],
    ),
    "cook": Row(
        _jobs("large", "hslview_cook qhe_cook") + _jobs("triangles", "hslview_cook"),
        [
            _against("cold cook", "large", "cook s", BESIDE, 0.7),
            _against("texture PSNR", "large", "texture dB", BESIDE, 0),
            _against("cold cook", "large", "cook s", "qhe", 0.25),
            Line("cold cook, peak memory", "large", "cook MB", 600),
            _against("texture PSNR", "large", "texture dB", "qhe", 1),
            _against("texture size", "large", "texture MB", "qhe", 2),
            _against("APK size", "large", "apk MB", "qhe"),
            Line("cook again, one node moved", "large", "cook again s"),
            Line("the same, net", "large", "net cook again s", 0.1, _NET_COOK, "net cold cook"),
        ],
        _jobs("large", "hslview_textures"),
    ),
    "water": Row(
        [],
        [
            Line("APK size", "water", "apk MB", 3, Key("water", "hslview", "source MB"), "source"),
            Line("error, of the tolerance", "water", "error %", 100),
        ],
        _jobs("water", "hslview_cook hslview_error"),
    ),
    "flags": Row([], [Line("APK size", "flags", "apk MB", 2)], _jobs("flags", "hslview_cook")),
    "dancer": Row(
        _jobs("dancer", "hslview_cook") + _jobs("solo", "hslview_cook"),
        [
            Line(title, "dancer", figure, 1.5, Key("solo", "hslview", figure), "one mesh")
            for title, figure in (("cold cook", "cook s"), ("APK size", "apk MB"))
        ],
    ),
    "gallery": Row(
        [],
        [
            Line("`compare`", "gallery", "compare MB", 1500),
            Line("side by side", "gallery", "side by side MB", 2600),
        ],
        _jobs("gallery", "hslview_compare hslview_side_by_side"),
    ),
    "props": Row(
        [],
        [
            Line(
                "`compare`",
                "props×4",
                "compare s",
                4,
                Key("props", "hslview", "compare s"),
                "Props",
            )
        ],
        _jobs("props", "hslview_compare") + _jobs("props×4", "hslview_compare"),
    ),
    "compare": Row(
        _jobs("large", "hslview_compare"),
        [_against("`compare`", "large", "compare s", BESIDE, 2)],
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


def with_net_times(figures: Mapping[Key, float]) -> dict[Key, float]:
    """Add each cook's time less that of a cook of two triangles, which is mostly starting up."""
    return dict(figures) | {
        key._replace(figure=f"net {key.figure}"): value - figures[least]
        for key, value in figures.items()
        if key.figure in ("cook s", "cook again s")
        and (least := Key("triangles", key.program, "cook s")) in figures
    }


def markdown(lines: Iterable[Line], figures: Mapping[Key, float]) -> str:
    """Tabulate the lines. A program that did not run has no column, and no line of its own."""
    ran = {key.program for key in figures}
    programs = {name: title for name, title in PROGRAMS.items() if name in ran}
    rows = [["", *programs.values(), "Ratio", "Target", "Met"]]
    rows.append(["---", *["--:"] * len(programs), *["---"] * 3])
    lines = list(lines)
    for line in lines:
        twins = [each for each in lines if each[:3] == line[:3]]
        compared = [each for each in twins if not each.base or each.base.program in ran]
        if line not in (compared or twins[:1]):
            continue
        unit = line.figure.split()[-1]
        values = [figures.get(Key(line.home, program, line.figure)) for program in programs]
        cells = ["" if value is None else f"{_rounded(value)} {unit}" for value in values]
        base = figures.get(line.base) if line.base else None
        ours = figures.get(Key(line.home, "hslview", line.figure))
        title = f"{line.home.capitalize()}, {line.title}"
        rows.append([title, *cells, *_judged(line, unit, ours, base)])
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

"""Write findings.md from the codes that the source declares: `python -m docs.findings`."""

import importlib
import re
from pathlib import Path

from hslview.formats.findings import CODES, Code

PAGE = Path(__file__).with_suffix(".md")
DECLARATION = re.compile(r'= (?:Code|Rule|_fault)\(\s*"([a-z0-9-]+)"')
SECTIONS = {
    "formats": "Opening and exporting",
    "cook/rules": "Checking",
    "cook/headset": "On the headset",
    "cook": "Cooking",
    "viewer/comparison": "Comparing",
    "viewer": "Viewing",
}


def codes_by_section() -> dict[str, list[Code]]:
    """A code belongs to the first of SECTIONS whose source declares it."""
    sections: dict[str, list[Code]] = {}
    listed: set[str] = set()
    for folder, title in SECTIONS.items():
        declared = set()
        for file in (PAGE.parent.parent / folder).rglob("*.py"):
            if names := DECLARATION.findall(file.read_text(encoding="utf-8")):
                parts = file.relative_to(PAGE.parent.parent).with_suffix("").parts
                importlib.import_module(".".join(("hslview", *parts)).removesuffix(".__init__"))
                declared.update(names)
        sections[title] = [CODES[name] for name in sorted(declared - listed)]
        listed |= declared
    assert listed == set(CODES), f"declared in another way: {set(CODES) - listed}"
    return sections


def page() -> str:
    lines = [
        "# Finding codes",
        "",
        "A code keeps its name from one release to the next. An error makes `compare`, `check` and",
        "`cook` exit 1. This page is written by `python -m docs.findings`.",
    ]
    for title, codes in codes_by_section().items():
        lines += ["", f"## {title}", "", "| Code | Severity | Meaning |", "|---|---|---|"]
        lines += [f"| `{code.name}` | {code.severity} | {code.meaning} |" for code in codes]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

import re
from pathlib import Path

from hslview.formats.reading import limits

PAGE = (Path(__file__).parents[3] / "docs/limits.md").read_text(encoding="utf-8")


def test_the_manual_lists_each_limit_and_no_other():
    declared = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    rows = re.findall(r"^\| (.+) \| ([\d,]+) \|$", PAGE, re.MULTILINE)
    assert rows == [(limit.what, f"{limit.most:,}") for limit in declared]


def test_the_manual_gives_the_bounds_that_are_not_counts():
    assert f"may come to {limits.LARGEST:g}" in PAGE
    assert f"Past {limits.BOMB_BYTES >> 20} MiB" in PAGE
    assert f"{limits.BOMB_RATIO} times" in PAGE

"""Equal findings are said once, and nothing that they say is lost."""

import pytest

from hslview.formats import Finding, Severity
from hslview.viewer.grouping import grouped
from hslview.viewer.terminal import list_findings


def found(message, mesh=None, code="a-code", severity=Severity.WARNING, **more):
    return Finding(code, severity, message, mesh, **more)


def printed(findings, capsys):
    list_findings(findings)
    return capsys.readouterr().err.splitlines()


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{}: it has no UVs", "a, (b*: it has no UVs"),
        ("it has no UVs", "a, (b*: it has no UVs"),
        ("{} is missing. Cook again.", "each of a, (b* is missing. Cook again."),
        ("the cook lacks {}.", "the cook lacks each of a, (b*."),
    ],
)
def test_findings_that_differ_only_in_the_name_are_one(template, text):
    (group,) = grouped(found(template.format(name), name) for name in ("a", "(b*"))
    assert group.text == text
    assert [(each.subject, each.remark) for each in group.members] == [("a", ""), ("(b*", "")]


def test_other_codes_figures_and_severities_stay_apart_and_whole():
    findings = [
        found("a is 3 mm off", "a"),
        found("b is 4 mm off", "b"),
        found("c is 3 mm off", "c", code="other"),
        found("the APK: unsigned. Sign it.", None),
        found("d is 3 mm off", "d", severity=Severity.ERROR),
    ]
    texts = [group.text for group in grouped(findings)]
    assert texts == [each.message for each in (findings[-1], *findings[:-1])]


def test_assets_and_meshes_of_one_name_are_told_apart():
    rocks = [found("rock: no UVs", "rock", instance=each) for each in ("rock", "rock#2")]
    files = [found(f"it cannot read {each}", asset=each) for each in ("a.png", "b.png")]
    texts = [group.text for group in grouped([*rocks, *files])]
    assert texts == ["rock, rock#2: no UVs", "it cannot read each of a.png, b.png"]


def test_each_mesh_keeps_its_own_figures(capsys):
    names = "fish", "kelp\x1b\0"
    findings = [found(f"{n} is still. It is {i} mm off.", n) for i, n in enumerate(names)]
    assert printed(findings, capsys) == [
        r"warning: each of fish, kelp\x1b\x00 is still. [a-code]",
        "  fish: It is 0 mm off.",
        r"  kelp\x1b\x00: It is 1 mm off.",
    ]


def test_what_a_terminal_leaves_out_is_counted(capsys):
    equal = [found("it has no UVs", f"m{n}") for n in range(300)]
    unequal = [found(f"it is {n // 2} mm off", f"m{n}", "off") for n in range(30)]
    first, *_, last = lines = printed(equal + unequal, capsys)
    assert "m7 and 292 more: it has no UVs" in first
    assert (len(lines), last) == (10, "and 14 more [off]; --json lists all")

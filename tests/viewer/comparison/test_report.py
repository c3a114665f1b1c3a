"""The report, as a browser shows it."""

import html
import json
import os
import re
import shlex
import subprocess

import pytest

from hslview.formats.export import to_glb
from hslview.viewer.cli import main
from hslview.viewer.comparison import MeshResult
from hslview.viewer.comparison.moments import SIZE, worst_moment
from hslview.viewer.renderer.scene import Renderer
from tests.viewer.comparison.garden import furnished, garden, named, retime, still

MARKUP = '<img src=x onerror="document.title=1"></td><script>document.title=2</script>$rows &amp;'

# Uses the page as a reader would, and leaves what it saw where --dump-dom prints it.
DRIVER = """<script>
const names = () => [...document.querySelectorAll("tbody tr")].map(row => row.cells[0].textContent);
const [byName, byError] = document.querySelectorAll("th button");
const seen = {title: document.title, first: names()};
byName.click(); seen.byName = names();
byError.click(); byError.click(); seen.byError = names();
const [left, right] = [...document.images].map(image => image.getBoundingClientRect());
seen.sideBySide = right.left > left.left + 100;
seen.wraps = getComputedStyle(document.querySelector("section pre")).whiteSpace;
const slider = document.querySelector(".wipe input");
slider.value = 20; slider.dispatchEvent(new Event("input"));
seen.clip = getComputedStyle(document.querySelector(".wipe img + img")).clipPath;
seen.verdict = document.querySelector("h1").textContent;
seen.command = document.querySelector("section pre").textContent;
seen.plots = document.querySelectorAll("svg.plot polyline").length;
onload = () => {
  seen.widths = [...document.images].map(image => image.naturalWidth);
  document.body.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
};
</script>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    source, spoiled = garden(), garden()
    retime(spoiled, "buoy", still)
    for name, scene in (("my source", source), ("spoiled", spoiled)):
        named(scene, "buoy").name = MARKUP
        (folder / f"{name}.glb").write_bytes(to_glb(scene)[0])
    homes = [str(folder / "my source.glb"), str(folder / "spoiled.glb")]
    assert main(["compare", *homes, f"--report={folder / 'report.html'}"]) == 1
    return folder / "report.html"


@pytest.fixture(scope="module")
def seen(page, tool):
    driven = page.with_name("driven.html")
    driven.write_text(page.read_text("utf-8") + DRIVER, "utf-8")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    command = [tool("chromium"), "--headless", "--no-first-run", *(f"--disable-{x}" for x in quiet)]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    command += [f"--user-data-dir={page.parent / 'profile'}", "--dump-dom", driven.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(dom.split("SEEN")[1]))


def test_markup_in_a_name_stays_text(seen):
    assert seen["first"][0] == MARKUP
    assert seen["title"] == "my source.glb: hslview comparison"


def test_verdict_plot_and_three_pictures(seen):
    assert seen["verdict"] == "The cook differs from its source in 1 of 13 meshes."
    assert seen["plots"] == 1
    assert seen["widths"] == [640] * 3


def test_table_sorts_and_slider_wipes(seen):
    assert seen["byName"][1:] == sorted(seen["first"][1:])
    assert seen["byError"][0] == MARKUP
    assert "20%" in seen["clip"]


def test_neither_the_pictures_nor_the_command_start_out_cut(seen):
    assert seen["sideBySide"]
    assert seen["wraps"] == "pre"


@pytest.mark.parametrize(("shift", "hidden"), [((30, 0, 9), ()), ((0, -4, 2), ("floor",))])
def test_a_misplaced_mesh_is_pictured_in_both_places(gpu, shift, hidden):
    source, spoiled = furnished("sign"), furnished("sign")
    spoiled.nodes[named(spoiled, "sign").node].translation += shift
    with Renderer(gpu, source) as of_source, Renderer(gpu, spoiled) as of_cook:
        moment = worst_moment(of_source, of_cook, 1, MeshResult(name="sign", cooked=[1]))
        assert moment.hidden == hidden
        for renderer in (of_source, of_cook):
            renderer.hidden[0] = bool(hidden)
            assert (renderer.ids(moment.camera, 0, SIZE) == 1).sum() > 30


def test_the_command_draws_that_moment(seen, tmp_path):
    program, *words = shlex.split(seen["command"])
    assert program == "hslview"
    (time,) = (word.partition("=")[2] for word in words if word.startswith("--animation-time"))
    assert float(time) % 1 == pytest.approx(0.5, abs=0.05)
    assert main([*words, f"--output={tmp_path / 'moment.png'}"]) == 0


def test_page_needs_no_other_file(page):
    links = re.findall(r'<\w+[^<>]* (?:src|href)="([^"]*)"', page.read_text("utf-8"))
    assert links
    assert all(link.startswith(("data:", "#")) for link in links)

"""The manual's examples run, its links lead somewhere, and its generated page is current."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
import soundfile

from docs import findings
from hslview.cook import cook
from hslview.formats.export import to_glb
from hslview.viewer.cli import COMMANDS, main, parser_for
from tests.viewer.comparison.garden import garden

REPOSITORY = Path(__file__).resolve().parent.parent
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("python3 run.py home", "hslview home").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hslview ")]


def pages_with(content):
    return pytest.mark.parametrize("page", [p for p in PAGES if content(p)], ids=lambda p: p.name)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """A file for each name that the examples use. Readers go by bytes, not by names."""
    folder = tmp_path_factory.mktemp("homes")
    scene = garden()
    scene.instances = [each for each in scene.instances if each.name in ("floor", "wheel", "flag")]
    (folder / "home.apk").write_bytes(to_glb(scene)[0])
    cook(folder / "home.apk", folder / "cook.apk")
    for name in ("vista.apk", "footprint.apk"):
        shutil.copy(folder / "cook.apk", folder / name)
    (folder / "homes").mkdir()
    shutil.copy(folder / "home.apk", folder / "homes")
    return folder


@pytest.fixture
def workspace(homes, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(homes, tmp_path / "work"))


def borrow_samples(words, request):
    borrowed = {
        r"\w+\.DPC": "asobo/garage.DPC",
        r"loft\.glb": "makers/loft.glb",
        r"whale\.rendmesh": "stock-v205/oceanarium_whale_skinned.rendmesh",
        r"(?<=--donor=).*": "peer-cooked/fox_skinned.v205.apk",
    }
    for pattern, sample in borrowed.items():
        for name in (found for word in words for found in re.findall(pattern, word)):
            source = request.getfixturevalue("samples") / sample
            shutil.copyfile(source, name)
            if name.endswith(".DPC"):
                shutil.copyfile(source.with_suffix(".NPC"), Path(name).with_suffix(".NPC"))


@pages_with(commands)
@pytest.mark.usefixtures("workspace")
def test_commands_run(page, request):
    for port in blocks(page, "toml"):
        Path("loft.toml").write_text(port, "utf-8")
        soundfile.write("rain.ogg", [0.0] * 800, 8000)
    for words in commands(page):
        borrow_samples(words, request)
        opens_window = words[0] not in COMMANDS and not re.search(
            "--output|--reference", str(words)
        )
        # The window has tests of its own. Here the same homes and flags make a picture.
        picture = ["--output=window.png", "--resolution=160,90"] if opens_window else []
        assert main([*words, *picture]) == 0, words


@pages_with(lambda page: blocks(page, "python"))
@pytest.mark.usefixtures("workspace")
def test_python_runs(page, pytester, homes):
    for number, block in enumerate(blocks(page, "python")):
        if "def test_" in block:
            shutil.copy(homes / "home.apk", pytester.path)
            pytester.makepyfile(**{f"test_example_{number}": block})
            pytester.runpytest_subprocess("--hslview-update").assert_outcomes(passed=1)
        else:
            shutil.copytree(homes, Path.cwd(), dirs_exist_ok=True)
            exec(block, {})


@pages_with(lambda page: True)
def test_links_and_named_files_exist(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
    for path in re.findall(r"`((?:formats|cook|viewer|assets|tests|benchmarks)/[\w./]*)`", text):
        assert (REPOSITORY / path).exists() or path == "assets/scene.zip", path


def test_every_flag_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for command in (*COMMANDS, "view"):
        flags = set(re.findall(r"--[a-z-]+", parser_for(command).format_help()))
        assert {flag for flag in flags if flag not in manual} == set(), command


def test_the_public_names_are_those_of_the_manual():
    names = re.findall(
        r"`(hslview\.[\w.]+)\.(\w+)", (REPOSITORY / "docs/python.md").read_text("utf-8")
    )
    assert len(names) > 10
    for module, name in names:
        assert name in importlib.import_module(module).__all__
    for module in {module for module, _ in names}:
        assert {(module, name) for name in importlib.import_module(module).__all__} <= set(names)


def test_the_page_of_finding_codes_is_current():
    assert findings.PAGE.read_text("utf-8") == findings.page(), "run `python -m docs.findings`"

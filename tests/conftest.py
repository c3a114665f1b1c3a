"""Fixtures for every test: the outside samples, outside tools, and a private user folder."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

REPOSITORY = Path(__file__).resolve().parent.parent
SAMPLES = Path(os.environ.get("HSLVIEW_SAMPLES", REPOSITORY.parent / "shared" / "samples"))

# The tests run a process to a core, so each library's threads would only spin and take turns.
for library in ("OPENBLAS", "OMP"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip on a contributor's machine; in CI a skip must not pass for success."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_collection_modifyitems(items):
    for item in items:
        if "samples" in item.fixturenames:
            item.add_marker(pytest.mark.samples)


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        unavailable(f"no samples at {SAMPLES}; set HSLVIEW_SAMPLES")
    return SAMPLES


@pytest.fixture(scope="session")
def tool():
    """`tool("flatc")` is the path of an independent program that judges our output."""
    return lambda name: shutil.which(name) or unavailable(f"{name} is not installed")


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep tests away from the user's signing key, texture cache and headset backups."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HSLVIEW_CONFIG_DIR", str(tmp_path_factory.mktemp("config")))
        patch.setenv("HSLVIEW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HSLVIEW_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_real_adb(tmp_path_factory):
    """Keep tests away from a connected headset: `$ADB` and the path both lead to a dead end."""
    folder = tmp_path_factory.mktemp("no-adb")
    decoy = folder / ("adb.bat" if os.name == "nt" else "adb")
    decoy.write_text("@exit /b 1\n" if os.name == "nt" else "#!/bin/sh\nexit 1\n", "utf-8")
    decoy.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADB", str(decoy))
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield decoy


@pytest.fixture
def gpu():
    """The shared windowless context, made current."""
    from hslview.viewer.gl.context import headless_gpu

    return headless_gpu()


@pytest.fixture
def gl(gpu):
    """The same as a bare moderngl context."""
    return gpu.ctx


@pytest.fixture(autouse=True)
def no_gl_error_left():
    """GL keeps an error until it is asked, so the test that made one must be the one to fail."""
    yield
    context = sys.modules.get("hslview.viewer.gl.context")
    if context and hasattr(context._per_thread, "gpu"):
        assert context.headless_gpu().ctx.error == "GL_NO_ERROR"

import os
import subprocess

import pytest

from hslview.viewer.project import Project
from hslview.viewer.settings import Shaders, Shot
from hslview.viewer.window.drawing.viewport import Viewport
from hslview.viewer.window.state.opened import Opened
from hslview.viewer.window.state.session import Session
from hslview.viewer.window.state.view import ViewState


@pytest.fixture(scope="session")
def display(tool):
    """The environment of a program on an X server of our own."""
    number, told = os.pipe()
    command = [tool("Xvfb"), "-displayfd", str(told), "-screen", "0", "1280x800x24", "-noreset"]
    with subprocess.Popen(command, pass_fds=[told], stderr=subprocess.DEVNULL) as server:
        os.close(told)
        with os.fdopen(number) as answer:
            yield os.environ | {"DISPLAY": f":{int(answer.readline())}"}
        server.terminate()


@pytest.fixture
def viewport(gpu):
    with Viewport(gpu, Shaders.OWN) as made:
        yield made


@pytest.fixture
def session(viewport):
    made = Session(ViewState(), viewport)
    yield made
    made.background.close()


@pytest.fixture
def show(session):
    """Starts the session as the command line does."""

    def start(*homes, **flags):
        session.start(Opened(Project(homes)), Shot(**flags))

    return start

"""Shared fixtures.

Tests marked `rendering` skip where there is no OpenGL, Xvfb or xdotool.
With SHOAL_REQUIRE_RENDERING=1 they fail instead.
"""

import os
import shutil
import sys

import esper
import pytest

if sys.platform == "linux":
    os.environ["ARCADE_HEADLESS"] = "1"
if not hasattr(esper, "get_entities"):  # it came with esper 3.7, and only the tests use it
    esper.get_entities = lambda: iter(esper._entities)


def _lacking(reason):
    if os.environ.get("SHOAL_REQUIRE_RENDERING") == "1":
        pytest.fail(f"SHOAL_REQUIRE_RENDERING is set, but {reason}", pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def opengl():
    """A hidden arcade window, shared by all tests."""
    try:
        import arcade

        return arcade.Window(320, 240, visible=False, antialiasing=False)
    except Exception as error:
        reason = f"there is no OpenGL 3.3: {error!r}"
    _lacking(reason)


@pytest.fixture(scope="session")
def x11_tools():
    for tool in "Xvfb", "xdotool":
        if not shutil.which(tool):
            _lacking(f"{tool} is not installed")


@pytest.fixture(autouse=True)
def _rendering_needs_opengl(request):
    if request.node.get_closest_marker("rendering"):
        window = request.getfixturevalue("opengl")
        import arcade

        arcade.set_window(window)
        window.switch_to()
        window.use()  # an earlier test may have left an offscreen buffer in use


@pytest.fixture
def own_esper_world():
    """An esper world that lasts for one test."""
    previous = esper.current_world
    esper.switch_world("own")
    yield
    esper.switch_world(previous)
    esper.delete_world("own")

import pytest

from tests.browser.driver import launched, programs
from tests.browser.pages import Pages


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def scene(request, tmp_path_factory):
    """One browser for all tests. Under this name, its tests stay on one worker."""
    if not all(programs(request.param)):
        pytest.skip(f"cannot drive {request.param}: apt install chromium-driver firefox-esr")
    with launched(request.param, tmp_path_factory.mktemp(request.param)) as browser:
        yield browser


@pytest.fixture
def browser(scene):
    """No script may fail during a test, and no page may ask any host for anything."""
    scene.problems.clear()
    yield scene
    scene.run("0")  # Events arrive only while an answer is awaited.
    assert not scene.problems


@pytest.fixture(scope="package")
def pages(tmp_path_factory):
    with Pages(tmp_path_factory.mktemp("pages")) as made:
        yield made

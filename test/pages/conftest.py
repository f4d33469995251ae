import shutil

import pytest
from playwright.sync_api import sync_playwright

from emotion_perception.cli.main import main


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser):
    """Open a file in a tab of a fresh profile. A script error or any request fails the test."""
    profile, faults = browser.new_context(offline=True, reduced_motion="reduce"), []

    def visit(path, before=""):
        tab = profile.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        tab.add_init_script(before)
        tab.goto(path.as_uri())
        tab.evaluate("new Promise(requestAnimationFrame)")
        return tab

    yield visit
    profile.close()
    assert not faults


@pytest.fixture
def run(capsys):
    """Run the command here, and return its standard output."""

    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capsys.readouterr().out

    return run


@pytest.fixture
def ink():
    """Wait for a canvas to be drawn on. Return the drawing's width and height in pixels."""
    script = """async (canvas) => {
      for (let frame = 0; frame < 300; frame++) {
        await new Promise((go) => setTimeout(() => requestAnimationFrame(go), frame ? 0 : 100));
        const { width, height } = canvas;
        const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
        const xs = new Set(), ys = new Set();
        for (let i = 0; i < data.length / 4; i++)
          if (data[4 * i + 3]) xs.add(i % width), ys.add(Math.floor(i / width));
        if (xs.size) return [xs, ys].map((set) => Math.max(...set) - Math.min(...set));
      }
    }"""
    return lambda canvas: canvas.evaluate(script)

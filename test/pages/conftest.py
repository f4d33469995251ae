import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from emotion_perception.cli.main import main

LIGHT_THEME_TEXT = {"rgb(27, 34, 48)", "rgb(86, 96, 115)", "rgb(255, 255, 255)"}
"""Ink, soft ink, and white on a matrix's darkest cells."""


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
    """Wait for a picture to be drawn. Return the drawing's width and height."""
    script = """async (picture) => {
      for (let frame = 0; frame < 300; frame++) {
        await new Promise((go) => setTimeout(() => requestAnimationFrame(go), frame ? 0 : 100));
        const { width, height } = picture.getBBox();
        if (width) return [width, height];
      }
    }"""
    return lambda picture: picture.evaluate(script)


@pytest.fixture
def saved_figure():
    """Press a chart's SVG button. Return the texts of the file, which must stand alone."""

    def saved_figure(tab, name):
        with tab.expect_download() as waiting:
            tab.get_by_role("button", name=f"Save {name} as SVG").click()
        text = Path(waiting.value.path()).read_text(encoding="utf-8")
        root, space = ElementTree.fromstring(text), "{http://www.w3.org/2000/svg}"
        assert root.tag == f"{space}svg"
        assert not re.search(r"var\(|color\(|foreignObject|NaN", text)
        texts = list(root.iter(f"{space}text"))
        assert {node.get("fill") for node in texts} <= LIGHT_THEME_TEXT
        return [node.text for node in texts]

    return saved_figure


@pytest.fixture
def on_paper():
    """Lay a dark page out as on A4. Return the text that shows, none of which is cut or pale."""
    script = """() => {
      const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      const found = [];
      while (walker.nextNode()) {
        const [text, range] = [walker.currentNode, new Range()];
        range.selectNode(text);
        const box = range.getBoundingClientRect();
        if (!box.width || !text.data.trim()) continue;
        let cut = box.left < 0 || box.right > innerWidth + 1;
        for (let node = text.parentElement; node; node = node.parentElement) {
          const { right, bottom } = node.getBoundingClientRect();
          const past = Math.max(box.right - right, box.bottom - bottom);
          cut ||= node.matches(".card, .scroll") && past > 1;
        }
        const { fill, color } = getComputedStyle(text.parentElement);
        found.push([text.data, cut, text.parentElement.matches("text") ? fill : color]);
      }
      return found;
    }"""

    def on_paper(tab):
        tab.set_viewport_size({"width": 718, "height": 1000})
        tab.emulate_media(media="print", color_scheme="dark")
        tab.evaluate("new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
        found = tab.evaluate(script)
        assert not [text for text, cut, _ in found if cut]
        assert {colour for _, _, colour in found} <= LIGHT_THEME_TEXT
        return [text for text, _, _ in found]

    return on_paper

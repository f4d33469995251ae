"""Run the commands of docs/study.md on a staged study, and read the page that they write."""

import contextlib
import io
import json
import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import staging
from playwright.sync_api import expect
from statsmodels.stats.weightstats import DescrStatsW

from emotion_perception.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs/study.md").read_text()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the page's commands have run."""
    folder = tmp_path_factory.mktemp("study")
    staging.write_study(folder)
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as out:
        patch.chdir(folder)
        for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL):
            if not block.startswith("emotion-perception"):
                subprocess.run(["bash", "-ec", block], check=True)
                continue
            for line in block.replace("\\\n", "").splitlines():
                assert main(shlex.split(line, comments=True)[1:]) == 0
        for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
            exec(block, {})
    assert staging.TOPIC in json.loads(out.getvalue().splitlines()[0])["topics"]
    return folder


def test_the_tables_show_that_the_playful_robot_gets_the_smiles(folder):
    table = pd.read_csv(folder / "conditions.csv").set_index("condition")
    assert table.people.tolist() == [3, 3, 3]
    assert table.p_happy["playful"] > table.p_happy["plain"] > table.p_happy["rest"]
    curves = pd.read_csv(folder / "curves.csv").query("condition == 'playful' and event == 'joke'")
    happy = curves.groupby("time").p_happy.mean()
    assert happy[2] > happy[-0.4] + 0.5


def test_the_figure_shows_each_participant_and_students_interval(folder, visit):
    tab = visit(folder / "study.html")
    table = pd.read_csv(folder / "people.csv")
    figure = tab.locator("#probabilities").get_by_role("img", name="Probability of happy")
    values = DescrStatsW(table.query("condition == 'playful'").p_happy)
    mean, low, high = (f"{100 * share:.1f}%" for share in (values.mean, *values.tconfint_mean()))

    assert f"playful: {mean} ({low} to {high})" in figure.get_attribute("aria-label")
    dots = figure.locator(".participant").all_text_contents()
    assert sorted(dots) == sorted(
        f"{row.person}: {100 * row.p_happy:.1f}%".replace("-", "\N{MINUS SIGN}")
        for row in table.itertuples()
    )


def test_each_event_has_curves_that_are_saved_and_printed(folder, visit, saved_figure, on_paper):
    tab = visit(folder / "study.html")
    tab.emulate_media(color_scheme="dark")
    tab.get_by_label("Event").select_option("joke")
    tab.reload()
    expect(tab.locator("#curves")).to_contain_text("playful: 6 events of 3 participants")
    assert {"plain", "playful", "Seconds from joke"} < set(saved_figure(tab, "p_happy around joke"))
    assert {"rest", "plain", "playful"} < set(saved_figure(tab, "share_happy"))
    assert {"Seconds from joke", "Seconds from greeting"} < set(on_paper(tab))


def test_awkward_names_and_rows_with_no_result_are_shown_as_they_are(
    folder, run, visit, on_paper, tmp_path
):
    rows = [f"{folder}/bags/p1_plain,{name},0" for name in ("</script>", "<b>" + "long " * 30)]
    (tmp_path / "m.csv").write_text(
        "\n".join(["path,condition,start", *rows, f"{folder}/bags/p2_rest,,NA"])
    )
    run("summarize", tmp_path / "m.csv", "--report", tmp_path / "m.html")
    tab = visit(tmp_path / "m.html")
    expect(tab.locator("#means")).to_contain_text("</script> (n = 1)")
    expect(tab.locator("#caution")).to_contain_text("No result for 1 of 3 rows")
    expect(tab.locator("#caution")).to_contain_text("each recording counts as one")
    assert tab.locator("b").count() == 0
    assert str(folder) not in (tmp_path / "m.html").read_text()
    assert "Valence" in on_paper(tab)

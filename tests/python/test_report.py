"""Renders the pages of --report in Chromium."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import command, run

# For each chart, prints the box of the picture, and then the box of each label.
MEASURE = """<script>
const box = (element) => element.getBoundingClientRect();
document.body.textContent = JSON.stringify([...document.querySelectorAll("svg")].map(
  (svg) => [svg, ...svg.querySelectorAll("text")].map(box)));
</script>"""


def rendered(path, width=1200):
    browser = "chromium --headless --no-sandbox --disable-background-networking"
    options = f"--user-data-dir={Path.cwd()}/profile --window-size={width},900"
    return run(f"{browser} {options} --dump-dom {path}", timeout=120).stdout


@pytest.mark.parametrize(
    ("line", "charts"),
    [
        ("train t.csv --validation t.csv --allow-overlap", 3),
        ("tune t.csv --bits 16", 4),
        ("eval m t.csv --by <script> --by site", 4),
    ],
)
def test_a_report_renders_and_keeps_text_as_text(clicks, line, charts):
    attack = "</td><script>document.title='run'</script><img src=x>"
    frame = clicks.drop(columns=["id", "tags", "user", "price"]).rename(
        columns={"device": "<script>"}
    )
    frame.replace("news", attack).to_csv("t.csv", index=False)
    command("train t.csv -o m")
    command(f"{line} --report page.html")
    page = rendered("page.html")
    assert page.count("<svg") == charts
    assert page.count("<circle") > 20
    assert "&lt;script&gt;" in page
    assert ("&lt;img src=x&gt;" in page) == line.startswith("eval")
    assert not re.search(r"<script|<img|<link|href=|https?:|\bnan\b", page)


@pytest.mark.parametrize("width", [500, 1200])
def test_no_label_overprints_another_or_is_clipped(clicks, width):
    pages = ""
    for step in ["1s", "17s", "50s", "100s", "4min", "13min", "1h", "5h"]:
        times = pd.date_range("2024-03-01 07:00", periods=len(clicks), freq=step)
        clicks.assign(at=times).to_csv("t.csv", index=False)
        command("train t.csv --time at --id id --bits 16 -o m")
        command("eval m t.csv --by at.day --by site --by price --by site:at.hour --report r.html")
        pages += Path("r.html").read_text()
    # The page's own policy would block the script that measures it.
    Path("all.html").write_text(pages.replace("Content-Security-Policy", "") + MEASURE)
    charts = json.loads(re.search(r"\[\[.*\]\]", rendered("all.html", width))[0])
    assert len(charts) >= 8 * 7
    for picture, *labels in charts:
        for k, one in enumerate(labels):
            assert picture["left"] - 1 <= one["left"] and one["right"] <= picture["right"] + 1
            for other in labels[:k]:
                across = min(one["right"], other["right"]) - max(one["left"], other["left"])
                down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
                assert across <= 0 or down <= 1, (one, other)


def test_categories_are_bars_and_no_line_joins_them(clicks):
    command("train clicks.csv -o m")
    command("eval m clicks.csv --by site --baseline m --report r.html")
    chart = re.search("Click rate by site.*?</svg>", Path("r.html").read_text(), re.S)[0]
    assert chart.count("<rect") == 3 * clicks.site.nunique()
    assert "<polyline" not in chart

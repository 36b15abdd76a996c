"""Runs the `sh` and `python` examples of each page in order, and checks its links.

Examples that need a checkout, a cluster or root are marked `console`. The tutorial has its own
data and its own test.
"""

import os
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import NATIVE, ROOT, click_log, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text()) and page.name != "tutorial.md"],
    ids=lambda page: page.name,
)
def test_examples_run(clicks, page):
    clicks.to_parquet("clicks.parquet")
    click_log(3000, 2).to_csv("test.csv", index=False)
    Path("logs").mkdir()
    for day in (1, 2, 3):
        log = click_log(5000, 10 + day)
        if page.name in ("daily.md", "history.md", "live.md"):
            log["at"] = pd.date_range(f"2024-03-0{day}", periods=len(log), freq="17s")
        log.to_csv(f"logs/day_{day}.csv.gz", index=False)
    counts = clicks.groupby(["site", "device"]).click.agg(clicks="sum", shown="count")
    counts.to_csv("counts.csv")
    Path("examples").symlink_to(ROOT / "examples")
    path = f"{NATIVE.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    python = ""
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "sh":
            run(["bash", "-euo", "pipefail", "-c", code], env=os.environ | {"PATH": path})
        else:
            python += code
    run([sys.executable, "-c", python])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}

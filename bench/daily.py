"""Benchmarks for a daily training job: `--half-life` and `check`."""

import json
import shutil
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as pc
from contest import FIXED_DEFAULTS, Contest
from inputs import AD_ROLES
from measure import Contender, Words, race, run

HALF_LIFE = "--half-life=1e7"
STREAM_DAYS = 20
DAY_ROWS = 5_000_000
# The day on which one site's click rate rises from 5% to 15%.
CHANGE_DAY = 16


def daily(contest: Contest) -> None:
    inputs = contest.inputs
    for name, path, roles in [
        ("Criteo's shape", inputs.tsv(), []),
        ("ad log", inputs.ads(), AD_ROLES),
    ]:
        again: Words = [path, path, *roles, "--allow-overlap"]
        plain = contest.training(f"{name}, three times", path, again)
        fading = contest.training(f"{name}, `{HALF_LIFE}`", path, [*again, HALF_LIFE])
        race([plain, fading], 2 * contest.runs)
        contest.time_over(fading, plain)

        # A file cannot be its own reference, so this copy omits the last row.
        other = path.with_name(f"other-{path.name}")
        other.write_bytes(path.read_bytes().rstrip(b"\n").rpartition(b"\n")[0] + b"\n")
        scoring: Words = [contest.ftrl, "predict", contest.model, path, other, "-o", "/dev/null"]
        checking: Words = [contest.ftrl, "check", contest.model, path, "--reference", other]
        predict = Contender(f"{name}, `predict` twice", scoring, path)
        check = Contender(f"{name}, `check`", checking, path)
        race([predict, check], contest.runs)
        contest.time_over(check, predict)


def stream_day(day: int) -> Any:
    """Returns one day's rows. Each ad appears for about a million rows and never returns."""
    random = np.random.default_rng(day)
    site = random.integers(1000, size=DAY_ROWS)
    ad = (day * DAY_ROWS + np.arange(DAY_ROWS)) // 20 + random.integers(50_000, size=DAY_ROWS)
    rate = np.where((site == 0) & (day >= CHANGE_DAY), 0.15, 0.05)
    return pa.table({"click": (random.random(DAY_ROWS) < rate).astype(int), "site": site, "ad": ad})


def forgetting(contest: Contest) -> None:
    """Trains on 100 million rows, a day at a time, with and without a half-life."""
    folder, ftrl = contest.inputs.folder, contest.ftrl
    log, probe = folder / "day.csv", folder / "probe.csv"
    probe.write_text("site,ad\n0,\n")
    for day in range(STREAM_DAYS):
        pc.write_csv(stream_day(day), log)
        for name, flag in (("no half-life", "--half-life=0"), ("half-life 5e6", "--half-life=5e6")):
            model = folder / f"{name}.ftrl"
            start: Words = ["--init", model] if day else []
            run([ftrl, "train", log, flag, *FIXED_DEFAULTS, "-o", contest.model, *start])
            shutil.move(contest.model, model)
            rows = f"{name}, after {(day + 1) * DAY_ROWS // 10**6} million rows"
            if day % 4 == 3:
                slots = json.loads(run([ftrl, "inspect", model, "--json"]))["touched_slots"]
                contest.figures[f"{rows}: thousands of slots in use"] = slots / 1000
            if day >= CHANGE_DAY - 1:
                printed = run([ftrl, "predict", "-q", model, probe]).split()[-1]
                contest.figures[f"{rows}: percent predicted for the site"] = 100 * float(printed)


PARTS = [daily, forgetting]

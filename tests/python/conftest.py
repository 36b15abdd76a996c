"""These tests run on the installed wheel; `./dev pytest` builds and installs it."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "tests/golden"
NATIVE = ROOT / "bazel-bin/cli/ftrl"
os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
# These parameters turn off every default that depends on the rows.
FIXED_DEFAULTS = {
    "alpha": 0.1,
    "beta": 1,
    "l1": 1,
    "l2": 1,
    "no_infer": True,
    "order": "given",
    "no_recenter": True,
}


def click_log(rows, seed):
    """Returns synthetic rows with the columns that the docs use."""
    random = np.random.default_rng(seed)
    site, device = random.integers(4, size=rows), random.integers(3, size=rows)
    price = np.round(random.lognormal(3, 1, rows), 2)
    margin = -2.5 + 0.5 * site - 0.4 * device + 0.3 * np.log2(price + 1) - 1
    return pd.DataFrame(
        {
            "id": [f"r{seed}-{row}" for row in range(rows)],
            "click": (random.random(rows) < 1 / (1 + np.exp(-margin))).astype(int),
            "site": np.array(["blog", "shop", "news", "games"])[site],
            "device": np.array(["phone", "tablet", "desktop"])[device],
            "user": [f"u{user}" for user in random.integers(100, size=rows)],
            "price": price,
            "tags": np.array(["a,b", "b", "c,a,d", "d"])[random.integers(4, size=rows)],
        }
    )


def run(command, status=0, **options):
    words = shlex.split(command) if isinstance(command, str) else command
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def command(line, program=NATIVE):
    """Runs the native program, and returns its JSON output."""
    return json.loads(run([program, *shlex.split(line), "--json"]).stdout)


@contextmanager
def serving(*arguments, program=NATIVE):
    with subprocess.Popen(
        [program, "serve", *arguments, "--port=0", "--json"], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield json.loads(child.stdout.readline())["address"], child
        finally:
            child.terminate()
        assert child.wait(30) == 0


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def clicks():
    frame = click_log(3000, 1)
    frame.to_csv("clicks.csv", index=False)
    return frame

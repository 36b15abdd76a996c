"""Tests history, following and ranking as users meet them."""

import json
import pickle
import random
import re
import subprocess
import time
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import NATIVE, click_log, command, run, serving
from sklearn.metrics import ndcg_score

from ftrl import FtrlClassifier

START = 1_700_000_100  # It starts a step of five minutes.
FLAGS = "--ignore id --bucket price --multi tags --time at --history site,user:site --bits 16"
ROLES = {"ignore": "id", "bucket": "price", "multi": "tags", "time": "at", "bits": 16}


def period(number, rows=3000):
    """Returns the rows of 50 minutes."""
    return click_log(rows, number).assign(at=START + 3000 * number + np.arange(rows) * 3000 // rows)


def deliver(number, rows=3000):
    period(number, rows).to_csv("draft", index=False)
    Path("draft").rename(f"logs/{number}.csv")


def post(address, frame):
    body = json.dumps({"rows": frame.to_dict("records")}).encode()
    with urllib.request.urlopen(f"{address}/predict", body) as reply:
        return json.load(reply)


def test_history_in_python_acts_as_the_command():
    first, second = period(0), period(1)
    first.to_csv("0.csv", index=False)
    second.to_csv("1.csv", index=False)
    model = FtrlClassifier(**ROLES, history=["site", "user:site"], half_life="7d").fit(first)
    assert model.fingerprint_ == command(f"train 0.csv {FLAGS} --half-life 7d -o m")["fingerprint"]
    assert model.evaluate(second)["log_loss"] == command("eval m 1.csv")["log_loss"]
    run([NATIVE, "predict", "m", "1.csv", "-o", "p"])
    for scorer in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(scorer.predict_proba(second)[:, 1], np.loadtxt("p"), rtol=1e-6)

    # A call that fails leaves no trace in the history.
    with pytest.raises(ValueError):
        model.partial_fit(second.assign(price=[*second.price[:-1].astype(str), "dear"]))
    assert model.partial_fit(second).fingerprint_ == command("train 1.csv --init m")["fingerprint"]


def test_ranking_metrics_agree_with_scikit_learn():
    rows = period(0).drop(columns="at")
    # With one feature, most rows of a group are tied.
    model = FtrlClassifier(bits=16, ignore="user").fit(rows[["click", "site", "user"]])
    rows = period(1, 700)[["click", "site", "user"]]
    rows = rows[rows.groupby("user").click.transform("size") > 1]
    scored = rows.assign(p=model.predict_proba(rows)[:, 1])
    groups = [group for _, group in scored.groupby("user") if group.click.any()]
    for at in (1, 3, 10):
        result = model.evaluate(rows, group="user", at=at)
        expected = np.mean([ndcg_score([one.click], [one.p], k=at) for one in groups])
        assert result["group_ndcg"] == pytest.approx(expected)
        assert result["clicked_groups"] == len(groups)

    def reciprocal_rank(group, draw):
        order = np.lexsort((draw.random(len(group)), -group.p.to_numpy()))
        return 1 / (1 + group.click.to_numpy()[order].argmax())

    draw = np.random.default_rng(1)
    ranks = [reciprocal_rank(group, draw) for group in groups for _ in range(200)]
    assert result["group_mrr"] == pytest.approx(np.mean(ranks), abs=0.005)


@pytest.mark.parametrize("metric", ["auc", "group-auc", "group-ndcg"])
def test_gates_and_tuning_follow_the_metric(metric):
    for number in (0, 1):
        click_log(8000, number).to_csv(f"{number}.csv", index=False)
    command("train 0.csv --ignore id --bits 16 -o good")
    command("train 0.csv --ignore id,site,price --bits 16 --allow-worse -o poor")
    flags = f"1.csv --group user --metric {metric} --fail-if-worse --report r.html"
    gain = command(f"eval good {flags} --baseline poor")
    key = metric.replace("-", "_")
    assert 0 < gain[f"{key}_difference_low"] < gain[f"{key}_difference_high"]
    assert gain[f"{key}_difference"] == pytest.approx(gain[key] - gain["baseline"][key], abs=1e-3)
    assert "nDCG" in Path("r.html").read_text()
    run(f"{NATIVE} eval poor {flags} --baseline good", status=3)
    command(f"eval good {flags} --baseline good")

    group = "--group user" if "group" in metric else ""
    grid = f"tune 0.csv --ignore id --bits 16 --alpha 0.1 --l1 1,1e6 --metric {metric} {group}"
    assert command(grid)["nonzero_weights"] > 0


def test_a_killed_follower_brings_a_server_the_model_of_one_run():
    Path("logs").mkdir()
    deliver(0, 20000)
    follow = f"{NATIVE} train logs {FLAGS} --follow --checkpoint c --resume --publish e".split()
    run([*follow, "--exit-when-idle"])
    draw = random.Random(1)
    with serving("e") as (address, _):
        for number in range(1, 13):
            with subprocess.Popen([*follow, "--publish-seconds=0.01", "-q"]) as follower:
                deliver(number)
                time.sleep(draw.random() * 0.15)
                follower.kill()
            assert len(post(address, period(number + 1, 10))["predictions"]) == 10
        run([*follow, "--exit-when-idle"])
        expected = command(f"train logs {FLAGS} -o m")["fingerprint"]
        step = period(13)[:300]
        deadline = time.monotonic() + 60
        while (reply := post(address, step))["fingerprint"] != expected:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        with urllib.request.urlopen(f"{address}/metrics") as metrics:
            age = re.search(r"^ftrl_history_age_seconds\S* (\S+)", metrics.read().decode(), re.M)
    assert float(age[1]) == pytest.approx(time.time() - (START + 13 * 3000), rel=1e-4)
    step.to_csv("step.csv", index=False)
    run([NATIVE, "predict", "m", "step.csv", "-o", "p"])
    np.testing.assert_array_equal(np.float32(reply["predictions"]), np.loadtxt("p", np.float32))


def test_auto_keeps_the_keys_that_gain():
    draw = np.random.default_rng(1)
    row = np.arange(60000)
    # Items come and go, and are clicked most while they are young.
    age = draw.integers(40, size=len(row))
    clicks = draw.random(len(row)) < 0.5 / (1 + age / 4)
    frame = {"click": clicks.astype(int), "at": START + 10 * row, "item": row // 100 - age}
    pd.DataFrame(frame).assign(shelf=draw.integers(50, size=len(row))).to_csv("n.csv", index=False)
    plain = command("tune n.csv --auto --time at")
    chosen = command("tune n.csv --auto --time at --history-step 5m")
    assert "--history=item" in chosen["chosen_flags"]
    assert not any("history" in flag for flag in plain["chosen_flags"])
    assert chosen["log_loss"] < plain["log_loss"]

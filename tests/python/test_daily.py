"""Tests the estimator features that a daily job needs, and the manual's job on real data."""

import os
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import NATIVE, ROOT, click_log, command, run
from scipy.sparse import csr_array
from sklearn.feature_selection import SelectFromModel

from ftrl import FtrlClassifier

ROLES = {"bucket": "price", "multi": "tags", "ignore": "id", "bits": 16}
FLAGS = "--bucket price --multi tags --ignore id --bits 16"
DATA = Path(os.environ.get("FTRL_DATA", ROOT / "../shared/data"))


def split(seed):
    frame = click_log(3000, seed)
    frame.to_csv(f"{seed}.csv", index=False)
    return frame.drop(columns="click"), frame.click


def test_validation_rows_and_a_baseline_in_memory_act_as_files():
    (X, y), later = split(1), split(2)
    expected = command(f"train 1.csv {FLAGS} --passes 9 --validation 2.csv -o new")
    for keywords in ({"eval_set": [later]}, {"X_val": later[0], "y_val": later[1]}):
        model = FtrlClassifier(**ROLES, passes=9).fit(X, y, **keywords)
        assert model.fingerprint_ == expected["fingerprint"]
        assert model.best_iteration + 1 == expected["best_pass"]
        losses = model.evals_result()["validation_0"]["logloss"]
        assert losses == [one["log_loss"] for one in expected["validation"]]
    assert "validation" not in model.partial_fit(X, y).metrics_

    old = FtrlClassifier(**ROLES).fit(X[:500], y[:500])
    old.save("old")
    model.save("new")
    expected = command("eval new 2.csv --baseline old --by site")
    result = model.evaluate(*later, baseline=old, by="site")
    assert [result[key] for key in ("baseline", "slices")] == [
        expected["baseline"],
        expected["slices"],
    ]


def test_an_array_of_base_margins_acts_as_their_column():
    X, y = split(1)
    base = np.linspace(-1, 1, len(X))
    column = FtrlClassifier(**ROLES, base_margin="base").fit(X.assign(base=base), y)
    array = FtrlClassifier(**ROLES).fit(X, y, base_margin=base)
    assert array.fingerprint_ == column.fingerprint_
    expected = column.predict_proba(X.assign(base=base))
    np.testing.assert_array_equal(array.predict_proba(X, base_margin=base), expected)
    with pytest.raises(ValueError, match="give `base_margin`"):
        array.predict_proba(X)
    with pytest.raises(ValueError, match="2 base margins"):
        array.predict_proba(X, base_margin=[0, 1])


def test_contributions_add_up_and_importances_rank_the_columns():
    X, y = split(1)
    model = FtrlClassifier(**ROLES, cross="site:tags", factors=8, factor_bits=10).fit(X, y)
    parts = model.predict(X, pred_contribs=True)
    assert parts.shape == (len(X), X.shape[1] + 1)
    np.testing.assert_allclose(parts.sum(axis=1), model.decision_function(X))
    np.testing.assert_allclose(parts[:, -1], model.inspect()["bias"], atol=1e-5)
    pickled = pickle.dumps(model)
    assert b"r1-0" not in pickled
    shares = pd.Series(pickle.loads(pickled).feature_importances_, model.feature_names_in_)
    assert shares.sum() == pytest.approx(1)
    assert shares["id"] == 0 and shares["price"] > shares["user"]

    matrix = np.random.default_rng(1).normal(size=(500, 4))
    for form in (matrix, csr_array(matrix)):
        selector = SelectFromModel(FtrlClassifier(bits=16)).fit(form, matrix[:, 2] > 0)
        assert list(selector.get_support()) == [False, False, True, False]
        parts = selector.estimator_.predict(form, pred_contribs=True)
        assert parts.std(axis=0).argmax() == 2


def test_checking_and_calibrating_act_as_the_commands():
    days = [split(seed) for seed in (1, 2, 3)]
    model = FtrlClassifier(**ROLES, half_life=1e5).fit(*days[0])
    model.save("m")
    assert FtrlClassifier.load("m").half_life == 100000
    today, good = days[2][0], [days[0][0], days[1][0]]
    expected = command("check m 3.csv --reference 1.csv 2.csv")
    assert model.check(today, good)["columns"] == expected["columns"]
    result = model.check(today.assign(site=today.site.str.upper()), "2.csv")
    assert [one["column"] for one in result["columns"] if one["drifted"]] == ["site"]

    calibrated = pickle.loads(pickle.dumps(model.calibrate(*days[1])))
    assert calibrated.fingerprint_ == command("export m --calibrate 2.csv -o e")["fingerprint"]
    assert calibrated.evaluate(*days[1])["calibration"] == pytest.approx(1, abs=0.005)


@pytest.mark.skipif(not DATA.is_dir(), reason="there is no public data")
def test_the_manuals_job_skips_a_repeated_day_and_an_emptied_column():
    files = [DATA / f"ebnerd-{part}.csv.zst" for part in ("train", "test")]
    header, *rows = run(["zstd", "-dc", *files]).stdout.splitlines()
    rows = pd.DataFrame(
        [row.split(",") for row in rows if row != header], columns=header.split(",")
    )
    seconds = rows.time.astype(int)
    Path("logs").mkdir()
    days = dict(list(rows.groupby((seconds - seconds.min() // 3600 * 3600) // 86400 + 1)))
    assert len(days) == 14
    job = re.search(r"<<'END'\n(.*?)^END", (ROOT / "docs/daily.md").read_text(), re.M | re.S)[1]
    roles = "--ignore impression --time time --time-format unix --half-life 30d --bits 20"
    job = re.sub(r"--id id .*30d", roles, job)
    Path("retrain.sh").write_text(job)
    env = os.environ | {"PATH": f"{NATIVE.parent}:{os.environ['PATH']}"}

    def refusal():
        served = Path("serving.export").read_bytes()
        log = run("bash retrain.sh", status=3, env=env).stderr
        assert Path("serving.export").read_bytes() == served
        return log

    for day, frame in days.items():
        log = Path(f"logs/day_{day}.csv.gz")
        if day == 6:
            shutil.copy("logs/day_5.csv.gz", log)
            assert "delivered twice" in refusal()
        if day == 11:
            frame.assign(device="").to_csv(log, index=False)
            assert "'device'" in refusal()
        if day == 12:
            frame.assign(click="0").to_csv(log, index=False)
            assert "positive rate" in refusal()
        frame.to_csv(log, index=False)
        run("bash retrain.sh", env=env)
    run("bash retrain.sh", env=env)
    whole = command(f"train logs/ {roles}")
    assert command("inspect serving.export")["fingerprint"] == whole["fingerprint"]

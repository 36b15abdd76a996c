"""Tests that a loaded model has the parameters with which it can be trained again."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import GOLDEN, command
from sklearn.base import clone

from ftrl import FtrlClassifier

pytestmark = pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")


@pytest.fixture
def log(clicks):
    """Returns rows with a column for every role, which are also in log.csv and log.jsonl."""
    random = np.random.default_rng(2)
    frame = clicks.assign(
        at=pd.date_range("2024-03-01", periods=len(clicks), freq="97s").astype(str),
        score=random.normal(size=len(clicks)).round(3),
        views=random.integers(1, 4, size=len(clicks)),
    )
    frame.to_csv("log.csv", index=False)
    frame.to_json("log.jsonl", orient="records", lines=True)
    return frame


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--id id --weight views --category price --bucket score --missing blog --missing=--",
        "--ignore id,at.hour --time at --time-zone Asia/Tokyo --cross 'site:*' --half-life 1d",
        "--history user,site:device --history-step 1h --history-bits 10 --ignore user,user.age",
        "--base-margin score --factors 8 --factor-bits 8 --factor-fields site,device --passes 2",
        "--clicks click --impressions views --ignore 'i*'",
        "--algorithm ogd --l1 0 --max-weight 2 --sample-negatives 0.5 --seed 18446744073709551615",
    ],
)
@pytest.mark.parametrize("path", ["log.csv", "log.jsonl"])
def test_a_model_of_the_command_is_trained_again_from_its_parameters(log, path, flags):
    expected = command(f"train {path} --bits 16 --allow-worse -o m {flags}")["fingerprint"]
    command("export m -o export")
    loaded = FtrlClassifier.load("m").set_params(allow_worse=True)
    assert FtrlClassifier.load("export").get_params() == FtrlClassifier.load("m").get_params()
    assert FtrlClassifier(**loaded.get_params()).fit(path).fingerprint_ == expected
    assert clone(pickle.loads(pickle.dumps(loaded))).fit(log).fingerprint_ == expected
    assert loaded.fit(path).fingerprint_ == expected


def test_the_parameters_name_the_columns(log):
    command("train log.csv --bits 16 --id id --history user --cross site:device -o m")
    expected = {
        "label": "click",
        "id": "id",
        "time": "at",
        "numeric": ["score"],
        "bucket": ["price"],
        "multi": ["tags"],
        "category": ["site", "device", "user", "views"],
        "ignore": None,
        "cross": ["device:site"],
        "history": ["user"],
        "history_step": "5m",
    }
    loaded = FtrlClassifier.load("m")
    assert {name: loaded.get_params()[name] for name in expected} == expected


def test_stray_words_and_outliers_give_the_same_model(log):
    log["price"] = ["unknown", *map(str, log.price[1:])]
    log.loc[1, "score"] = -60
    model = FtrlClassifier(bits=16).fit(log)
    model.save("m")
    loaded = FtrlClassifier.load("m")
    assert loaded.fit(log).fingerprint_ == model.fingerprint_


def test_columns_with_dots_in_their_names_are_found(clicks):
    rows = clicks.rename(columns={"site": "page.site", "price": "ad.price", "tags": "ad.tags"})
    model = FtrlClassifier(bits=16).fit(rows)
    model.save("m")
    assert FtrlClassifier.load("m").fit(rows).fingerprint_ == model.fingerprint_


def test_a_stated_list_separator_is_kept(log):
    log["tags"] = log.tags.str.replace(",", "+")
    model = FtrlClassifier(bits=16, multi=["tags"], multi_separator="+").fit(log)
    model.save("m")
    assert FtrlClassifier.load("m").fit(log).fingerprint_ == model.fingerprint_


def test_numbers_keep_their_spelling(clicks):
    clicks.to_csv("comma.csv", index=False, sep=";", decimal=",")
    expected = command("train comma.csv --decimal , --thousands . -o m")["fingerprint"]
    loaded = FtrlClassifier.load("m")
    assert (loaded.decimal, loaded.thousands) == (",", ".")
    assert loaded.fit("comma.csv").fingerprint_ == expected


@pytest.mark.parametrize("kind", ["frame", "dicts", "matrix"])
def test_a_model_of_python_is_trained_again_from_its_parameters(log, kind):
    y = log.pop("click").map({0: "no", 1: "yes"})
    frame = log.rename(columns={"price": "Price, in USD", "site": "site:name"})
    X = {"frame": frame, "dicts": frame.to_dict("records"), "matrix": log[["score"]].values}[kind]
    model = FtrlClassifier(bits=16, allow_worse=True).fit(X, y)
    pickle.loads(pickle.dumps(model)).save("m")
    refitted = clone(FtrlClassifier.load("m")).fit(X, y, allow_worse=True)
    assert refitted.fingerprint_ == model.fingerprint_


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("v1-model.ftrl", "rows.csv"),
        ("v1-export.ftrl", "rows.csv"),
        ("v1-ogd-model.ftrl", "rows.csv"),
        ("v2-model.ftrl", "rows.vw"),
        ("v2-json-model.ftrl", "rows.jsonl"),
        ("v3-daily-model.ftrl", "rows.jsonl"),
        ("v4-model.ftrl", "rows.csv"),
        ("v4-factors-model.ftrl", "rows.csv"),
        ("v4-live-model.ftrl", "rows.jsonl"),
        ("60a0b0d/v3-wide.ftrl", "rows.csv"),
    ],
)
def test_a_golden_model_is_trained_again_with_its_settings_and_columns(name, rows):
    loaded = FtrlClassifier.load(GOLDEN / name)
    before = loaded.inspect()
    after = clone(loaded).fit(GOLDEN / rows, allow_worse=True).inspect()
    assert after["settings"] == before["settings"]
    # Version 3 learned factors in another way.
    if "v3" in name:
        assert after["schema"] == before["schema"]
    else:
        assert after["fingerprint"] == before["fingerprint"]


def test_a_table_need_not_have_the_columns_that_a_loaded_model_left_out(clicks):
    expected = command("train clicks.csv --bits 16 --id id --ignore user -o m")["fingerprint"]
    X, y = clicks.drop(columns=["id", "user", "click"]), clicks.click
    model = clone(FtrlClassifier.load("m")).fit(X, y)
    assert model.fingerprint_ == expected
    assert model.partial_fit(X, y).inspect()["rows_learned"] == 2 * len(X)
    with pytest.raises(ValueError, match="usr"):
        model.set_params(ignore=["usr"]).fit(X, y)


def test_a_loaded_model_continues_as_the_saved_one_does(clicks):
    model = FtrlClassifier(bits=16).fit(clicks)
    model.save("m")
    loaded, wider = FtrlClassifier.load("m"), clicks.assign(cost=clicks.price)
    for estimator in (model, loaded):
        estimator.partial_fit(clicks, ignore="user").set_params(alpha=0.05)
        estimator.partial_fit(wider, add_columns="cost", bucket="cost").partial_fit(wider)
        estimator.set_params(cross="site:device").partial_fit(wider)
    assert loaded.fingerprint_ == model.fingerprint_

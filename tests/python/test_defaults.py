"""Tests what FtrlClassifier chooses from the rows, and the rows that it refuses."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import click_log
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from ftrl import FtrlClassifier, FtrlWarning

pytestmark = pytest.mark.filterwarnings("error::ftrl.FtrlWarning")


def item_log(rows, seed):
    """Returns rows whose click rate depends mostly on the item."""
    random = np.random.default_rng(seed)
    item, user = random.integers(400, size=rows), random.integers(200, size=rows)
    margin = 2 * np.sin(item / 70) + np.cos(user) - 1
    click = (random.random(rows) < 1 / (1 + np.exp(-margin))).astype(int)
    return pd.DataFrame({"click": click, "item": item, "user": user})


def chunks_of(frame):
    return (frame[start : start + 3000] for start in range(0, len(frame), 3000))


@pytest.fixture
def shuffled():
    return item_log(40000, 1)


@pytest.fixture
def by_item(shuffled):
    return shuffled.sort_values("item", kind="stable")


def test_a_frame_of_standardised_floats_is_as_accurate_as_its_array():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X, later, y, later_y = train_test_split((X - X.mean()) / X.std(), y, random_state=0)
    of_array = FtrlClassifier().fit(X.to_numpy(), y).score(later.to_numpy(), later_y)
    assert of_array > 0.93
    assert FtrlClassifier().fit(X, y).score(later, later_y) == pytest.approx(of_array, rel=0.02)


def test_a_leaking_column_raises_until_it_is_ignored_or_has_a_role(clicks):
    leaking = clicks.assign(dwell=clicks.click * clicks.price)
    with pytest.raises(ValueError, match="'dwell' gives away the label.*`ignore`"):
        FtrlClassifier().fit(leaking)
    expected = FtrlClassifier().fit(clicks).fingerprint_
    assert FtrlClassifier(ignore="dwell").fit(leaking).fingerprint_ == expected
    assert FtrlClassifier(bucket="dwell").fit(leaking).metrics_["auc"] > 0.95


def as_parquet(frame):
    frame.to_parquet("rows.parquet", row_group_size=30000)
    return "rows.parquet"


def as_reader(frame):
    return pa.Table.from_pandas(frame).to_reader(7000)


class ExportedOnce:
    def __init__(self, frame):
        self.readers = [as_reader(frame)]

    def __arrow_c_stream__(self, requested_schema=None):
        return self.readers.pop().__arrow_c_stream__()


@pytest.mark.parametrize(
    "source_of", [pd.DataFrame, as_parquet, as_reader, chunks_of, ExportedOnce]
)
def test_a_leak_that_begins_late_raises_for_any_source(source_of):
    rows = item_log(100000, 1)
    leaking = rows.assign(dwell=rows.click.where(rows.index >= 20000, 0))
    with pytest.raises(ValueError, match="'dwell' gives away the label"):
        FtrlClassifier().fit(source_of(leaking))
    # The model is as suspiciously good, but the column that makes it so has a role.
    honest = leaking.assign(late=rows.user.where(rows.index >= 20000, 0))
    assert FtrlClassifier(category="dwell").fit(source_of(honest)).metrics_["rows"] == len(rows)


def test_a_frame_sorted_by_item_gives_the_loss_of_the_shuffled_one(shuffled, by_item):
    later = item_log(10000, 2)
    expected = FtrlClassifier().fit(shuffled).evaluate(later)["log_loss"]
    model = FtrlClassifier().fit(by_item)
    assert "--order=shuffled" in model.metrics_["chosen_flags"]
    assert model.evaluate(later)["log_loss"] == pytest.approx(expected, rel=0.02)


def test_an_iterator_of_frames_trains_on_all_its_rows(shuffled):
    model = FtrlClassifier().fit(chunks_of(shuffled))
    assert model.metrics_["rows"] == len(shuffled)
    assert model.fingerprint_ == FtrlClassifier().fit(shuffled).fingerprint_


def test_a_sorted_iterator_needs_its_order_stated(by_item):
    with pytest.raises(ValueError, match="the rows are grouped.*`order=.shuffled.`"):
        FtrlClassifier().fit(chunks_of(by_item))
    model = FtrlClassifier(order="shuffled").fit(chunks_of(by_item))
    assert model.metrics_["rows"] == len(by_item)
    assert model.fingerprint_ == FtrlClassifier().fit(by_item).fingerprint_


def test_partial_fit_keeps_the_given_order(by_item):
    given = FtrlClassifier(order="given").fit(by_item).fingerprint_
    assert FtrlClassifier().partial_fit(by_item).fingerprint_ == given
    assert FtrlClassifier().fit(by_item).fingerprint_ != given


def test_drift_only_warns(clicks):
    model, later = FtrlClassifier().fit(clicks), click_log(3000, 2)
    model.predict_proba(later)
    emptied = later.assign(site="")
    emptied.to_csv("emptied.csv", index=False)
    for rows in (emptied, "emptied.csv"):
        with pytest.warns(FtrlWarning, match="the column 'site' is empty"):
            scores = FtrlClassifier().fit(clicks).predict_proba(rows)
        np.testing.assert_array_equal(scores, model.predict_proba(rows, allow_drift=True))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"site_id": "blog"}, "did not learn the key 'site_id', and the row lacks 'site'"),
        ({"features": {"site": "blog"}}, "did not learn the key 'features.site'"),
        ({"site": "blog", "score": [12.5]}, "'score'.* holds a list"),
    ],
)
def test_a_model_of_json_lines_refuses_a_row_of_another_shape(clicks, row, cause):
    rows = clicks.drop(columns="id").assign(score=np.arange(len(clicks)) % 5 + 0.5)
    rows.to_json("rows.jsonl", orient="records", lines=True)
    model = FtrlClassifier(numeric="score").fit("rows.jsonl")
    with pytest.raises(ValueError, match=cause):
        model.predict_proba([row])
    # A key that resembles no learned one is accepted.
    plain = {"site": "blog", "score": 12.5}
    expected = model.predict_proba([plain])
    np.testing.assert_array_equal(model.predict_proba([plain | {"weather": "wet"}]), expected)

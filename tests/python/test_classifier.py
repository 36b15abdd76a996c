"""Tests FtrlClassifier as a scikit-learn estimator, and alongside other code in a process."""

import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pyarrow as pa
import pytest
from conftest import FIXED_DEFAULTS, GOLDEN, NATIVE, command, run
from google.protobuf import json_format, struct_pb2
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction import FeatureHasher
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from ftrl import FtrlClassifier, FtrlWarning

ROLES = {"bucket": "price", "multi": "tags", "ignore": "id", "bits": 16}
NOT_A_REPEAT = "online learning depends on the rows' order, and an importance is not a repeat"
EXCEPTIONS = {
    "check_classifier_data_not_an_array": "a DataFrame's whole numbers are categories by default",
    "check_sample_weight_equivalence_on_dense_data": NOT_A_REPEAT,
    "check_sample_weight_equivalence_on_sparse_data": NOT_A_REPEAT,
}


@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
@parametrize_with_checks([FtrlClassifier(bits=16)], expected_failed_checks=lambda _: EXCEPTIONS)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_numeric_table_predicts_as_its_matrix():
    X = np.random.default_rng(1).normal(size=(200, 3))
    table, y = pa.table(list(X.T), names=["a", "b", "c"]), X[:, 0] > 0
    scores = FtrlClassifier(numeric="*").fit(table, y).decision_function(table)
    np.testing.assert_array_equal(scores, FtrlClassifier().fit(X, y).decision_function(X))


@pytest.mark.filterwarnings("ignore:the model is worse than a constant")
def test_pipelines_and_searches(clicks):
    y = clicks.pop("click")
    estimator, grid = FtrlClassifier(**ROLES, allow_worse=True), {"alpha": [1e-4, 0.2]}
    search = GridSearchCV(estimator, grid, scoring="neg_log_loss", cv=2)
    assert search.fit(clicks, y).best_params_ == {"alpha": 0.2}
    rows = clicks[["site", "device"]].to_dict("records")
    pipeline = make_pipeline(FeatureHasher(), FtrlClassifier(bits=16)).fit(rows, y)
    assert log_loss(y, pipeline.predict_proba(rows)) < log_loss(y, np.full(len(y), y.mean()))


def test_a_failed_partial_fit_leaves_references_and_factors_as_they_were(clicks):
    model = FtrlClassifier(**ROLES, factors=8, factor_bits=8, allow_worse=True)
    before = model.partial_fit(clicks.assign(day="first")).fingerprint_
    broken = clicks.assign(day="second", click=[1] * 2999 + [7])
    for keywords in ({}, {"factors": 24, "factor_rank": 2}):
        with pytest.raises(ValueError, match="row 3000"):
            model.partial_fit(broken, **keywords)
        assert pickle.loads(pickle.dumps(model)).fingerprint_ == before


def test_partial_fits_equal_one_fit_and_a_failed_one_changes_nothing(clicks):
    whole = FtrlClassifier(**ROLES, **FIXED_DEFAULTS).fit(clicks)
    model = clone(whole).partial_fit(clicks[:1000])
    with pytest.raises(ValueError, match="row 3000"):
        model.partial_fit(clicks.assign(click=[1] * 2999 + [7]))
    with pytest.raises(ValueError, match="no column"):
        model.fit(clicks.drop(columns="price"))
    model = pickle.loads(pickle.dumps(model.partial_fit(clicks[1000:2000])))
    model.save("m")
    model = FtrlClassifier.load("m").partial_fit(clicks[2000:], no_recenter=True)
    assert model.fingerprint_ == whole.fingerprint_


@pytest.mark.parametrize("first", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    "keyword",
    [
        {"alpha": 0.5, "beta": 2, "l1": 0.1, "l2": 3},
        {"delay": 4},
        {"sample_negatives": 0.5, "seed": 7},
        {"cross": "site:user"},
        {"bits": 12, "algorithm": "ogd", "l1": 0, "max_weight": 0.1},
        {"ignore": "id,user", "bucket": None, "numeric": "price"},
    ],
    ids=lambda keyword: next(iter(keyword)),
)
@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
def test_a_stored_keyword_outlasts_its_call_and_changes_no_parameter(clicks, first, keyword):
    # Raw prices and tightly bounded weights make poor models, which would not be kept.
    model = FtrlClassifier(**ROLES, alpha=0.1, l1=2, cross="site:device", allow_worse=True)
    expected, parameters = clone(model).set_params(**keyword), model.get_params()
    getattr(model, first)(clicks, **keyword)
    assert model.get_params() == parameters
    model = pickle.loads(pickle.dumps(model)).partial_fit(clicks)
    assert model.fingerprint_ == expected.fit(clicks).partial_fit(clicks).fingerprint_
    assert model.fit(clicks).fingerprint_ == clone(model).fit(clicks).fingerprint_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
def test_the_latest_keyword_or_parameter_holds():
    def after(**keywords):
        settings = model.partial_fit(GOLDEN / "rows.csv", **keywords).inspect()["settings"]
        return settings["alpha"], settings["passes"]

    old = pickle.loads((GOLDEN / "v1-estimator.pickle").read_bytes())
    for model in (old, FtrlClassifier.load(GOLDEN / "v1-model.ftrl")):
        assert [after(), after(alpha=0.25, passes=2), after()] == [(0.5, 1), (0.25, 2), (0.25, 1)]
        model.set_params(alpha=0.5)
        with pytest.raises(FileNotFoundError):
            model.partial_fit("absent.csv", alpha=2)
        assert [after(), after(alpha=2)] == [(0.5, 1), (2, 1)]
        model.alpha = 1
        assert after() == (1, 1)


def test_changes_of_columns_outlast_their_call(clicks):
    model = FtrlClassifier(bits=16, bucket="price*", ignore=["id*", "user"]).fit(clicks)
    model.partial_fit(clicks, ignore="price").partial_fit(clicks.assign(id2=1))
    clicks = clicks.assign(price2=3)
    model.partial_fit(clicks, add_columns="user,price2", ignore=None).partial_fit(clicks)
    roles = {column["name"]: column["role"] for column in model.inspect()["schema"]["columns"]}
    assert [roles[name] for name in ("price", "user", "price2")] == [
        "ignored",
        "category",
        "bucket",
    ]


def test_tuning_metrics_weights_and_exports(clicks):
    expected = command("tune clicks.csv --bucket price --multi tags --ignore id --bits 16 -o m")
    model = FtrlClassifier(**ROLES).tune(clicks)
    assert model.candidates_ == expected["candidates"]
    assert model.fingerprint_ == clone(model).fit(clicks).fingerprint_ == expected["fingerprint"]
    weights = model.named_weights(clicks, top=1000)
    assert weights["site=games"] > weights["site=blog"]
    assert (
        model.evaluate(clicks, by="site")["slices"]
        == command("eval m clicks.csv --by site")["slices"]
    )
    model.export("small")
    small = pickle.loads(pickle.dumps(FtrlClassifier.load("small")))
    np.testing.assert_array_equal(small.predict_proba(clicks), model.predict_proba(clicks))
    with pytest.raises(ValueError, match="export"):
        small.partial_fit(clicks)
    # Python's protobuf works beside the library's.
    assert json_format.ParseDict(model.metrics_, struct_pb2.Struct())["rows"] == 3000


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_golden_pickle_gives_its_predictions():
    model = pickle.loads((GOLDEN / "v1-estimator.pickle").read_bytes())
    expected = np.loadtxt(GOLDEN / "v1-model.predictions", usecols=1, dtype=np.float32)
    np.testing.assert_array_equal(model.predict_proba(GOLDEN / "rows.csv")[:, 1], expected)


@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
def test_factors_and_automatic_tuning_give_the_commands_models(clicks):
    flags = "--bucket price --multi tags --ignore id --bits 16 --factors 8 --factor-bits 10"
    flags += " --alpha 0.1 --no-recenter"
    model = FtrlClassifier(**ROLES, factors=8, factor_bits=10, alpha=0.1, no_recenter=True)
    model = pickle.loads(pickle.dumps(model.partial_fit(clicks[:999]))).partial_fit(clicks[999:])
    assert model.fingerprint_ == command(f"train clicks.csv {flags}")["fingerprint"]

    expected = command("tune clicks.csv --auto")
    model = FtrlClassifier().tune("clicks.csv", auto=True)
    assert model.choices_ == expected["search"]["choices"]
    assert model.bucket == ["price"]
    assert clone(model).fit("clicks.csv").fingerprint_ == expected["fingerprint"]


def test_warnings_and_progress(clicks, capsys):
    with pytest.warns(FtrlWarning, match="same label.*`label`"):
        FtrlClassifier(bits=16, bucket="price", verbose=True).fit(clicks.assign(click=0))
    assert "rows, " in capsys.readouterr().err


def test_the_gil_is_released(clicks):
    table, inside, answered = pa.Table.from_pandas(clicks), threading.Event(), threading.Event()

    def batches():
        # The library calls this on a thread of its own, which needs the GIL.
        inside.set()
        assert answered.wait(30)
        yield from table.to_batches()

    threading.Thread(target=lambda: inside.wait(30) and answered.set()).start()
    reader = pa.RecordBatchReader.from_batches(table.schema, batches())
    assert FtrlClassifier(**ROLES).fit(reader).metrics_["rows"] == 3000


def test_ctrl_c_stops_a_long_fit_which_shows_progress(clicks):
    script = "import ftrl; ftrl.FtrlClassifier(passes=10**6, bits=16).fit('clicks.csv')"
    child = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    try:
        assert "a second, loss" in child.stderr.readline()
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=30)[1]
    finally:
        child.kill()


def test_mistakes_that_would_mislead_are_named(clicks):
    with pytest.raises(ValueError, match="'click' gives away the label"):
        FtrlClassifier(**ROLES).fit(clicks, clicks.click.to_numpy())
    y = clicks.pop("click").map({0: "no click", 1: "click"})
    model = FtrlClassifier(**ROLES).fit(clicks, y)
    for use_files in (model.save, model.export):
        with pytest.warns(FtrlWarning, match="predicts the class 'no click'"):
            use_files(use_files.__name__)
    with pytest.warns(FtrlWarning, match="predicts the class 'no click'"):
        model.evaluate("clicks.csv")
    with pytest.raises(TypeError, match="decision_function"):
        model.predict_proba(clicks, margin=True)
    with pytest.raises(TypeError, match="not a Series"):
        model.predict_proba(clicks.iloc[0])
    with pytest.raises(TypeError, match="`validation` takes"):
        model.fit(clicks, y, validation=(clicks, y))


def test_a_new_rate_keeps_what_was_learned():
    rows = [{"site": f"s{row % 5}"} for row in range(500)]
    model = FtrlClassifier(bits=16, category="site").fit(rows, np.arange(500) % 5 < 2)
    before = model.predict_proba(rows[:5])
    model.partial_fit(rows[:1], [True], sample_weight=[0], alpha=3, beta=0.1)
    np.testing.assert_allclose(model.predict_proba(rows[:5]), before, rtol=1e-5)


@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
@pytest.mark.parametrize("classes", [("click", "no_click"), (-1, 1), (False, True), ('"', "é,")])
def test_every_file_keeps_the_classes(classes):
    X, y = pa.table({"x": ["a", "b"] * 20}), np.array(classes * 20)
    model = FtrlClassifier(bits=8, category="x").fit(X, y, output="fitted").partial_fit(X, y)
    model.save("model")
    model.export("export")
    model.export("text", text=True)
    model.calibrate(X, y).save("calibrated")
    for path in ("fitted", "model", "export", "text", "calibrated"):
        loaded = FtrlClassifier.load(path)
        assert loaded.classes_.tolist() == list(classes)
        np.testing.assert_array_equal(loaded.predict(X), y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
def test_the_last_releases_pickles_keep_their_classes_and_base_margins():
    pickle.loads((GOLDEN / "60a0b0d/v2-float32.pickle").read_bytes()).save("model")
    X = pa.table({"x": np.float32([1234567, 5])})
    assert FtrlClassifier.load("model").predict(X).tolist() == ["click", "no_click"]
    model = pickle.loads((GOLDEN / "60a0b0d/v3-base-margins.pickle").read_bytes())
    X = pa.table({"x": ["a", "b"], "z": ["c", "c"]})
    assert np.diff(model.decision_function(X, base_margin=[-1, -1])) < 0
    with pytest.raises(ValueError, match="base margins"):
        model.predict(X)


@pytest.mark.parametrize("X", [pa.table({"x": ["a", "b"] * 20}), np.eye(2)[[0, 1] * 20]])
def test_a_model_of_base_margins_scores_nothing_without_them(X):
    y, margins = [0, 1] * 20, np.linspace(-1, 1, 40)
    model = FtrlClassifier(bits=8, no_infer=True).fit(X, y, base_margin=margins)
    assert model.feature_importances_.sum() == pytest.approx(1)
    model.export("export")
    expected = model.predict_proba(X, base_margin=margins)
    for estimator in (model, pickle.loads(pickle.dumps(model)), FtrlClassifier.load("export")):
        np.testing.assert_array_equal(estimator.predict_proba(X, base_margin=margins), expected)
        for call in (estimator.evaluate, estimator.calibrate, estimator.partial_fit):
            with pytest.raises(ValueError, match="base margins"):
                call(X, y)
        with pytest.raises(ValueError, match="base margins"):
            estimator.predict(X)
    assert "base margins" in run([NATIVE, "serve", "export", "--port=0"], 2).stderr
    if isinstance(X, pa.Table):
        X.to_pandas().assign(base=margins).to_csv("rows.csv", index=False)
        assert "--base-margin" in run([NATIVE, "predict", "export", "rows.csv"], 2).stderr
        command("predict export rows.csv --base-margin base -o p")
        np.testing.assert_array_equal(np.loadtxt("p", dtype=np.float32), expected[:, 1])


def test_saving_replaces_no_file_of_another_kind(clicks):
    model = FtrlClassifier(bits=8).fit("clicks.csv")
    for write in (model.save, model.export):
        with pytest.raises(ValueError, match="it holds text"):
            write("clicks.csv")
    assert command("train clicks.csv")["rows"] == len(clicks)


def test_validation_rows_are_routed_through_a_pipeline():
    X, y = np.eye(2)[[0, 1] * 20], np.array([0, 1] * 20)
    with config_context(enable_metadata_routing=True):
        model = FtrlClassifier(bits=8).set_fit_request(X_val=True, y_val=True)
        make_pipeline(FunctionTransformer(), model).fit(X, y, X_val=X, y_val=1 - y)
    assert model.evals_result()["validation_0"]["auc"] == [0]


def test_groups_may_be_an_array(clicks):
    model = FtrlClassifier(**ROLES).fit(clicks)
    expected = model.evaluate(clicks, group="user")["group_auc"]
    for ids in (clicks.user, clicks.user.tolist(), clicks.user.factorize()[0]):
        assert model.evaluate(clicks, group=ids)["group_auc"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="3,000 rows, but 2 group ids"):
        model.evaluate(clicks, group=[1500, 1500])
    X, y = np.eye(2)[[0, 1] * 20], [0, 1] * 20
    assert FtrlClassifier().fit(X, y).evaluate(X, y, group=np.arange(40) // 4)["group_auc"] == 1

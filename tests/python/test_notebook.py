"""Tests the HTML with which a model shows itself in a notebook."""

import re

import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ftrl import FtrlClassifier


def summary_of(page):
    """Returns the rows of the summary table, as a dict from each name to its text."""
    table = page.partition("ftrl-summary")[2]
    return dict(re.findall(r"<td[^>]*>([^<]*)</td><td[^>]*>([^<]*)</td>", table))


def test_a_fitted_model_shows_its_size_metrics_roles_and_settings(clicks):
    model = FtrlClassifier(bits=16, ignore="id", cross="site:device").fit(clicks)
    summary = summary_of(model._repr_html_())
    assert summary == summary_of(model._repr_mimebundle_(include=None, exclude=None)["text/html"])
    assert summary["Rows learned"] == "3,000"
    assert summary["Nonzero weights"] == f"{model.inspect()['nonzero_weights']:,}"
    assert summary["AUC"].startswith(f"{model.metrics_['auc']:.4f}")
    assert [summary[role] for role in ("bucket", "ignore", "cross")] == [
        "price",
        "id",
        "device:site",
    ]
    assert "bits=16" in summary["Learning"]

    model.export("export")
    loaded = summary_of(FtrlClassifier.load("export")._repr_html_())
    assert loaded["bucket"] == "price"
    assert "AUC" not in loaded
    assert "export" in loaded["Kind"]


def test_scikit_learns_display_setting_and_diagrams_still_work(clicks):
    model = FtrlClassifier(bits=16)
    assert "FtrlClassifier" in model._repr_html_()
    assert summary_of(model._repr_html_()) == {}
    y = clicks.pop("click")
    pipeline = make_pipeline(FunctionTransformer(), model).fit(clicks, y)
    assert "FtrlClassifier" in pipeline._repr_mimebundle_()["text/html"]
    assert summary_of(pipeline[-1]._repr_html_())["label"] == "click"
    with config_context(display="text"):
        assert not hasattr(model, "_repr_html_")
        assert model._repr_mimebundle_() == {"text/plain": repr(model)}


@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
def test_the_users_text_is_escaped(clicks):
    X = clicks.rename(columns={"site": "<xmp>", "user": "<xmp>, & more"})
    y = X.pop("click").map({0: "<xmp>0", 1: "<xmp>1"}).rename("<xmp>y")
    model = FtrlClassifier(bits=16, cross="<xmp>:device", factors=8, factor_bits=4)
    model.fit(X, y, factor_fields=["<xmp>", "device"], allow_worse=True)
    for shown in (model, make_pipeline(model)):
        assert "<xmp" not in shown._repr_html_()
    summary = summary_of(model._repr_html_())
    for name in ("Predicts the class", "label", "category", "cross", "Factors"):
        assert "&lt;xmp&gt;" in summary[name]


@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
def test_a_wide_model_of_one_class_has_a_short_summary():
    rows = [{f"c{column}": "x" for column in range(100)}] * 10
    summary = summary_of(FtrlClassifier(bits=8).fit(rows, [0] * 10)._repr_html_())
    assert summary["category"].endswith("c19 and 80 more")
    assert "AUC" not in summary

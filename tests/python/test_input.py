"""Tests that every kind of input trains the same model as the command does on the same rows."""

import datetime
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp
from conftest import FIXED_DEFAULTS, GOLDEN, command
from sklearn.datasets import dump_svmlight_file

from ftrl import FtrlClassifier, FtrlWarning, _arrow

pytestmark = pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
ROLES = {"bucket": "price", "multi": "tags", "ignore": "id", "cross": "site:tags", "bits": 16}
FLAGS = " ".join(f"--{name} {value}" for name, value in ROLES.items())


def fingerprint(X, y=None, **settings):
    return FtrlClassifier(**{"bits": 16} | settings).fit(X, y).fingerprint_


def as_parquet(frame):
    Path("parts").mkdir()
    frame.iloc[:1000].to_parquet("parts/part_2.parquet", row_group_size=300)
    frame.iloc[1000:].to_parquet("parts/part_10.parquet", index=True)
    return "parts"


def as_dataset(frame):
    frame.to_parquet("one.parquet", row_group_size=300)
    return ds.dataset("one.parquet")


TABLES = {
    "path": lambda frame: Path("clicks.csv"),
    "pandas": lambda frame: frame.set_index(frame.index * 7),
    "categorical": lambda frame: frame.astype({"site": "category", "user": "category"}),
    "lists": lambda frame: frame.assign(tags=frame.tags.str.split(",")),
    "shuffled": lambda frame: frame[frame.columns[::-1]].rename(columns=str.upper),
    "polars": pl.from_pandas,
    "polars enum": lambda frame: pl.from_pandas(frame).cast({"site": pl.Categorical}),
    "duckdb": lambda frame: duckdb.sql("select * from 'clicks.csv'"),
    "chunks": lambda frame: pa.Table.from_batches(pa.Table.from_pandas(frame).to_batches(77)),
    "dicts": lambda frame: frame.to_dict("records"),
    "parquet": as_parquet,
    "dataset": as_dataset,
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_equals_its_csv(clicks, kind):
    expected = command(f"train clicks.csv {FLAGS} --passes 2 -o m --predictions p")
    table = TABLES[kind](clicks)
    model = FtrlClassifier(**ROLES, passes=2).fit(table)
    assert model.fingerprint_ == expected["fingerprint"]
    assert model.metrics_["log_loss"] == expected["log_loss"]

    model.save("saved")
    command("predict saved clicks.csv -o p")
    scores = FtrlClassifier.load("m").predict_proba(table)[:, 1]
    np.testing.assert_array_equal(scores, np.loadtxt("p", dtype=np.float32))


WORDS = ["a", None, " pad ", "TRUE", "731.0", "", "more than twelve bytes", "é", "007"]
INTEGERS = [0, None, 1, 2, 3, 100, 7, 2, 64]
REALS = [731.0, None, 0.1, float("nan"), -2.5, 1e-7, 1e5, 123456789.0, 2.5]
REAL_TEXT = ["731", "", "0.1", "", "-2.5", "1e-07", "100000", "123456789", "2.5"]
LISTS = [["a", "b"], None, ["c", None], ["a", "a"], ["True", "z"]] + [["b", "d"]] * 4
NUMBER_ROLES = ("category", "bucket", "numeric")


def texts(values):
    return ["" if value is None else str(value) for value in values]


def columns():
    for kind in (pa.string(), pa.large_string(), pa.string_view()):
        yield pa.array(WORDS, kind), texts(WORDS), "category"
    yield pa.array(WORDS).dictionary_encode(), texts(WORDS), "category"
    yield pa.array(WORDS).dictionary_encode("encode"), texts(WORDS), "category"
    yield pa.array([True, None, False] * 3), ["true", "", "false"] * 3, "category"
    yield pa.array([True, None, False] * 3), ["1", "", "0"] * 3, "numeric"
    yield pa.array([2**64 - 1] * 9, pa.uint64()), [str(2**64 - 1)] * 9, "category"
    yield pa.array([0.1, -3] * 4 + [None], pa.float32()), ["0.1", "-3"] * 4 + [""], "category"
    for role in NUMBER_ROLES:
        for sign in ("int", "uint"):
            for bits in (8, 16, 32, 64):
                yield pa.array(INTEGERS, f"{sign}{bits}"), texts(INTEGERS), role
        yield pa.array(REALS), REAL_TEXT, role
        yield pa.array(REALS).dictionary_encode(), REAL_TEXT, role
        yield pa.array(REAL_TEXT), REAL_TEXT, role
        yield pa.nulls(9), [""] * 9, role
    joined = [",".join(texts(items or [])) for items in LISTS]
    coded = pa.dictionary(pa.int8(), pa.string())
    for kind in (pa.list_(coded), pa.large_list(pa.string()), pa.list_(pa.string(), 2)):
        yield pa.array(LISTS, kind), joined, "multi"
    yield pa.array([[1, 2], [], [3]] * 3), ["1,2", "", "3"] * 3, "multi"


@pytest.mark.parametrize(("array", "text", "role"), list(columns()))
def test_every_type_whole_and_sliced(array, text, role):
    labels = [1, 0, 0] * 60
    table = pa.table({"y": labels, "x": pa.concat_arrays([array] * 20)})
    # The values give away the label, and some are too large to learn from.
    roles = FIXED_DEFAULTS | {"allow_worse": True} | ({} if role == "category" else {role: "x"})
    for start in (0, 3, 11):
        pd.DataFrame({"y": labels, "x": text * 20})[start:].to_csv("t.csv", index=False)
        assert fingerprint(table.slice(start), **roles) == fingerprint("t.csv", **roles)


@pytest.mark.parametrize("value", [datetime.timedelta(1), {}, [[1]]])
def test_another_type_is_named_and_can_be_ignored(value):
    table = pa.table({"y": [1], "odd": [value], "a": ["b"]})
    with pytest.raises(TypeError, match="the column 'odd' holds"):
        fingerprint(table)
    assert fingerprint(table, ignore="odd") == fingerprint(table.drop(["odd"]))


@pytest.mark.parametrize("convert", [pd.DataFrame, list])
@pytest.mark.parametrize("odd", [[1, "b"], [2**70, 1], ["a", ["b"]], [object(), None]])
def test_a_column_of_mixed_types_matters_only_if_it_is_read(convert, odd):
    plain = [{"a": "x"}, {"a": "y"}] * 10
    mixed = convert([row | {"Odd": value} for row, value in zip(plain, odd * 10, strict=True)])
    y = [0, 1] * 10
    with pytest.raises(TypeError, match="'Odd' must hold values of one type"):
        fingerprint(mixed, y)
    expected = FtrlClassifier(bits=16).partial_fit(plain, y).partial_fit(plain, y)
    model = FtrlClassifier(bits=16).fit(mixed, y, ignore="o*").partial_fit(mixed, y)
    assert model.fingerprint_ == expected.fingerprint_
    np.testing.assert_array_equal(expected.predict_proba(mixed), expected.predict_proba(plain))


@pytest.mark.parametrize(
    "column",
    [
        pd.array([1, None, 3, 4], "Int64"),
        pd.array([1.5, None, 3, 4], "Float64"),
        pd.array([True, None, False, True], "boolean"),
        pd.array(["a", None, "b", "c"], "string"),
        pd.array([1, None, 3, 4], "int64[pyarrow]"),
        pd.array([0, 1, 0, 2], "Sparse[int]"),
        pd.array([np.nan, 1.5, 0, 2], "Sparse[float]"),
        pd.arrays.IntervalArray.from_tuples([(0.5, 1), None, (1, 2), (0.5, 1)]),
        pd.cut([1, 2, 3, 4], [0, 2, 5]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_pandas_extension_type_equals_its_csv(column):
    frame = pd.concat([pd.DataFrame({"y": [0, 1, 1, 0], "x": column})] * 20)
    frame.to_csv("t.csv", index=False)
    own, text, empty = (
        fingerprint(X, category="x") for X in (frame, "t.csv", frame.assign(x=None))
    )
    assert own == text != empty


@pytest.mark.filterwarnings("error:the column 'month'")
def test_periods_keep_their_ordinals_with_a_warning():
    months = pd.Series(pd.period_range("2020-01", periods=2, freq="M").repeat(20))
    frame = pd.DataFrame({"y": [0] * 20 + [1] * 20, "month": months})
    for kind in (months.dtype, "category"):
        with pytest.warns(FtrlWarning, match="'month' holds periods"):
            learned = fingerprint(frame.astype({"month": kind}), category="month")
        assert learned == fingerprint(frame.assign(month=600 + frame.y), category="month")
    fingerprint(frame, ignore="mon*")


@pytest.mark.parametrize(("kind", "classes"), [("boolean", bool), ("Int64", np.int64)])
def test_nullable_labels_keep_their_type(kind, classes):
    rows = [{"a": "x"}, {"a": "y"}]
    model = FtrlClassifier(bits=16).fit(rows, pd.Series([0, 1]).astype(kind))
    assert model.predict(rows).dtype == classes


def test_nan_among_the_strings_of_dicts_is_missing():
    frame = pd.DataFrame({"y": [0, 1, 1] * 20, "a": ["x", np.nan, "z"] * 20})
    assert fingerprint(frame.to_dict("records"), category="a") == fingerprint(frame, category="a")


@pytest.mark.parametrize("kind", ["pandas", "polars", "duckdb", "dicts", "dataset"])
def test_y_may_have_the_name_of_a_column(clicks, kind):
    X, y = TABLES[kind](clicks), (clicks.price > 20).rename("Site")
    with pytest.warns(FtrlWarning, match="'Site' has the label's name"):
        model = FtrlClassifier(**ROLES).fit(X, y).partial_fit(X, y)
    y = y.rename("dear")
    assert model.fingerprint_ == FtrlClassifier(**ROLES).fit(X, y).partial_fit(X, y).fingerprint_


@pytest.mark.filterwarnings("error:the column .* has the label's name")
def test_the_column_that_y_came_from_can_be_ignored(clicks):
    X = clicks[["click", "site"]].assign(label=clicks.device)
    assert fingerprint(X, X.click, ignore="click") == fingerprint(X, label="click")
    with pytest.raises(ValueError, match="has the label column"):
        fingerprint(X, X.click, label="click")


@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.asfortranarray, sp.csr_matrix, sp.csc_array, sp.coo_array, np.ndarray.tolist],
)
def test_a_matrix_equals_libsvm(convert):
    random = np.random.default_rng(1)
    X = random.normal(size=(5000, 12)) * (random.random((5000, 12)) < 0.4)
    y = (X[:, 0] > X[:, 11]).astype(int)
    dump_svmlight_file(X, y, "t.svm")
    assert fingerprint(convert(X), y) == command("train t.svm --bits 16")["fingerprint"]


def test_labels_and_weights_may_lie_beside_a_table(clicks):
    weights = np.arange(len(clicks)) % 3
    clicks.assign(w=weights).to_csv("t.csv", index=False)
    names = clicks.click.map({0: "no click", 1: "some click"})
    model = FtrlClassifier(**ROLES).fit(clicks.drop(columns="click"), names, weights)
    assert model.fingerprint_ == command(f"train t.csv {FLAGS} --weight w")["fingerprint"]
    model.save("m")
    assert command("eval m clicks.csv")["auc"] > 0.6


def test_a_key_that_no_dict_has_is_an_empty_cell():
    rows = [{"a": "x"}, {"a": "y", "b": 2}] * 20
    model = FtrlClassifier(bits=16, category="a,b").fit(rows, [0, 1] * 20)
    assert model.predict_proba([{"a": "x"}])[0, 1] == model.predict_proba(rows)[0, 1] < 0.5


@pytest.mark.parametrize(
    ("X", "y", "error", "cause"),
    [
        ("absent.csv", None, FileNotFoundError, "absent.csv"),
        ("clicks.csv", [0, 1], ValueError, "cannot be passed separately"),
        (pd.DataFrame({"y": [0, 1, 2], "a": 1}), None, ValueError, "row 3, .*`max_bad_rows"),
        (pd.DataFrame({"a": [1, 2, 3]}), [0, 1], ValueError, "3 rows, but 2 labels"),
        (pd.DataFrame({"a": [1, 2]}), [0, 1, 1], ValueError, "2 rows, but 3 labels"),
        ([{"a": 1}, {2: "b"}], [0, 1], TypeError, "strings as keys"),
        ([{"a": 1}] * 2, pd.Series(["x", None], dtype="string"), ValueError, "missing label"),
        (pd.DataFrame({"a": [1, "b"]}), [0, 1], TypeError, "'a' must hold values of one type"),
        ([{"a": 1}, {"a": "b"}], [0, 1], TypeError, "'a' must hold values of one type"),
        (pl.Series([1, 2]), [0, 1], TypeError, "not a table"),
        ([[1e30], [1]], [0, 1], ValueError, "row 1, index 0"),
    ],
)
def test_mistakes_raise_the_usual_errors(clicks, X, y, error, cause):
    with pytest.raises(error, match=cause):
        fingerprint(X, y)


def test_a_stream_that_fails_or_runs_dry_is_an_error(clicks):
    table = pa.Table.from_pandas(clicks)

    def batches():
        yield from table.to_batches()
        raise RuntimeError("the lake dried up")

    with pytest.raises(ValueError, match="the lake dried up"):
        fingerprint(pa.RecordBatchReader.from_batches(table.schema, batches()))
    with pytest.raises(ValueError, match="can be read again"):
        fingerprint(table.to_reader(), passes=2)
    pq.write_table(table, "t.parquet")
    Path("t.parquet").write_bytes(Path("t.parquet").read_bytes()[:-9])
    with pytest.raises(ValueError, match="Parquet"):
        fingerprint("t.parquet")


@pytest.mark.parametrize("kind", ["pandas", "polars", "duckdb", "chunks", "dicts", "dataset"])
def test_a_table_names_the_features_until_the_next_fit(clicks, kind):
    model = FtrlClassifier(**ROLES).fit(TABLES[kind](clicks))
    assert model.feature_names_in_.tolist() == list(clicks)
    assert (model.feature_names_in_.dtype, model.n_features_in_) == (object, 7)
    model.partial_fit(clicks.assign(Hour=1), add_columns="hour")
    assert (model.feature_names_in_[-1], model.n_features_in_) == ("Hour", 8)
    assert not hasattr(model.fit("clicks.csv"), "feature_names_in_")


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_parquet_with_useful_dictionaries_equals_its_csv(kind):
    draw = np.random.default_rng(1)
    rows = 20_000

    def names(count):
        return [None if k % 7 == 0 else f" n{k}" * (k % 3) for k in draw.integers(count, size=rows)]

    columns = {"few": names(9), "many": names(10**6), "none": [None] * rows}
    table = pa.table({name: pa.array(cells, kind) for name, cells in columns.items()})
    table = table.append_column("label", pa.array(draw.integers(2, size=rows)))
    table.append_column("in.few", table["few"]).to_pandas().to_csv("t.csv", index=False)
    nested = pa.StructArray.from_arrays([pa.array(columns["few"])], ["few"])
    pq.write_table(table.append_column("in", nested), "t.parquet", row_group_size=15_000)
    schema = _arrow.open_parquet("t.parquet")[0].schema
    assert pa.types.is_dictionary(schema.field("few").type)
    assert not pa.types.is_dictionary(schema.field("many").type)
    assert fingerprint("t.parquet", no_infer=True) == fingerprint("t.csv", no_infer=True)


@pytest.mark.parametrize("size", [1, 30, 3000])
@pytest.mark.parametrize("role", ["category", "bucket"])
@pytest.mark.parametrize("kind", [pa.int64(), pa.string()])
def test_dictionaries_of_any_size_equal_their_values(size, role, kind):
    draw = np.random.default_rng(size)
    chunks = []
    for _ in range(3):
        numbers = draw.integers(-9, 10 ** draw.integers(1, 12, size=size))
        entries = pa.array(numbers, mask=np.arange(size) == 5).cast(kind)
        codes = pa.array(draw.integers(size, size=700), mask=draw.random(700) < 0.2)
        chunks.append(pa.DictionaryArray.from_arrays(codes, entries)[3:])
    coded = pa.chunked_array(chunks)
    y = draw.integers(2, size=len(coded))
    plain = pa.table({"x": coded.cast(kind).cast(pa.string())})
    settings = {role: "x", "l1": 0, "allow_worse": True}
    assert fingerprint(pa.table({"x": coded}), y, **settings) == fingerprint(plain, y, **settings)


def test_numbers_for_columns_are_not_feature_names():
    model = FtrlClassifier(bits=16).fit(pd.DataFrame(np.eye(2)), [0, 1])
    assert model.n_features_in_ == 2 and not hasattr(model, "feature_names_in_")


def test_a_model_of_a_table_refuses_a_matrix(clicks):
    with pytest.raises(ValueError, match="the model or `format` says csv"):
        FtrlClassifier(**ROLES).fit(clicks).predict(np.ones((2, 6)))


def test_a_whole_float32_category_is_a_whole_number():
    values = np.float32([0.1, 1e-4, 999999, 1e6, 1234567, 123456789, -(2**40), 1e16, np.nan] * 9)
    text = "0.1 1e-04 999999 1000000 1234567 123456792 -1099511627776 1e+16 ".split(" ") * 9
    labels = [1, 0] * 40 + [1]
    expected = FtrlClassifier(l1=0, bits=16).fit(pa.table({"x": text}), labels)
    lists = pa.array([[value] for value in values], pa.list_(pa.float32()))
    for column in (pa.array(values), pa.array(values).dictionary_encode(), lists):
        model = FtrlClassifier(l1=0, bits=16).fit(pa.table({"x": column}), labels)
        assert model.fingerprint_ == expected.fingerprint_


def test_older_files_keep_their_spelling_of_float32():
    stem = GOLDEN / "60a0b0d/v2-float32"
    for old in (FtrlClassifier.load(f"{stem}.ftrl"), FtrlClassifier(l1=0).fit(f"{stem}.pack")):
        scores = old.decision_function(pa.table({"x": np.float32([1234567, 7])}))
        assert scores[0] < scores[1]
        assert scores[0] == old.decision_function(pa.table({"x": ["1.234567e+06"]}))[0]


def test_a_polars_column_of_objects_is_refused_unless_it_is_ignored():
    frame = pl.DataFrame({"a": ["x", "y"], "b": pl.Series([object(), object()], dtype=pl.Object)})
    with pytest.raises(TypeError, match="'b' .* Python objects"):
        FtrlClassifier(bits=8).fit(frame, [0, 1])
    model = FtrlClassifier(bits=8, ignore="b").fit(frame, [0, 1])
    assert model.fingerprint_ == FtrlClassifier(bits=8).fit(frame.drop("b"), [0, 1]).fingerprint_


def test_lazy_frames_and_chunks_give_the_model_of_their_file(clicks):
    # pandas types this column as floats, whole numbers and text in different chunks.
    clicks["code"] = [None] * 500 + ["1", None] * 500 + ["2"] * 500 + ["a", "0.5"] * 500
    clicks.to_csv("clicks.csv", index=False)
    estimator = FtrlClassifier(bits=16, l1=0, bucket="price", ignore="id")
    expected = estimator.fit("clicks.csv").predict_proba("clicks.csv")
    for read in (
        lambda: pl.scan_csv("clicks.csv", infer_schema_length=None),
        lambda: pd.read_csv("clicks.csv", chunksize=500),
    ):
        np.testing.assert_array_equal(estimator.fit(read()).predict_proba(read()), expected)
    with pytest.raises(TypeError, match="must give pandas DataFrames, not int"):
        estimator.fit(iter([1]))

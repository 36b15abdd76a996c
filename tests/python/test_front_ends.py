"""Tests that a row gets the same score for every data type and through every front end."""

import ctypes
import json
import urllib.request
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import tritonclient.http as triton
from conftest import command, serving
from tritonclient.utils import np_to_triton_dtype

from ftrl import FtrlClassifier
from ftrl._library import Context, library

ROWS = 60
TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 object".split()


class Feature(ctypes.Structure):
    _fields_ = (
        ("field", ctypes.c_char_p),
        ("field_size", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
        ("name_size", ctypes.c_size_t),
        ("value", ctypes.c_double),
    )


def draw(random, kind, role, shape):
    """Returns values of the given type that are valid for `role`, including edge cases."""
    largest = 1000 if role == "numeric" else np.inf
    if kind == "object":
        words = ["a", " b ", "TRUE", "731.0", 'é"\\', "-7", ""]
        pool = np.array(words if role == "category" else ["1.5", "-7", "NA", "", "0"], object)
    elif kind == "bool":
        pool = np.array([False, True])
    elif kind.startswith("float"):
        edges = [0, 0.1, -7, 1e-5, 2.5, 731, 1234567, 2.0**40, 1e16, np.nan]
        pool = np.array([x for x in edges if not abs(x) > largest], kind)
    else:
        low, high = np.iinfo(kind).min, np.iinfo(kind).max
        edges = [0, 1, 2, -7, 100, low, high]
        pool = np.array([x for x in edges if low <= x <= high and abs(x) <= largest], kind)
    return random.choice(pool, shape)


def text_of(value, role):
    """Returns `value` as a user would write it in CSV."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.bool_):
        return str(value if role == "category" else int(value))
    if np.isnan(value):
        return ""
    return str(int(value)) if value == np.floor(value) and abs(value) < 1e16 else str(value)


def from_c(model, texts, role, is_list):
    context, scorer, scores = Context(), ctypes.c_void_p(), []
    context.call(library.ftrl_scorer_new, model._model.handle, ctypes.byref(scorer))
    for row in texts:
        features = (Feature * len(row))()
        for k, text in enumerate(row):
            if role == "category":
                name, value = text.encode(), 1
            else:
                name, value = b"[%d]" % k if is_list else b"", float(text.strip("NA") or "nan")
            features[k] = Feature(b"x", 1, name, len(name), value)
        score = ctypes.c_float()
        arguments = (features, ctypes.c_size_t(len(row)), ctypes.byref(score), None)
        context.call(library.ftrl_score, scorer, *arguments)
        scores.append(score.value)
    library.ftrl_scorer_free(scorer)
    return scores


@pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
@pytest.mark.parametrize("missing", [None, "-7"])
@pytest.mark.parametrize(
    ("role", "width"),
    [
        ("category", 0),
        ("numeric", 0),
        ("bucket", 0),
        ("category", 3),
        ("numeric", 1),
        ("numeric", 3),
    ],
)
def test_every_type_scores_alike_through_every_front_end(role, width, missing):
    random, cases = np.random.default_rng(width), {}
    for kind in TYPES:
        values = draw(random, kind, role, (ROWS, width or 1))
        column = pa.array(values.ravel())
        table = pa.table(
            {"x": pa.FixedSizeListArray.from_arrays(column, width) if width else column}
        )
        roles = {} if role == "category" else {role: "x"}
        # The labels are random, so no model is better than a constant.
        model = FtrlClassifier(
            bits=16, l1=0, alpha=0.01, missing=missing, allow_worse=True, **roles
        )
        model.fit(table, random.integers(2, size=ROWS)).save(kind)
        cases[kind] = (values, column, table, model)

    with serving(*TYPES) as (address, _):
        client = triton.InferenceServerClient(address.removeprefix("http://"))
        for kind, (values, column, table, model) in cases.items():
            texts = [[text_of(value, role) for value in row] for row in values]
            scores = {"C": from_c(model, texts, role, width > 0)}
            if not width:
                scores["dictionary"] = model.predict_proba(
                    pa.table({"x": column.dictionary_encode()})
                )[:, 1]
                Path("rows.csv").write_text(
                    "x\n" + "".join('"' + t.replace('"', '""') + '"\n' for (t,) in texts)
                )
                scores["CSV"] = model.predict_proba("rows.csv")[:, 1]

            rows = [{"x": row if width else row[0]} for row in texts]
            Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            command(f"predict {kind} rows.jsonl -o p")
            scores["JSON Lines"] = np.loadtxt("p")
            body = json.dumps({"rows": rows}).encode()
            with urllib.request.urlopen(f"{address}/predict/{kind}", body) as reply:
                scores["/predict"] = json.load(reply)["predictions"]

            array = values if width else values[:, 0]
            for binary in (True, False):
                tensor = triton.InferInput("x", array.shape, np_to_triton_dtype(array.dtype))
                tensor.set_data_from_numpy(array, binary_data=binary)
                scores[f"tensor, binary={binary}"] = client.infer(kind, [tensor]).as_numpy(
                    "probability"
                )

            expected = model.predict_proba(table)[:, 1]
            assert len(set(expected)) > 1
            for way, own in scores.items():
                np.testing.assert_array_equal(np.float32(own), expected, f"{kind} as {way}")

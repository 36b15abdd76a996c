"""Checks the estimator's arguments X, y and the arrays beside them, and turns them into rows."""

import difflib
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from ftrl import _tables
from ftrl._arrow import pyarrow
from ftrl._library import warn
from ftrl._model import Model, Rows, feature_columns, kind_of
from ftrl._parameters import Parameters


class InputHandling(Parameters):
    """The part of FtrlClassifier that knows what input its model expects."""

    classes_: NDArray[Any]
    _model: Model
    _from_table = False
    _had_base_margins = False

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _rows(
        self, X: Any, y: Any = None, weights: Any = None, options: dict[str, Any] | None = None
    ) -> Rows:
        """Returns rows for a fitted model. An array of base margins is moved out of `options`."""
        rows = self._rows_without_margins(X, y, weights)
        options = options or {}
        rows.base_margins = take_base_margins(options)
        if not options.get("base_margin"):
            self._check_base_margins(rows, "base_margin")
        return rows

    def _rows_without_margins(self, X: Any, y: Any = None, weights: Any = None) -> Rows:
        check_is_fitted(self)
        if kind_of(X) != "dicts":
            return self._checked_rows(X, y, weights, [], reset=False)
        if not hasattr(self, "_columns"):
            self._columns = feature_columns(self._model.inspect(None, {})["schema"])
        rows = self._checked_rows(X, y, weights, self._columns, reset=False)
        self._check_spelling(X, rows.data)
        return rows

    def _check_spelling(self, dicts: list[dict[str, Any]], table: Any) -> None:
        """Refuses a key that nearly matches an absent column, which would be scored as empty."""
        # An absent column has been added as nulls, so complete rows need no search.
        if pyarrow().null() not in table.schema.types:
            return
        extra = [name for name in table.column_names if name.lower() not in self._columns]
        for key in extra:
            for column in difflib.get_close_matches(key.lower(), self._columns, cutoff=0.75):
                is_sibling = re.sub(r"\d", "", key.lower()) == re.sub(r"\d", "", column)
                if is_sibling or any(column in map(_tables.stored_name, row) for row in dicts):
                    continue
                schema = self._model.inspect(None, {})["schema"]
                known = {one["name"].partition(".")[0] for one in schema["columns"]}
                # A model of JSON Lines takes new keys, and the library checks their spelling.
                if not schema.get("other_keys") and _tables.stored_name(key) not in known:
                    raise ValueError(
                        f"The rows have the key {key!r}, which the model does not know, and lack "
                        f"its column {column!r}. Correct the key, or remove it."
                    )

    def _checked_rows(self, X: Any, y: Any, weights: Any, columns: list[str], reset: bool) -> Rows:
        kind = kind_of(X)
        faults: _tables.Faults = {}
        if kind == "dicts":
            X, faults = _tables.from_dicts(X, columns)
        elif kind == "table":
            X, faults = _tables.readable(X)
        elif kind == "matrix":
            if reset and y is None:
                raise ValueError(
                    "Training on a matrix requires y to be passed, but the target y is None. "
                    "Give the labels as y, since only tables and files can hold their own."
                )
            if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and _starts_with_words(X):
                raise ValueError(
                    "X is an array that holds text, but an array must hold numbers. Pass a "
                    "DataFrame instead, whose columns may hold categories."
                )
            accepted = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
            if self._from_table:
                # The model was fitted on named columns, so their count does not apply to a matrix.
                X = check_array(X, **accepted)
            else:
                X = validate_data(self, X, reset=reset, **accepted)
        labels = None if y is None else self._checked_labels(y, reset)
        return Rows(
            X, labels, None if weights is None else _checked_weights(weights, reset), faults
        )

    def _checked_labels(self, y: Any, reset: bool) -> NDArray[np.bool_]:
        y = column_or_1d(_tables.plain_labels(y), warn=not reset)
        labels: NDArray[np.bool_] = y == self.classes_[1]
        is_known = labels | (y == self.classes_[0])
        if not is_known.all():
            position = int(is_known.argmin())
            raise ValueError(
                f"y has the label {y[position : position + 1].tolist()[0]!r} at position "
                f"{position}, which is not one of the classes {self.classes_.tolist()}. "
                "Convert y to those classes, or leave out such rows."
            )
        return labels

    def _take_validation(self, keywords: dict[str, Any], columns: list[str]) -> None:
        """Replaces `eval_set`, `X_val` and their related keywords with `validation`, in place."""
        sets = list(keywords.pop("eval_set", None) or [])
        weights = keywords.pop("sample_weight_eval_set", None) or [None]
        margins = keywords.pop("base_margin_eval_set", None) or [None]
        X, y, own_weights = (keywords.pop(f"{n}_val", None) for n in ("X", "y", "sample_weight"))
        if X is not None:
            sets, weights = [*sets, (X, y)], [own_weights]
        if not sets:
            return
        if len(sets) > 1 or keywords.get("validation") is not None:
            raise ValueError(
                "Training takes only one set of validation rows, but it was given several. "
                "Give just one of `eval_set`, `X_val` and `validation`, and write `eval_set` as a "
                "list of one pair: `[(X, y)]`."
            )
        X, y = sets[0]
        rows = keywords["validation"] = self._checked_rows(X, y, weights[0], columns, reset=False)
        rows.base_margins = take_base_margins({"base_margin": margins[0]})
        self._check_base_margins(rows, "base_margin_eval_set")

    def _check_base_margins(self, rows: Rows, keyword: str) -> None:
        if self._had_base_margins and rows.base_margins is None:
            raise ValueError(
                "The model was trained on top of base margins, but these rows have none. "
                f"To use them, give `{keyword}` with the log-odds of each row."
            )

    def _set_feature_names(self, X: Any, rows: Rows) -> None:
        if names := _tables.column_names(rows.data):
            self.n_features_in_ = len(names)
            # As in scikit-learn, pandas' integer column labels do not count as feature names.
            numbered = _tables.is_instance(X, "pandas", "DataFrame") and list(X) != names
            if not numbered:
                self.feature_names_in_ = np.array(names, dtype=object)

    def _warn_of_classes(self) -> None:
        """Warns if the positive class is not what the label 1 means in a file."""
        positive = str(self.classes_[1])
        if positive.lower() not in ("1", "1.0", "true", "yes"):
            warn(
                f"This model predicts the class {positive!r}, because that class sorts last, and "
                "the label 1 in files stands for it. If 1 should mean the other class, train "
                "again with a y of 0 and 1."
            )


def _starts_with_words(matrix: NDArray[Any]) -> bool:
    try:
        [float(cell) for cell in matrix[:1].flat if isinstance(cell, str)]
    except ValueError:
        return True
    return False


def take_base_margins(options: dict[str, Any]) -> NDArray[Any] | None:
    """Removes and returns `base_margin` if it is an array. A column name stays in `options`."""
    if isinstance(options.get("base_margin"), str | None):
        return None
    margins: NDArray[Any] = column_or_1d(options.pop("base_margin"), dtype=float)
    return margins


def _checked_weights(weights: Any, is_first_fit: bool) -> NDArray[Any]:
    checked: NDArray[Any] = check_array(weights, ensure_2d=False, input_name="sample_weight")
    if checked.ndim != 1:
        raise ValueError(
            f"`sample_weight` has the shape {checked.shape}. Give an array of one dimension, "
            "with one weight for each row."
        )
    if is_first_fit and not checked.any():
        raise ValueError(
            "`sample_weight` is zero for all rows, so there is nothing to learn. Give some rows "
            "a positive weight."
        )
    return checked

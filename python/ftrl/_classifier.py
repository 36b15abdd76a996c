"""The scikit-learn estimator."""

import copy
import json
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from ftrl import _explaining, _first_fit, _tables
from ftrl._library import StrPath, flags, warn
from ftrl._model import Model, Rows, feature_columns, kind_of

Self = TypeVar("Self", bound="FtrlClassifier")
Columns = str | Sequence[str] | None
READING = ("threads", "max_bad_rows")
TUNED = ("alpha", "beta", "l1", "l2", "half_life")
SEARCHED = (*TUNED, "bits", "passes", "factors", "factor_bits", "factor_rate", "factor_rank")
ROLES = frozenset({"numeric", "bucket", "multi", "category", "lenient"})

# The locks are kept outside the estimators, because a lock cannot be copied or pickled.
_fit_locks: "weakref.WeakKeyDictionary[object, threading.Lock]" = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_fit_locks.clear)


class FtrlClassifier(ClassifierMixin, BaseEstimator):
    """Online logistic regression over hashed features.

    X is a path or a list of paths, a table (anything with an Arrow stream, a Polars LazyFrame,
    an iterator of pandas frames, or a list of dicts), or a numeric matrix. Leave out y if the
    label is a column of X. The first rows give a role to each column that no parameter names, and
    values to `alpha`, `beta`, `l1` and `l2` if those are None; see `metrics_["chosen_flags"]`.

    Each parameter is the flag of `ftrl train` with that name, and so is each extra keyword
    of a method: `fit(path, no_header=True, validation=other)`. `verbose=None` shows progress
    once a call has taken two seconds. A keyword changes no parameter; if the model stores that
    setting, `partial_fit` keeps it until the parameter is set again.

    The keywords `eval_set=[(X, y)]`, `sample_weight_eval_set`, `base_margin_eval_set` and
    `base_margin`, as an array, are XGBoost's. `X_val`, `y_val` and `sample_weight_val` are
    scikit-learn's names for the first two.

    Attributes:
        classes_: The two classes; the second is the click.
        feature_names_in_: The names of the columns, if X was a table in memory.
        metrics_: What `--json` gives for the last fit: its progressive metrics.
        candidates_: After `tune`, every candidate's results, the best first.
        choices_: After `tune(auto=True)`, each change that it weighed, and its gain.
    """

    classes_: NDArray[Any]
    metrics_: dict[str, Any]
    _model: Model
    # These class-level defaults fill in attributes that older pickles lack.
    category: Columns = None
    time: str | None = None
    time_format: str | None = None
    time_zone: str | None = None
    base_margin: str | None = None
    missing: Columns = None
    multi_separator: str | None = None
    factors: int = 0
    factor_bits: int = 20
    factor_rate: float = 0.15
    factor_rank: int | None = None
    factor_fields: Columns = None
    half_life: int | str = 0
    history: Columns = None
    history_step: str | None = None
    history_bits: int | None = None
    initial_bias: float | None = None
    lenient: Columns = None
    no_infer: bool = False
    order: str = "auto"
    no_recenter: bool = False
    allow_worse: bool = False
    _from_table = False
    _had_base_margins = False
    # A sample of the training rows, from which the feature importances are computed on demand.
    _sample: Rows | None = None
    _importances: NDArray[np.float64] | None = None
    # For these parameters, partial_fit uses the model's stored setting and not the attribute.
    _left_to_model: frozenset[str] = frozenset()

    def __init__(
        self,
        *,
        alpha: float | None = None,
        beta: float | None = None,
        l1: float | None = None,
        l2: float | None = None,
        bits: int = 24,
        passes: int = 1,
        delay: int = 0,
        algorithm: str = "ftrl-proximal",
        rate: str = "per-coordinate",
        max_weight: float | None = None,
        sample_negatives: float = 1.0,
        seed: int = 0,
        label: str | None = None,
        numeric: Columns = None,
        bucket: Columns = None,
        multi: Columns = None,
        ignore: Columns = None,
        cross: Columns = None,
        category: Columns = None,
        time: str | None = None,
        time_format: str | None = None,
        time_zone: str | None = None,
        base_margin: str | None = None,
        missing: Columns = None,
        multi_separator: str | None = None,
        factors: int = 0,
        factor_bits: int = 20,
        factor_rate: float = 0.15,
        factor_rank: int | None = None,
        factor_fields: Columns = None,
        half_life: int | str = 0,
        history: Columns = None,
        history_step: str | None = None,
        history_bits: int | None = None,
        initial_bias: float | None = None,
        lenient: Columns = None,
        no_infer: bool = False,
        order: str = "auto",
        no_recenter: bool = False,
        allow_worse: bool = False,
        threads: int | None = None,
        max_bad_rows: int = 0,
        verbose: bool | None = None,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.l1 = l1
        self.l2 = l2
        self.bits = bits
        self.passes = passes
        self.delay = delay
        self.algorithm = algorithm
        self.rate = rate
        self.max_weight = max_weight
        self.sample_negatives = sample_negatives
        self.seed = seed
        self.label = label
        self.numeric = numeric
        self.bucket = bucket
        self.multi = multi
        self.ignore = ignore
        self.cross = cross
        self.category = category
        self.time = time
        self.time_format = time_format
        self.time_zone = time_zone
        self.base_margin = base_margin
        self.missing = missing
        self.multi_separator = multi_separator
        self.factors = factors
        self.factor_bits = factor_bits
        self.factor_rate = factor_rate
        self.factor_rank = factor_rank
        self.factor_fields = factor_fields
        self.half_life = half_life
        self.history = history
        self.history_step = history_step
        self.history_bits = history_bits
        self.initial_bias = initial_bias
        self.lenient = lenient
        self.no_infer = no_infer
        self.order = order
        self.no_recenter = no_recenter
        self.allow_worse = allow_worse
        self.threads = threads
        self.max_bad_rows = max_bad_rows
        self.verbose = verbose

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in self._left_to_model:
            self._left_to_model -= {name}

    def __getstate__(self) -> dict[str, Any]:
        # A pickle must not contain the user's rows, so store the importances instead of the sample.
        return dict(super().__getstate__()) | {
            "_sample": None,
            "_importances": self._cached_importances(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # The models in older pickles do not hold their classes.
        if self.__sklearn_is_fitted__():
            self._store_classes({})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def fit(
        self: Self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        base_margin: Any = None,
        **options: Any,
    ) -> Self:
        """Trains a new model. After an error, the estimator is unchanged."""
        # scikit-learn routes only the keywords that a signature names.
        named = {"X_val": X_val, "y_val": y_val, "sample_weight_val": sample_weight_val}
        options |= named | ({} if base_margin is None else {"base_margin": base_margin})
        with self._fit_lock():
            return self._fit_new_model(X, y, sample_weight, None, options)

    def partial_fit(
        self: Self,
        X: Any,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> Self:
        """Trains for one more pass over X. After an error, the model is unchanged."""
        options = {"passes": 1} | options
        if options.get("order", self.order) == "auto":
            options["order"] = "given"
        with self._fit_lock():
            if not self.__sklearn_is_fitted__():
                return self._fit_new_model(X, y, sample_weight, classes, options)
            if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise ValueError(f"classes must stay {self.classes_}")
            self._update_model(X, self._rows(X, y, sample_weight, options), options)
        return self

    def tune(
        self: Self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        auto: bool = False,
        **options: Any,
    ) -> Self:
        """Fits a grid, such as `alpha=[0.03, 0.1]`, on one read of X, and becomes the best.

        With `auto`, it also chooses roles, crosses, factors and bits. A keyword is kept, and so is
        a parameter that is not at its default.
        """
        defaults = FtrlClassifier().get_params()
        searched = SEARCHED if auto else TUNED
        unset = {name: None for name in searched if getattr(self, name) == defaults[name]}
        with self._fit_lock():
            self._fit_new_model(X, y, sample_weight, None, unset | options | {"auto": auto}, True)
            if auto:
                self.choices_: list[dict[str, Any]] = self.metrics_["search"].get("choices", [])
                chosen = _parameters_from_flags(
                    self.metrics_["chosen_flags"], defaults.keys() - {"label"}
                )
            else:
                self.candidates_: list[dict[str, Any]] = self.metrics_.pop("candidates")
                best = next(candidate for candidate in self.candidates_ if candidate["chosen"])
                chosen = {name: best[name] for name in TUNED if name in best}
                chosen |= _parameters_from_flags(self.metrics_["chosen_flags"], ["initial_bias"])
            self.set_params(**chosen)
            self._left_to_model |= ROLES
        return self

    def decision_function(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """Returns the log-odds of `classes_[1]`, or NaN for a bad row that is skipped."""
        return self._predict(X, {"margin": True} | options)

    def predict_proba(self, X: Any, **options: Any) -> NDArray[np.float64]:
        if options.get("margin"):
            raise TypeError("margin is not an option here; decision_function gives log-odds")
        clicks = self._predict(X, options)
        return np.column_stack([1 - clicks, clicks])

    def predict(self, X: Any, *, pred_contribs: bool = False, **options: Any) -> NDArray[Any]:
        """Returns the more likely class of each row.

        With `pred_contribs`, it returns each column's contribution to the log-odds instead,
        followed by the remainder.
        """
        if pred_contribs:
            rows = self._rows(X, options=options)
            return _explaining.contributions(
                self._model, rows, self._read_options() | options, self._verbose()
            )
        margins = self.decision_function(X, **options)
        if np.isnan(margins).any():
            raise ValueError("a skipped row has no class; predict_proba gives it NaN")
        return np.take(self.classes_, (margins > 0).astype(int))

    def evaluate(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Returns what `ftrl eval --json` prints. Try `by="site"` for metrics by segment.

        `baseline` may be an estimator, and `group` may be an array with an id for each row.
        """
        rows = self._rows(X, y, sample_weight, options)
        if np.ndim(options.get("group", "")) > 0:
            rows.groups, options["group"] = _factorize(options["group"]), "qid"
        if isinstance(baseline := options.get("baseline"), FtrlClassifier):
            check_is_fitted(baseline)
            if y is not None and not np.array_equal(baseline.classes_, self.classes_):
                raise ValueError(f"the baseline's classes are {baseline.classes_}")
            options["baseline"] = baseline._model
        if y is None:
            self._warn_of_classes()
        return self._model.evaluate(rows, self._read_options() | options, self._verbose())

    def check(self, X: Any, reference: Any = None, **options: Any) -> dict[str, Any]:
        """Returns what `ftrl check --json` prints.

        `reference` is the rows of a good day, or a list of such days. Without it, X is compared
        with the counts that the model stores.
        """
        is_list = isinstance(reference, list | tuple) and kind_of(reference) != "dicts"
        listed = reference if is_list else [] if reference is None else [reference]
        days = [self._rows_without_margins(day) for day in listed]
        options = self._read_options() | options | {"reference": days}
        return self._model.check(self._rows_without_margins(X), options, self._verbose())

    def calibrate(
        self: Self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> Self:
        """Returns a copy that is calibrated on these rows and can only score.

        The model must not have been trained on the rows.
        """
        rows = self._rows(X, y, sample_weight, options)
        calibrated = copy.copy(self)
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "export")
            self._model.export(path, self._read_options() | options | {"calibrate": rows})
            calibrated._model = Model.load(path)
        return calibrated

    def evals_result(self) -> dict[str, dict[str, list[float]]]:
        """Returns the validation metrics of each pass of the last fit, in XGBoost's layout."""
        passes = self.metrics_.get("validation")
        if passes is None:
            raise ValueError("the last fit had no `eval_set`")
        names = {"logloss": "log_loss", "auc": "auc"}
        return {"validation_0": {own: [one[key] for one in passes] for own, key in names.items()}}

    @property
    def best_iteration(self) -> int:
        """Returns the index, from 0, of the pass that validation kept."""
        if "best_pass" not in self.metrics_:
            raise AttributeError("the last fit had no `eval_set`")
        return int(self.metrics_["best_pass"]) - 1

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Returns how much each column's contribution to the log-odds varies, as shares of 1."""
        check_is_fitted(self)
        if (shares := self._cached_importances()) is None:
            raise AttributeError("importances need a fit on rows in memory; inspect(X) has others")
        return shares

    def inspect(self, X: Any = None, **options: Any) -> dict[str, Any]:
        """Returns what `ftrl inspect --json` prints. With X, it names the strongest weights."""
        check_is_fitted(self)
        return self._model.inspect(
            None if X is None else self._rows_without_margins(X), self._read_options() | options
        )

    def named_weights(self, X: Any, top: int = 20) -> dict[str, float]:
        """Returns the strongest weights of the features in X, such as {"site=news": 0.4}."""
        entries = self.inspect(X, top=top).get("weights", [])
        return {name: entry["weight"] for entry in entries for name in entry["names"]}

    @property
    def fingerprint_(self) -> str:
        return str(self.inspect()["fingerprint"])

    def save(self, path: StrPath) -> None:
        """Writes the command's model file, which keeps `classes_` too."""
        check_is_fitted(self)
        self._warn_of_classes()
        self._model.save(path)

    def export(
        self, path: StrPath, *, half: bool = False, text: bool = False, **options: Any
    ) -> None:
        """Writes a small model that can only score."""
        check_is_fitted(self)
        self._warn_of_classes()
        self._model.export(path, {"half": half, "text": text} | options)

    @classmethod
    def load(cls: type[Self], path: StrPath) -> Self:
        """Reads a model, a checkpoint or an export."""
        model = Model.load(path)
        described = model.inspect(None, {})
        settings, schema = described["settings"], described["schema"]
        estimator = cls(**settings | {"seed": int(settings["seed"])})
        estimator._model = model
        estimator.classes_ = np.array(json.loads(schema.get("classes", "[0, 1]")))
        estimator._had_base_margins = schema.get("needs_base_margins", False)
        return estimator

    def _fit_lock(self) -> threading.Lock:
        """Returns the lock for fitting. Without it, one of two concurrent first fits is lost."""
        return _fit_locks.setdefault(self, threading.Lock())

    def _fit_new_model(
        self: Self,
        X: Any,
        y: Any,
        weights: Any,
        classes: Any,
        keywords: dict[str, Any],
        tune: bool = False,
    ) -> Self:
        margins = _take_base_margins(keywords)
        name, y = getattr(y, "name", None), _tables.plain_labels(y)
        # Set the new attributes on a blank estimator, so that a failure leaves this one unchanged.
        fresh = type(self).__new__(type(self))
        fresh.classes_ = _first_fit.two_classes(y if classes is None else classes)
        rows = fresh._checked_rows(X, y, weights, [], reset=True)
        rows.base_margins, fresh._had_base_margins = margins, margins is not None
        fresh._from_table = kind_of(rows.data) == "table"
        fresh._take_validation(keywords, _tables.column_names(rows.data))
        options = self._settings() | keywords
        if fresh._from_table:
            fresh._set_feature_names(X, rows)
            if y is not None and options["label"] is None:
                options["label"] = _first_fit.label_name(
                    name, _tables.column_names(rows.data), options
                )
            _first_fit.warn_of_periods(rows.data, options)
        fresh._model = Model()
        fresh.metrics_ = fresh._model.learn(rows, options, self._verbose(), tune)
        fresh._store_classes(options)
        fresh._sample, fresh._importances = _explaining.sample_of(rows), None
        fresh._left_to_model = ROLES | _stored_keywords(keywords)
        for stale in ("n_features_in_", "feature_names_in_", "candidates_", "choices_", "_columns"):
            self.__dict__.pop(stale, None)
        self.__dict__.update(fresh.__dict__)
        return self

    def _store_classes(self, options: dict[str, Any]) -> None:
        """Stores `classes_` in the model, and rewrites the file named by `output`, if any."""
        if self.classes_.tolist() == [0, 1]:
            return
        self._model.set_classes(self.classes_.tolist())
        if options.get("output"):
            self._model.save(options["output"])

    def _update_model(self, X: Any, rows: Rows, keywords: dict[str, Any]) -> None:
        if rows.labels is None:
            self._warn_of_classes()
        self._take_validation(keywords, getattr(self, "_columns", []))
        adds = bool(flags({"add_columns": keywords.get("add_columns")}))
        # Roles cannot change, so only new columns need them.
        left = self._left_to_model - ROLES if adds else self._left_to_model
        options = self._settings() | dict.fromkeys(left) | keywords
        self.metrics_ = self._model.learn(rows, options, self._verbose())
        self._had_base_margins |= rows.base_margins is not None
        if self._sample is None or adds:
            self._sample = _explaining.sample_of(rows)
        self._importances = None
        # `ignore` only adds to the stored list, so passing the parameter again is harmless unless
        # it would undo `add_columns`.
        self._left_to_model |= ROLES | _stored_keywords(keywords) - (set() if adds else {"ignore"})
        if adds or "ignore" in keywords:
            self.__dict__.pop("_columns", None)
        if adds and self._from_table:
            self._set_feature_names(X, rows)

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
            raise ValueError("give one set of validation rows, as in eval_set=[(X, y)]")
        X, y = sets[0]
        rows = keywords["validation"] = self._checked_rows(X, y, weights[0], columns, reset=False)
        rows.base_margins = _take_base_margins({"base_margin": margins[0]})
        self._check_base_margins(rows, "base_margin_eval_set")

    def _check_base_margins(self, rows: Rows, keyword: str) -> None:
        if self._had_base_margins and rows.base_margins is None:
            raise ValueError(f"the model learned on top of base margins, so give `{keyword}`")

    def _cached_importances(self) -> NDArray[np.float64] | None:
        if self._importances is None and self._sample is not None:
            self._importances = _explaining.importances(
                self._model, self._sample, self._read_options()
            )
        return self._importances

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
            warn(f"this model predicts the class {positive!r}, which in files is the label 1")

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name != "verbose"}

    def _read_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in READING}

    def _verbose(self) -> bool | None:
        return None if self.verbose is None else bool(self.verbose)

    def _predict(self, X: Any, options: dict[str, Any]) -> NDArray[np.float64]:
        rows = self._rows(X, options=options)
        return self._model.predict(rows, self._read_options() | options, self._verbose())

    def _rows(
        self, X: Any, y: Any = None, weights: Any = None, options: dict[str, Any] | None = None
    ) -> Rows:
        """Returns rows for a fitted model. An array of base margins is moved out of `options`."""
        rows = self._rows_without_margins(X, y, weights)
        options = options or {}
        rows.base_margins = _take_base_margins(options)
        if not options.get("base_margin"):
            self._check_base_margins(rows, "base_margin")
        return rows

    def _rows_without_margins(self, X: Any, y: Any = None, weights: Any = None) -> Rows:
        check_is_fitted(self)
        if kind_of(X) != "dicts":
            return self._checked_rows(X, y, weights, [], reset=False)
        if not hasattr(self, "_columns"):
            self._columns = feature_columns(self.inspect()["schema"])
        return self._checked_rows(X, y, weights, self._columns, reset=False)

    def _checked_rows(self, X: Any, y: Any, weights: Any, columns: list[str], reset: bool) -> Rows:
        kind = kind_of(X)
        faults: _tables.Faults = {}
        if kind == "dicts":
            X, faults = _tables.from_dicts(X, columns)
        elif kind == "table":
            X, faults = _tables.readable(X)
        elif kind == "matrix":
            if reset and y is None:
                raise ValueError("a matrix requires y to be passed, but the target y is None")
            accepted = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
            if self._from_table:
                # The model was fitted on named columns, so their count does not apply to a matrix.
                X = check_array(X, **accepted)
            else:
                X = validate_data(self, X, reset=reset, **accepted)
        labels = None
        if y is not None:
            y = column_or_1d(_tables.plain_labels(y), warn=not reset)
            labels = y == self.classes_[1]
            if not (labels | (y == self.classes_[0])).all():
                raise ValueError(f"y has a label that is not one of the classes {self.classes_}")
        if weights is not None:
            weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
            if weights.ndim != 1:
                raise ValueError("sample_weight must have one dimension")
            if reset and not weights.any():
                raise ValueError("sample_weight is zero for all rows")
        return Rows(X, labels, weights, faults)


def _take_base_margins(options: dict[str, Any]) -> NDArray[Any] | None:
    """Removes and returns `base_margin` if it is an array. A column name stays in `options`."""
    if isinstance(options.get("base_margin"), str | None):
        return None
    margins: NDArray[Any] = column_or_1d(options.pop("base_margin"), dtype=float)
    return margins


def _factorize(ids: ArrayLike) -> NDArray[np.int64]:
    """Replaces each distinct value with an integer, in order of first appearance."""
    numbers: dict[Any, int] = {}
    found = [numbers.setdefault(one, len(numbers)) for one in column_or_1d(ids).tolist()]
    return np.array(found, dtype=np.int64)


def _parameters_from_flags(arguments: list[str], names: Iterable[str]) -> dict[str, Any]:
    """Converts flags such as --factor-bits=18 to parameters, and keeps those in `names`."""
    found: dict[str, list[str]] = {}
    for argument in arguments:
        flag, _, text = argument.partition("=")
        found.setdefault(flag.removeprefix("--").replace("-", "_"), []).append(text)
    hints = get_type_hints(FtrlClassifier.__init__)
    parameters: dict[str, Any] = {}
    for name in found.keys() & set(names):
        texts, kind = found[name], (*get_args(hints[name]), hints[name])[0]
        if kind is bool:
            parameters[name] = True
        elif name == "half_life" and texts[0][-1].isalpha():
            parameters[name] = texts[0]
        elif hints[name] != Columns:
            parameters[name] = kind(texts[0])
        else:
            parameters[name] = texts if name == "missing" else texts[0].split(",")
    return parameters


def _stored_keywords(keywords: dict[str, Any]) -> frozenset[str]:
    """Returns the names of the keywords whose effect lasts beyond the call."""
    return frozenset(keywords) - {*READING, "passes", "order", "no_recenter", "allow_worse"}

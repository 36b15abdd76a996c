"""The scikit-learn estimator, and its methods that make a model: by training or by loading.

Its base classes hold the rest: the parameters are in _parameters.py, the handling of X and y is in
_inputs.py, and the methods that use a fitted model are in _scoring.py.
"""

import json
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from ftrl import _explaining, _first_fit, _notebook, _tables
from ftrl._inputs import take_base_margins
from ftrl._keywords import flags
from ftrl._library import StrPath
from ftrl._model import Model, Rows, kind_of
from ftrl._parameters import DEFAULTS, FOR_ONE_CALL, ROLES, parameters_from_flags
from ftrl._scoring import Scoring

Self = TypeVar("Self", bound="FtrlClassifier")
TUNED = ("alpha", "beta", "l1", "l2", "half_life")
SEARCHED = (*TUNED, "bits", "passes", "factors", "factor_bits", "factor_rate", "factor_rank")
NO_VALIDATION = (
    "This estimator has no validation results, because its last training had no validation rows. "
    "Call fit with `eval_set=[(X, y)]` to get them."
)

# The locks are kept outside the estimators, because a lock cannot be copied or pickled.
_fit_locks: "weakref.WeakKeyDictionary[object, threading.Lock]" = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_fit_locks.clear)


class FtrlClassifier(ClassifierMixin, Scoring):
    """Logistic regression for clicks and other yes-or-no outcomes, trained with FTRL-Proximal.

    The model learns one row at a time, so the data need not fit in memory. It hashes raw values
    into a table of weights, so columns of text and ids need no encoding.

    In every method, X may be a path or a list of paths, a table, or a numeric matrix. A table is a
    pandas or Polars frame, anything else with an Arrow stream, an iterator of pandas frames, or a
    list of dicts. Each column of a table or a file has a *role*, which says how its cells become
    features. A column that no parameter names gets its role from the first rows.

    A parameter that takes several columns accepts a list or one string with commas, and `*` in a
    name matches any text. Each parameter is the option of `ftrl train` with the same name. Any
    other option of the command is a keyword of the method, as in `fit(path, no_header=True)`.

    Parameters
    ----------
    alpha : float, default=None
        The learning rate. If None, it is chosen from the number and size of a row's features.
    beta : float, default=None
        How much the first updates of each weight are damped. If None, it is usually 0.1.
    l1 : float, default=None
        The L1 penalty. A higher value sets more weights to exactly zero. If None, it is 1, or less
        if the features' values are small.
    l2 : float, default=None
        The L2 penalty, which shrinks the weights. If None, it is chosen as `l1` is.
    bits : int, default=24
        The table has `2**bits` slots for weights, of 8 bytes each. Features that hash to the same
        slot share a weight, so raise it for data with many millions of distinct values.
    passes : int, default=1
        How many times `fit` goes over the rows.
    delay : int, default=0
        Allow each update to be applied up to this many rows late, so that several threads can
        update the weights.
    algorithm : {"ftrl-proximal", "dual-averaging", "ogd"}, default="ftrl-proximal"
        The update rule. "ogd" is online gradient descent.
    rate : {"per-coordinate", "global", "inverse-sqrt", "constant"}, default="per-coordinate"
        How the learning rate falls during training. By default, each weight has its own rate.
    max_weight : float, default=None
        Keep every weight between `-max_weight` and `max_weight`. If None, there is no bound.
    sample_negatives : float, default=1.0
        The fraction of the negative rows to learn from. The predictions are corrected for it.
    seed : int, default=0
        The random seed for shuffling, sampling and rounding.
    label : str, default=None
        The column that holds the labels. If None, it is the column called label, click, clicked,
        target or y. If y is given, this is the name under which the model stores the label.
    numeric : str or list of str, default=None
        Columns of numbers that are multiplied by a weight. They work best with values near 1.
    bucket : str or list of str, default=None
        Columns of numbers that are grouped into ranges on a log scale, with a weight for each
        range. This suits prices and counts.
    multi : str or list of str, default=None
        Columns whose cells are lists of categories, such as tags.
    ignore : str or list of str, default=None
        Columns to leave out.
    cross : str or list of str, default=None
        Combinations of columns that get weights of their own, each written as "site:device".
    category : str or list of str, default=None
        Columns in which each distinct value gets a weight, even if the values are numbers.
    time : str, default=None
        The column with each row's time. The model learns from its hour and its weekday.
    time_format : str, default=None
        How times are written: "iso", "unix", "unix-ms", "unix-us", "day-first", "month-first" or a
        strftime pattern. If None, any unambiguous format is accepted.
    time_zone : str, default=None
        The zone of the hours and weekdays, and of times that state none, such as "Europe/Berlin".
        If None, it is UTC.
    base_margin : str, default=None
        A column of log-odds, as from another model, that are added to this model's. To give an
        array, use the methods' keyword of the same name.
    weight : str, default=None
        A column that says how much each row counts. To give an array, use `sample_weight`.
    id : str, default=None
        A column that identifies each row. It is never a feature, and `ftrl predict` prints it.
    clicks : str, default=None
        For aggregated rows, the column that counts the clicks. It takes the place of `label`.
    impressions : str, default=None
        For aggregated rows, the column that counts how many events each row stands for.
    missing : str or list of str, default=None
        Texts that mean that a cell has no value, such as "n/a".
    decimal : str, default=None
        The decimal mark of numbers that are written as text. If None, the first rows show it.
    thousands : str, default=None
        The mark between the thousands of numbers that are written as text.
    multi_separator : str, default=None
        The text between the items of a list in a cell. If None, the first rows show it.
    factors : int, default=0
        The length of the vectors with which the model learns how pairs of columns interact, as a
        factorization machine does. It must be a multiple of 8, and 0 turns factors off.
    factor_bits : int, default=20
        The table of factors has `2**factor_bits` vectors.
    factor_rate : float, default=0.15
        The learning rate of the vectors.
    factor_rank : int, default=None
        The rank of the weights that the model learns for pairs of columns. If None, it is 1.
    factor_fields : str or list of str, default=None
        The columns that have vectors. If None, all but the numeric columns do.
    half_life : int or str, default=0
        Forget half of what was learned after this many rows, or after a time such as "7d". With
        0, the model never forgets.
    history : str or list of str, default=None
        Keys, such as "article" or "user:article", for which the age, the recent views and the
        recent click rate of each value become features. It needs a column of times.
    history_step : str, default=None
        How often the history is brought up to date, which should match how often the served model
        is replaced. If None, it is "5m".
    history_bits : int, default=None
        The history remembers up to `2**history_bits` values. If None, it is 21.
    initial_bias : float, default=None
        The log-odds that a new model starts from. If None, it is those of the first rows, or 0 if
        `alpha`, `beta`, `l1` and `l2` are all given.
    lenient : str or list of str, default=None
        Columns of numbers or times that may also hold other text. Such a cell is then a category
        among numbers and missing among times, and does not make a bad row.
    no_infer : bool, default=False
        Whether to read every column that no parameter names as a category, and to skip the test
        for columns that leak the label.
    order : {"auto", "given", "shuffled"}, default="auto"
        The order in which to learn the rows. "auto" keeps the given order, unless the rows turn
        out to be grouped, as when they are sorted by label.
    no_recenter : bool, default=False
        Whether to skip the last step of training, which shifts all predictions so that their mean
        on the last rows is right.
    allow_worse : bool, default=False
        Whether to accept a new model that predicts worse than a constant, and not raise an error.
    threads : int, default=None
        How many threads to use. If None, all available cores are used.
    max_bad_rows : int, default=0
        How many unreadable rows to skip before raising an error.
    verbose : bool, default=None
        If None, progress is shown once a call has taken two seconds. True shows it at once, along
        with notes on what was chosen, and False never shows it.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two classes, sorted. The second is the positive class: the click.
    metrics_ : dict
        The results of the last training call, such as "log_loss" and "auc". They are progressive:
        each row was scored before it was learned. "chosen_flags" lists what was chosen from the
        first rows. A loaded model has no `metrics_` until it is trained further.
    n_features_in_ : int
        The number of columns of X, after a fit on a matrix or on a table in memory.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the columns of X, after a fit on a table in memory.
    feature_importances_ : ndarray of shape (n_features_in_,)
        How much each column matters, as shares that add up to 1.
    fingerprint_ : str
        A checksum of what the model has learned.
    best_iteration : int
        The pass that was kept, counted from 0, after a fit with validation rows.
    candidates_ : list of dict
        The settings and results of every candidate, the best first, after `tune`.
    choices_ : list of dict
        Each change that was tried and what it gained, after `tune(auto=True)`.

    Examples
    --------
    >>> from ftrl import FtrlClassifier
    >>> X = [{"site": "news"}, {"site": "shop"}] * 500
    >>> y = [0, 1, 0, 1, 0, 0, 1, 1] * 125
    >>> model = FtrlClassifier().fit(X, y)
    >>> model.predict([{"site": "news"}, {"site": "shop"}])
    array([0, 1])
    >>> model.predict_proba([{"site": "shop"}]).shape
    (1, 2)
    """

    metrics_: dict[str, Any]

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

    @property
    def _repr_html_(self) -> Callable[[], str]:
        # This raises AttributeError if the user has told scikit-learn to display plain text.
        diagram: Callable[[], str] = super()._repr_html_
        return lambda: diagram() + self._summary_html()

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**keywords)
        if "text/html" in bundle:
            bundle["text/html"] += self._summary_html()
        return bundle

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
        """Train a new model, which replaces any that the estimator has.

        If the call fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The training rows.
        y : array-like of shape (n_samples,), default=None
            The labels, of two classes. Leave it out if the label is a column of X, as it always
            is in files.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts. If None, all rows count the same.
        X_val : path, list of paths, table or matrix, default=None
            Validation rows. They are scored after each pass, and the best pass is kept.
        y_val : array-like of shape (n_validation_samples,), default=None
            The labels of the validation rows.
        sample_weight_val : array-like of shape (n_validation_samples,), default=None
            How much each validation row counts.
        base_margin : array-like of shape (n_samples,) or str, default=None
            Log-odds to add to each row's, as from another model, or the column that holds them.
            The model then needs base margins whenever it scores rows.
        **options : dict
            Any option of `ftrl train`, such as `report="fit.html"`. An option overrides the
            parameter of the same name, without changing it. XGBoost's `eval_set=[(X, y)]`,
            `sample_weight_eval_set` and `base_margin_eval_set` give validation rows too.

        Returns
        -------
        self : FtrlClassifier
            The fitted estimator.
        """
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
        """Continue training with one pass over more rows, in the order given.

        If the estimator has no model yet, the call starts one and chooses the defaults from its
        own rows, so make the first batch large. If the call fails, the model stays as it was.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The new rows.
        y : array-like of shape (n_samples,), default=None
            The labels. Leave it out if the label is a column of X.
        classes : array-like of shape (2,), default=None
            Both classes. The first call needs it only if its y has a single class that is neither
            0 nor 1.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.
        **options : dict
            The same options as for `fit`. If the model stores an option, as it does `alpha` and
            `cross`, later calls keep that value until the parameter is set again.

        Returns
        -------
        self : FtrlClassifier
            The updated estimator.
        """
        options = {"passes": 1} | options
        if options.get("order", self.order) == "auto":
            options["order"] = "given"
        with self._fit_lock():
            if not self.__sklearn_is_fitted__():
                return self._fit_new_model(X, y, sample_weight, classes, options)
            if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise ValueError(
                    f"`classes` is {np.unique(classes).tolist()}, but the model was trained with "
                    f"{self.classes_.tolist()}. Leave it out, or call fit to start a new model."
                )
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
        """Train models with many settings, keep the best, and take its settings as parameters.

        The candidates of a grid are trained on a single read of X and compared by their
        progressive loss, so no rows need to be held out. Their results are in `candidates_`.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The training rows.
        y : array-like of shape (n_samples,), default=None
            The labels. Leave it out if the label is a column of X.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.
        auto : bool, default=False
            Whether to search for roles, crosses, factors and `bits` too, in place of a grid. The
            search keeps every option, and every parameter that is not at its default. Its steps
            are in `choices_`.
        **options : dict
            Options of `ftrl tune`. Lists for `alpha`, `beta`, `l1`, `l2` and `half_life` make the
            grid, as in `alpha=[0.03, 0.1, 0.3]`. With no list, a default grid is used.

        Returns
        -------
        self : FtrlClassifier
            The estimator, which now holds the best model.
        """
        searched = SEARCHED if auto else TUNED
        unset = {name: None for name in searched if getattr(self, name) == DEFAULTS[name]}
        with self._fit_lock():
            self._fit_new_model(X, y, sample_weight, None, unset | options | {"auto": auto}, True)
            chosen_flags = self.metrics_["chosen_flags"]
            if auto:
                self.choices_: list[dict[str, Any]] = self.metrics_["search"].get("choices", [])
                chosen = parameters_from_flags(chosen_flags, DEFAULTS.keys() - {"label"})
            else:
                self.candidates_: list[dict[str, Any]] = self.metrics_.pop("candidates")
                best = next(candidate for candidate in self.candidates_ if candidate["chosen"])
                chosen = {name: best[name] for name in TUNED if name in best}
                chosen |= parameters_from_flags(chosen_flags, ["initial_bias"])
            self.set_params(**chosen)
            self._left_to_model |= ROLES
        return self

    def evals_result(self) -> dict[str, dict[str, list[float]]]:
        """Return the validation metrics of each pass of the last fit, in XGBoost's layout.

        Returns
        -------
        results : dict
            `{"validation_0": {"logloss": [...], "auc": [...]}}`, with one number for each pass.
        """
        passes = getattr(self, "metrics_", {}).get("validation")
        if passes is None:
            raise ValueError(NO_VALIDATION)
        names = {"logloss": "log_loss", "auc": "auc"}
        return {"validation_0": {own: [one[key] for one in passes] for own, key in names.items()}}

    @property
    def best_iteration(self) -> int:
        """The pass of the last fit that did best on the validation rows, and was kept.

        Returns
        -------
        index : int
            The number of that pass, counted from 0.
        """
        if "best_pass" not in getattr(self, "metrics_", {}):
            raise AttributeError(NO_VALIDATION)
        return int(self.metrics_["best_pass"]) - 1

    @classmethod
    def load(cls: type[Self], path: StrPath) -> Self:
        """Read a model that Python or the `ftrl` command has written.

        The model's settings and the roles of its columns become the estimator's parameters, so
        `fit` and `sklearn.base.clone` train a new model of the same kind.

        Parameters
        ----------
        path : str or path-like
            A model, a checkpoint or an export. An export can score and can be fitted anew, but
            `partial_fit` cannot continue it.

        Returns
        -------
        estimator : FtrlClassifier
            A fitted estimator.
        """
        model = Model.load(path)
        described = model.inspect(None, {})
        estimator, schema = cls._of_model(described), described["schema"]
        estimator._model = model
        estimator.classes_ = np.array(json.loads(schema.get("classes", "[0, 1]")))
        estimator._had_base_margins = schema.get("needs_base_margins", False)
        return estimator

    def _summary_html(self) -> str:
        if not self.__sklearn_is_fitted__():
            return ""
        return _notebook.summary_html(self._model.inspect(None, {}), getattr(self, "metrics_", {}))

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
        margins = take_base_margins(keywords)
        name, y = getattr(y, "name", None), _tables.plain_labels(y)
        # Set the new attributes on a blank estimator, so that a failure leaves this one unchanged.
        fresh = type(self).__new__(type(self))
        fresh.classes_ = _first_fit.two_classes(y if classes is None else classes)
        rows = fresh._checked_rows(X, y, weights, [], reset=True)
        rows.base_margins, fresh._had_base_margins = margins, margins is not None
        fresh._from_table = kind_of(rows.data) == "table"
        columns = _tables.column_names(rows.data)
        fresh._take_validation(keywords, columns)
        options = self._new_model_options(columns) | keywords
        if fresh._from_table:
            fresh._set_feature_names(X, rows)
            if y is None:
                _first_fit.check_has_label(columns, options)
            elif options["label"] is None:
                options["label"] = _first_fit.label_name(name, columns, options)
            _first_fit.warn_of_periods(rows.data, options)
        fresh._model = Model()
        fresh.metrics_ = fresh._model.learn(rows, options, self._verbose(), tune)
        fresh._store_classes(options)
        fresh._sample, fresh._importances = _explaining.sample_of(rows), None
        fresh._left_to_model = ROLES | (set(keywords) - FOR_ONE_CALL)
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
        options = self._update_options(adds) | keywords
        self.metrics_ = self._model.learn(rows, options, self._verbose())
        self._had_base_margins |= rows.base_margins is not None
        if self._sample is None or adds:
            self._sample = _explaining.sample_of(rows)
        self._importances = None
        # `ignore` only adds to the stored list, so passing the parameter again is harmless unless
        # it would undo `add_columns`.
        stored = set(keywords) - FOR_ONE_CALL - (set() if adds else {"ignore"})
        self._left_to_model |= ROLES | stored
        if adds or "ignore" in keywords:
            self.__dict__.pop("_columns", None)
        if adds and self._from_table:
            self._set_feature_names(X, rows)

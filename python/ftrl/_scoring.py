"""The estimator's methods that use a fitted model: to predict, measure, describe and save it."""

import copy
import os
import tempfile
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ftrl import _explaining
from ftrl._inputs import InputHandling
from ftrl._library import StrPath
from ftrl._model import Model, Rows, kind_of

Self = TypeVar("Self", bound="Scoring")


class Scoring(InputHandling):
    """The part of FtrlClassifier that never changes the model."""

    # A sample of the training rows, from which the feature importances are computed on demand.
    _sample: Rows | None = None
    _importances: NDArray[np.float64] | None = None

    def predict_proba(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """Predict the probability of each class for each row.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The rows to score. The columns of a table or a file are matched by name.
        **options : dict
            Options of `ftrl predict`, such as `max_bad_rows=10`. If the model was trained on top
            of base margins, `base_margin` gives those of these rows.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, 2)
            The columns are in the order of `classes_`, so the second is the probability of a
            click. Both are NaN for a bad row that was skipped.
        """
        if options.get("margin"):
            raise TypeError(
                "predict_proba returns only probabilities, so it does not take `margin`. "
                "Call decision_function to get log-odds."
            )
        clicks = self._predict(X, options)
        return np.column_stack([1 - clicks, clicks])

    def decision_function(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """Predict the log-odds of the positive class for each row.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The rows to score.
        **options : dict
            The same options as for `predict_proba`.

        Returns
        -------
        log_odds : ndarray of shape (n_samples,)
            The log-odds of `classes_[1]`, or NaN for a bad row that was skipped.
        """
        return self._predict(X, {"margin": True} | options)

    def predict(self, X: Any, *, pred_contribs: bool = False, **options: Any) -> NDArray[Any]:
        """Predict the more likely class of each row.

        Clicks are usually rare, so the more likely class is nearly always "no click". To rank
        rows, use `predict_proba`.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The rows to score.
        pred_contribs : bool, default=False
            Whether to return each column's contribution to the log-odds, and not the classes.
        **options : dict
            The same options as for `predict_proba`.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_features + 1)
            The classes. With `pred_contribs`, each row has the contributions of the columns of X
            and then the remainder, and they add up to its log-odds. For files, the columns are
            those of the model.
        """
        if pred_contribs:
            rows = self._rows(X, options=options)
            return _explaining.contributions(
                self._model, rows, self._read_options() | options, self._verbose()
            )
        margins = self.decision_function(X, **options)
        if (is_skipped := np.isnan(margins)).any():
            raise ValueError(
                f"Row {is_skipped.argmax() + 1} of X is a bad row that was skipped, so it has no "
                "class. Correct the row, or call predict_proba, which gives NaN for it."
            )
        return np.take(self.classes_, (margins > 0).astype(int))

    def evaluate(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Measure the model on labelled rows, without learning from them.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The rows to measure the model on.
        y : array-like of shape (n_samples,), default=None
            The labels. Leave it out if the label is a column of X.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts in the metrics.
        **options : dict
            Options of `ftrl eval`. `by="site"` adds the metrics for each value of a column.
            `baseline` is another fitted estimator or a model file to compare with. `group` is a
            column or an array of ids, and adds AUC, nDCG and the reciprocal rank within groups.
            `report="test.html"` writes a page of charts.

        Returns
        -------
        results : dict
            What `ftrl eval` prints as JSON, including "rows", "log_loss", "auc",
            "normalized_entropy" and "calibration".
        """
        rows = self._rows(X, y, sample_weight, options)
        if np.ndim(options.get("group", "")) > 0:
            rows.groups, options["group"] = _factorize(options["group"]), "qid"
        if isinstance(baseline := options.get("baseline"), Scoring):
            check_is_fitted(baseline)
            if y is not None and not np.array_equal(baseline.classes_, self.classes_):
                raise ValueError(
                    f"The baseline's classes are {baseline.classes_.tolist()}, but this model's "
                    f"are {self.classes_.tolist()}. Train both models with the same classes."
                )
            options["baseline"] = baseline._model
        if y is None:
            self._warn_of_classes()
        return self._model.evaluate(rows, self._read_options() | options, self._verbose())

    def check(self, X: Any, reference: Any = None, **options: Any) -> dict[str, Any]:
        """Find the columns that have drifted, such as one that has become empty.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The rows to check. They need no labels.
        reference : path, table, matrix or list of them, default=None
            The rows of a good day, or a list of such days. If None, X is compared with the counts
            that the model stores about its training rows.
        **options : dict
            Options of `ftrl check`, such as `report="check.html"`.

        Returns
        -------
        results : dict
            What `ftrl check` prints as JSON. "gate_passed" is False if a column has drifted, and
            "columns" describes each column, the worst first.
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
        """Make a copy whose probabilities are adjusted to match the click rates of some rows.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            Recent rows that the model has not been trained on.
        y : array-like of shape (n_samples,), default=None
            The labels. Leave it out if the label is a column of X.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.
        **options : dict
            Options of `ftrl export`, such as `half=True`.

        Returns
        -------
        calibrated : FtrlClassifier
            A new estimator that can score but cannot continue training. This one is unchanged.
        """
        rows = self._rows(X, y, sample_weight, options)
        calibrated = copy.copy(self)
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "export")
            self._model.export(path, self._read_options() | options | {"calibrate": rows})
            calibrated._model = Model.load(path)
        return calibrated

    def inspect(self, X: Any = None, **options: Any) -> dict[str, Any]:
        """Describe the model's settings, columns and size.

        Parameters
        ----------
        X : path, list of paths, table or matrix, default=None
            Rows from which to name the strongest weights. The model stores only the hashes of its
            features, so it cannot name them without rows.
        **options : dict
            Options of `ftrl inspect`, such as `top=50` for the number of weights to list.

        Returns
        -------
        description : dict
            What `ftrl inspect` prints as JSON, including "settings", "schema", "rows_learned" and
            "nonzero_weights". With X, it also has "weights", and under "fields" the importance of
            each column.
        """
        check_is_fitted(self)
        return self._model.inspect(
            None if X is None else self._rows_without_margins(X), self._read_options() | options
        )

    def named_weights(self, X: Any, top: int = 20) -> dict[str, float]:
        """Find the strongest weights among the features that occur in some rows.

        Parameters
        ----------
        X : path, list of paths, table or matrix
            The rows from which to take the features' names.
        top : int, default=20
            How many weights to return. Features that share a weight are all listed.

        Returns
        -------
        weights : dict of str to float
            The weight of each feature, such as `{"site=news": 0.4}`.
        """
        entries = self.inspect(X, top=top).get("weights", [])
        return {name: entry["weight"] for entry in entries for name in entry["names"]}

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """How much each column's contribution to the log-odds varies from row to row.

        It is measured on up to 2,048 of the rows of the first fit, which must have been in memory.
        The importances of a matrix's columns leave out crosses and factors.

        Returns
        -------
        importances : ndarray of shape (n_features_in_,)
            The standard deviations of the contributions, scaled so that they add up to 1.
        """
        check_is_fitted(self)
        if (shares := self._cached_importances()) is None:
            raise AttributeError(
                "This model has no `feature_importances_`, because they need a fit on a matrix, or "
                "on a table in memory with no comma in a column's name. To rank the columns on "
                'other rows, use `inspect(X)["fields"]`.'
            )
        return shares

    @property
    def fingerprint_(self) -> str:
        """A checksum that is equal for two models that have learned the same weights and settings.

        Returns
        -------
        fingerprint : str
            16 hexadecimal digits, the same that the command prints for this model.
        """
        return str(self.inspect()["fingerprint"])

    def save(self, path: StrPath) -> None:
        """Write the model to a file that `load` and the `ftrl` command can read.

        The file keeps the settings, the columns' roles, `classes_` and all that is needed to
        continue training.

        Parameters
        ----------
        path : str or path-like
            The file to write. An older model there is replaced, but a file of another kind is not.
        """
        check_is_fitted(self)
        self._warn_of_classes()
        self._model.save(path)

    def export(
        self, path: StrPath, *, half: bool = False, text: bool = False, **options: Any
    ) -> None:
        """Write a smaller model for serving, which can score but cannot continue training.

        Parameters
        ----------
        path : str or path-like
            The file to write, which `load` and `ftrl serve` can read.
        half : bool, default=False
            Whether to store each weight in 16 bits, which makes the file smaller still.
        text : bool, default=False
            Whether to write a table of text that a person or another program can read.
        **options : dict
            Other options of `ftrl export`, such as `calibrate="recent.csv"`.
        """
        check_is_fitted(self)
        self._warn_of_classes()
        self._model.export(path, {"half": half, "text": text} | options)

    def _predict(self, X: Any, options: dict[str, Any]) -> NDArray[np.float64]:
        rows = self._rows(X, options=options)
        return self._model.predict(rows, self._read_options() | options, self._verbose())

    def _cached_importances(self) -> NDArray[np.float64] | None:
        if self._importances is None and self._sample is not None:
            self._importances = _explaining.importances(
                self._model, self._sample, self._read_options()
            )
        return self._importances


def _factorize(ids: ArrayLike) -> NDArray[np.int64]:
    """Replaces each distinct value with an integer, in order of first appearance."""
    numbers: dict[Any, int] = {}
    found = [numbers.setdefault(one, len(numbers)) for one in column_or_1d(ids).tolist()]
    return np.array(found, dtype=np.int64)

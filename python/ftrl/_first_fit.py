"""Finds the classes, the label's name and likely mistakes in the data of a first fit."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from ftrl import _tables
from ftrl._keywords import flags
from ftrl._library import warn

LABEL_NAMES = frozenset({"label", "click", "clicked", "target", "y"})


def _is_ignored(column: str, options: dict[str, Any]) -> bool:
    given = [flag.removeprefix("--ignore=") for flag in flags({"ignore": options["ignore"]})]
    globs = map(_tables.stored_name, ",".join(given).split(","))
    return any(fnmatchcase(_tables.stored_name(column), glob) for glob in globs)


def label_name(name: object, columns: list[str], options: dict[str, Any]) -> str:
    """Returns a name for the label: the name of y if it is usable and no column has it."""
    wanted = name if isinstance(name, str) and name.strip() and "*" not in name else "label"
    taken = set(map(_tables.stored_name, columns))
    if _tables.stored_name(wanted) not in taken:
        return wanted
    if not _is_ignored(wanted, options):
        warn(
            f"The column {wanted!r} has the label's name, but it is learned as a feature because y "
            "was given too. If y comes from that column, list the column under `ignore`. If not, "
            "give y another name with `label`."
        )
    free = "label"
    while free in taken:
        free += "_"
    return free


def check_has_label(columns: list[str], options: dict[str, Any]) -> None:
    """Explains a missing y. The library's own message gives advice that suits only files."""
    # A config file or an initial model may name the label too.
    is_named = any(options.get(name) is not None for name in ("label", "clicks", "config", "init"))
    if columns and not is_named and LABEL_NAMES.isdisjoint(map(_tables.stored_name, columns)):
        raise ValueError(
            "The rows have no labels: y was not given, and no column is called label, click, "
            "clicked, target or y. Pass y, or name the column that holds them with `label`."
        )


def warn_of_periods(table: Any, options: dict[str, Any]) -> None:
    for name in _tables.period_columns(table):
        if not _is_ignored(name, options):
            warn(
                f"The column {name!r} holds periods, which are read as their ordinals, such as 600 "
                "for 2020-01. To get the same features as from a text file, convert the column "
                "with astype(str)."
            )


def two_classes(y: Any) -> NDArray[Any]:
    if y is None:
        return np.array([0, 1])
    classes: NDArray[Any] = np.unique(
        check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
    )
    check_classification_targets(classes)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes, so reduce it "
            "to two, or wrap the estimator in scikit-learn's OneVsRestClassifier."
        )
    if len(classes) == 2:
        return classes
    if classes[0] not in (0, 1):
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, so the other is unknown. Train on "
            "rows of both classes, or call partial_fit and give both as `classes`."
        )
    return np.array([0, 1]).astype(classes.dtype)

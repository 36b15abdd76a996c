"""Computes feature contributions and importances: how each column of X affects the log-odds."""

import contextlib
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ftrl import _tables
from ftrl._library import FtrlWarning
from ftrl._model import Model, Rows, feature_columns, kind_of

SAMPLE_ROWS = 2048
RUN_ROWS = 64


def contributions(
    model: Model, rows: Rows, options: dict[str, Any], verbose: bool | None = False
) -> NDArray[np.float64]:
    """Returns each column's contribution to each row's log-odds, followed by the remainder.

    The columns are those of `rows`, or those of the model if the rows' names are not known.
    """
    if kind_of(rows.data) == "matrix":
        names = list(map(str, range(rows.data.shape[1])))
    else:
        names = _tables.column_names(rows.data)
        names = names or feature_columns(model.inspect(None, {})["schema"])
    if not names:
        raise ValueError(
            "`pred_contribs` needs rows with columns, but these rows have only features. To write "
            "each row's largest contributions to a file, give `explain=True` and `output`."
        )
    if with_comma := _names_with_commas(names):
        raise ValueError(
            f"`pred_contribs` cannot report the column {with_comma[0]!r}, because its name has a "
            "comma. Rename the column, and train again."
        )
    scores = model.predict(rows, options | {"contributions": ",".join(names)}, verbose)
    return scores.reshape(-1, len(names) + 2)[:, 1:]


def _names_with_commas(names: list[str]) -> list[str]:
    return [name for name in names if "," in name]


def sample_of(rows: Rows) -> Rows | None:
    """Returns an evenly spaced sample of the rows, or None if it could give no importances."""
    data = rows.data
    if kind_of(data) == "matrix":
        return Rows(data[:: -(-data.shape[0] // SAMPLE_ROWS)].copy())
    if not _tables.is_in_memory(data) or _names_with_commas(_tables.column_names(data)):
        return None
    if _tables.is_instance(data, "pyarrow", "Table"):
        sample = _sample_slices(data)
    else:
        sample = data[np.arange(0, len(data), -(-len(data) // SAMPLE_ROWS))]
    # Contributions do not depend on the base margins, so zeros will do.
    margins = None if rows.base_margins is None else np.zeros(len(sample))
    return replace(rows, data=sample, labels=None, weights=None, base_margins=margins)


def _sample_slices(table: Any) -> Any:
    """Samples by slicing, since `take` concatenates whole columns first and lacks some types."""
    import pyarrow as pa

    step = max(RUN_ROWS, len(table) * RUN_ROWS // SAMPLE_ROWS)
    runs = pa.concat_tables([table.slice(start, RUN_ROWS) for start in range(0, len(table), step)])
    # Copying lets the full table be freed, but some dictionary columns cannot be combined.
    with contextlib.suppress(pa.ArrowException):
        runs = runs.combine_chunks()
    return runs


def importances(model: Model, rows: Rows, options: dict[str, Any]) -> NDArray[np.float64]:
    """Returns the standard deviation of each column's contribution, normalized to sum to 1."""
    with warnings.catch_warnings():
        # Any warnings about these rows were already given during training.
        warnings.simplefilter("ignore", FtrlWarning)
        if kind_of(rows.data) == "matrix":
            deviations = _matrix_deviations(model, rows, options)
        else:
            deviations = np.nanstd(contributions(model, rows, options)[:, :-1], axis=0)
    shares: NDArray[np.float64] = deviations / (deviations.sum() or 1)
    return shares


def _matrix_deviations(model: Model, rows: Rows, options: dict[str, Any]) -> NDArray[np.float64]:
    """Computes the deviations from the weights, since a matrix may have millions of columns."""
    from scipy.sparse import csr_array

    values = csr_array(rows.data, dtype=float, copy=True)
    values.data = np.nan_to_num(values.data)
    weights = np.zeros(values.shape[1])
    for entry in model.inspect(rows, options | {"top": 2**31}).get("weights", []):
        weights[[int(name) for name in entry["names"] if name.isdigit()]] = entry["weight"]
    variances = values.power(2).mean(axis=0) - values.mean(axis=0) ** 2
    deviations: NDArray[np.float64] = np.abs(weights) * np.sqrt(np.maximum(variances, 0))
    return deviations

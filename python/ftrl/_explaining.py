"""What each column of X does to the log-odds."""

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
    """A column for each of the rows', or else each of the model's, and one for the rest."""
    if kind_of(rows.data) == "matrix":
        names = list(map(str, range(rows.data.shape[1])))
    else:
        names = _tables.column_names(rows.data)
        names = names or feature_columns(model.inspect(None, {})["schema"].get("columns", []))
    if not names:
        raise ValueError("these rows have no columns; `explain` names their largest contributions")
    if any("," in name for name in names):
        raise ValueError("contributions need columns whose names have no comma")
    scores = model.predict(rows, options | {"contributions": ",".join(names)}, verbose)
    return scores.reshape(-1, len(names) + 2)[:, 1:]


def sample_of(rows: Rows) -> Rows | None:
    """Evenly spread rows in memory of their own; None for files and streams."""
    data = rows.data
    if kind_of(data) == "matrix":
        return Rows(data[:: -(-data.shape[0] // SAMPLE_ROWS)].copy())
    if not _tables.is_in_memory(data):
        return None
    if _tables.is_instance(data, "pyarrow", "Table"):
        sample = _sample_slices(data)
    else:
        sample = data[np.arange(0, len(data), -(-len(data) // SAMPLE_ROWS))]
    # A column's part of the log-odds does not depend on the base margins.
    margins = None if rows.base_margins is None else np.zeros(len(sample))
    return replace(rows, data=sample, labels=None, weights=None, base_margins=margins)


def _sample_slices(table: Any) -> Any:
    """By slices, since `take` joins whole columns first, and lacks some types."""
    import pyarrow as pa

    step = max(RUN_ROWS, len(table) * RUN_ROWS // SAMPLE_ROWS)
    runs = pa.concat_tables([table.slice(start, RUN_ROWS) for start in range(0, len(table), step)])
    # The copy lets the table go; some dictionaries cannot be joined.
    with contextlib.suppress(pa.ArrowException):
        runs = runs.combine_chunks()
    return runs


def importances(model: Model, rows: Rows, options: dict[str, Any]) -> NDArray[np.float64]:
    """The standard deviation of each column's part of the log-odds, as a share of their sum."""
    with warnings.catch_warnings():
        # Whatever is wrong with these rows was said when they were learned.
        warnings.simplefilter("ignore", FtrlWarning)
        if kind_of(rows.data) == "matrix":
            deviations = _matrix_deviations(model, rows, options)
        else:
            deviations = np.nanstd(contributions(model, rows, options)[:, :-1], axis=0)
    shares: NDArray[np.float64] = deviations / (deviations.sum() or 1)
    return shares


def _matrix_deviations(model: Model, rows: Rows, options: dict[str, Any]) -> NDArray[np.float64]:
    """From the weights alone, since a matrix may have millions of columns."""
    from scipy.sparse import csr_array

    values = csr_array(rows.data, dtype=float, copy=True)
    values.data = np.nan_to_num(values.data)
    weights = np.zeros(values.shape[1])
    for entry in model.inspect(rows, options | {"top": 2**31}).get("weights", []):
        weights[[int(name) for name in entry["names"] if name.isdigit()]] = entry["weight"]
    variances = values.power(2).mean(axis=0) - values.mean(axis=0) ** 2
    deviations: NDArray[np.float64] = np.abs(weights) * np.sqrt(np.maximum(variances, 0))
    return deviations

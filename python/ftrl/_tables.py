"""Converts pandas and Polars objects and lists of dicts to Arrow, and finds column names."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ftrl._arrow import pyarrow

# Maps the name of each column that could not be converted to Arrow to the reason.
Faults = dict[str, str]


def mixed_types_error(column: str, fault: str) -> TypeError:
    return TypeError(
        f"The column {column!r} must hold values of one type, but it could not be converted: "
        f"{fault}. Convert its values to strings or to numbers, or leave the column out."
    )


def is_instance(value: Any, module: str, name: str) -> bool:
    """Checks the type without importing `module`. If it is not loaded, the answer is False."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_in_memory(table: Any) -> bool:
    return is_instance(table, "pyarrow", "Table") or is_instance(table, "polars", "DataFrame")


def stored_name(column: str) -> str:
    """Returns the name as the library stores it: trimmed, with ASCII letters in lower case."""
    return column.encode().strip().lower().decode()


def column_names(table: Any) -> list[str]:
    """Returns the column names, or an empty list if finding them would mean opening the stream."""
    schema = getattr(table, "schema", None)
    is_arrow = is_instance(schema, "pyarrow", "Schema")
    names = getattr(schema, "names", None) if is_arrow else getattr(table, "columns", None)
    return names if isinstance(names, list) and all(isinstance(n, str) for n in names) else []


def period_columns(table: Any) -> list[str]:
    if not is_instance(table, "pyarrow", "Table"):
        return []
    types = ((field.name, getattr(field.type, "value_type", field.type)) for field in table.schema)
    return [name for name, kind in types if getattr(kind, "extension_name", "") == "pandas.period"]


def from_dicts(rows: list[dict[str, Any]], absent: list[str]) -> tuple[Any, Faults]:
    """Converts dicts to an Arrow table. Names in `absent` that no row has become null columns."""
    arrow = pyarrow()
    faults: Faults = {}
    try:
        table = arrow.Table.from_struct_array(arrow.array(rows))
        # Some versions of pyarrow sort the keys.
        table = table.select(list(dict.fromkeys([*rows[0], *table.column_names])))
    except (arrow.ArrowException, OverflowError, UnicodeError) as error:
        if not all(isinstance(r, dict) and all(isinstance(k, str) for k in r) for r in rows):
            raise TypeError(
                f"X is a list of dicts, but one of its rows could not be read: {error}. Make each "
                "row a dict with strings as keys."
            ) from error
        keys = {key: None for row in rows for key in row}
        table, faults = _by_column((key, [row.get(key) for row in rows]) for key in keys)
    # A key that is None or {} in every row does not show its nested keys, so drop it and add them
    # as missing columns below.
    parents = {name.partition(".")[0] for name in absent} - set(absent)
    empty = [field.name for field in table.schema if field.type in (arrow.null(), arrow.struct([]))]
    table = table.drop_columns([name for name in empty if stored_name(name) in parents])
    present = set(_nested_names(table.schema))
    if missing := [name for name in absent if stored_name(name) not in present]:
        columns = table.columns + [arrow.nulls(len(rows))] * len(missing)
        table = arrow.table(columns, names=table.column_names + missing)
    return table, faults


def _nested_names(fields: Iterable[Any], prefix: str = "") -> Iterator[str]:
    for field in fields:
        name, kind = prefix + stored_name(field.name), getattr(field.type, "value_type", field.type)
        yield name
        if pyarrow().types.is_struct(kind):
            yield from _nested_names(kind, name + ".")


def readable(table: Any) -> tuple[Any, Faults]:
    """Converts `table` to an object with an Arrow stream, or leaves it as a pyarrow dataset."""
    if is_instance(table, "pandas", "DataFrame"):
        return from_pandas(table)
    if is_instance(table, "polars", "LazyFrame"):
        table = table.collect()
    if is_instance(table, "polars", "DataFrame"):
        return _from_polars(table)
    if isinstance(table, Iterator) and not hasattr(table, "__arrow_c_stream__"):
        return _from_chunks(table), {}
    return table, {}


def _from_polars(frame: Any) -> tuple[Any, Faults]:
    polars = sys.modules["polars"]
    # Polars would export the addresses of these objects, as bytes.
    names = [name for name, kind in frame.schema.items() if kind == polars.Object]
    # Substitute durations, which the library rejects unless it does not need the column.
    refused = [polars.lit(None, polars.Duration).alias(name) for name in names]
    faults = dict.fromkeys(names, "it holds Python objects")
    return frame.with_columns(refused) if names else frame, faults


def _from_chunks(chunks: Iterator[Any]) -> Any:
    """Joins pandas frames, such as those of `read_csv(chunksize=...)`, into one Arrow stream."""
    arrow = pyarrow()

    def as_table(chunk: Any) -> Any:
        if not is_instance(chunk, "pandas", "DataFrame"):
            raise TypeError(
                f"X is an iterator, so it must give pandas DataFrames, not {type(chunk).__name__}. "
                "Convert each chunk to a DataFrame, or collect the rows in a list of dicts."
            )
        # pandas infers types for each chunk, so a column may hold integers in one chunk and text in
        # the next. As text, each cell means what it would in a CSV file.
        typed = {name: "string" for name, kind in chunk.dtypes.items() if kind.kind in "biuf"}
        table, faults = from_pandas(chunk.astype(typed))
        for name, fault in faults.items():
            raise mixed_types_error(name, fault)
        return table

    first = next(chunks, None)
    if first is None:
        raise ValueError(
            "X is an iterator that has no rows left, probably because an earlier call has read "
            "them. Create the iterator again."
        )
    head = as_table(first)
    is_text = (arrow.null(), arrow.bool_(), arrow.string(), arrow.large_string())
    schema = arrow.schema(
        f.with_type(arrow.string()) if f.type in is_text else f for f in head.schema
    )
    tables = itertools.chain([head], map(as_table, chunks))
    batches = (batch for table in tables for batch in table.cast(schema).to_batches())
    return arrow.RecordBatchReader.from_batches(schema, batches)


def from_pandas(frame: Any) -> tuple[Any, Faults]:
    return _by_column((str(name), _arrow_compatible(column)) for name, column in frame.items())


def _arrow_compatible(column: Any) -> Any:
    """Converts columns that Arrow lacks a type for, or would turn into structs (intervals)."""
    pandas, kind = sys.modules["pandas"], column.dtype
    if isinstance(kind, pandas.SparseDtype):
        return column.sparse.to_dense()
    values = kind.categories.dtype if isinstance(kind, pandas.CategoricalDtype) else kind
    if isinstance(values, pandas.PeriodDtype):
        return column.astype(values)
    if isinstance(values, pandas.IntervalDtype):
        return column.astype("category").cat.rename_categories(str)
    return column


def _by_column(columns: Iterable[tuple[str, Any]]) -> tuple[Any, Faults]:
    arrow = pyarrow()
    names, arrays, faults = [], [], {}
    for name, values in columns:
        names.append(name)
        try:
            arrays.append(arrow.array(values, from_pandas=True))
        except (arrow.ArrowException, OverflowError, UnicodeError) as error:
            # Substitute a type that the library rejects unless it does not need the column.
            arrays.append(arrow.nulls(len(values), arrow.struct([])))
            faults[name] = str(error)
    return arrow.table(arrays, names=names), faults


def plain_labels(y: Any) -> Any:
    """Converts a Series to NumPy. scikit-learn makes floats of nullable types and fails on NA."""
    if not is_instance(y, "pandas", "Series"):
        return y
    kind = y.dtype
    if y.isna().any():
        raise ValueError(
            f"y has a missing label at position {y.isna().argmax()}. Leave out the rows that have "
            "no label, or fill their labels in."
        )
    if not isinstance(kind, sys.modules["pandas"].api.extensions.ExtensionDtype):
        return y.to_numpy()
    return y.to_numpy(getattr(kind, "numpy_dtype", None) if kind.kind in "biuf" else None)

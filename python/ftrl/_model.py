"""Wraps the C API's rows and models as Python objects."""

import ctypes
import itertools
import json
import os
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from ctypes import byref, c_size_t, c_void_p
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ftrl import _arrow, _tables
from ftrl._keywords import Translator, flags
from ftrl._library import Context, StrPath, c_text, library, words
from ftrl._tables import is_instance

Kind = Literal["files", "table", "dicts", "matrix"]
TIME_PARTS = ("hour", "weekday")


def kind_of(data: Any) -> Kind:
    first = data[0] if isinstance(data, list | tuple) and data else None
    if isinstance(data, str | os.PathLike) or isinstance(first, str | os.PathLike):
        return "files"
    if isinstance(first, dict):
        return "dicts"
    if type(data) is dict:  # One kind of sparse matrix is a subclass.
        raise TypeError(
            "X must be a table, not a dict. To pass one row, put it in a list, and to pass "
            "columns, give pandas.DataFrame(X)."
        )
    if is_instance(data, "pandas", "Series"):
        raise TypeError(
            "X must be a table, not a Series. To pass one row, give X.iloc[[row]], and to pass one "
            "column, give X.to_frame()."
        )
    if (
        hasattr(data, "__arrow_c_stream__")
        or isinstance(data, Iterator)
        or is_instance(data, "polars", "LazyFrame")
        or is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "pyarrow.dataset", "Dataset")
    ):
        return "table"
    return "matrix"


def _address(array: NDArray[Any] | None) -> c_void_p:
    return c_void_p(None if array is None else array.ctypes.data)


def _floats(values: Any) -> NDArray[np.float32]:
    # The library rejects a value that overflows to infinity, and reports where it is.
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, dtype=np.float32)


@dataclass
class Rows:
    """Holds input rows, along with any labels, weights and other arrays that go with them.

    `data` is one or more paths, an Arrow table or dataset, a CSR matrix or a 2-D array.
    """

    data: Any
    labels: NDArray[Any] | None = None
    weights: NDArray[Any] | None = None
    faults: _tables.Faults = field(default_factory=dict)
    base_margins: NDArray[Any] | None = None
    groups: NDArray[np.int64] | None = None

    @contextmanager
    def opened(self, context: Context) -> Iterator[c_void_p]:
        handle = c_void_p()
        # The library reads these arrays for as long as the handle lives.
        held = self._create(context, byref(handle))
        try:
            targets = [None if t is None else _floats(t) for t in (self.labels, self.weights)]
            if self.base_margins is not None:
                held.append(_floats(self.base_margins))
                margins = (_address(held[-1]), c_size_t(len(held[-1])))
                context.call(library.ftrl_rows_set_base_margins, handle, *margins)
            if self.groups is not None:
                groups = (_address(self.groups), c_size_t(len(self.groups)))
                context.call(library.ftrl_rows_set_groups, handle, *groups)
            counts = {len(target) for target in targets if target is not None}
            if len(counts) > 1:
                raise ValueError(
                    f"y and `sample_weight` differ in length: one has {min(counts):,} values, "
                    f"and the other {max(counts):,}. Give a label and a weight for each row of X."
                )
            for count in counts:
                addresses = map(_address, targets)
                context.call(library.ftrl_rows_set_labels, handle, *addresses, c_size_t(count))
            yield handle
        except TypeError as error:
            # Only the library knows whether a column that could not be converted is needed. If it
            # rejects one, report the original conversion error.
            for name, fault in self.faults.items():
                if f"'{_tables.stored_name(name)}'" in str(error):
                    raise _tables.mixed_types_error(name, fault) from None
            raise
        finally:
            library.ftrl_rows_free(handle)
            del held

    def _create(self, context: Context, out: Any) -> list[NDArray[Any]]:
        data, kind = self.data, kind_of(self.data)
        arrays: list[NDArray[Any]] = []
        if kind == "files":
            paths = words(data if isinstance(data, list | tuple) else [data])
            context.call(library.ftrl_rows_from_files, paths, out)
        elif kind == "table":
            opener = context.opener(lambda _: _stream_of(data))
            context.call(library.ftrl_rows_from_arrow_opener, opener, None, out)
        elif isinstance(data, np.ndarray):
            arrays = [_floats(data)]
            shape = map(c_size_t, data.shape)
            context.call(library.ftrl_rows_from_dense, *shape, _address(arrays[0]), out)
        else:
            data.check_format(full_check=False)
            indices = np.ascontiguousarray(data.indices)
            arrays = [np.ascontiguousarray(data.indptr, np.int64), indices, _floats(data.data)]
            offsets, columns, values = map(_address, arrays)
            arguments = (c_size_t(data.shape[0]), offsets, columns, 8 * indices.itemsize, values)
            context.call(library.ftrl_rows_from_sparse, *arguments, out)
        return arrays


def _stream_of(table: Any) -> tuple[Any, int]:
    if is_instance(table, "pyarrow.dataset", "Dataset"):
        return _arrow.open_dataset(table), 0
    # Give the row count only if it is already known, since counting would run a query.
    return table, len(table) if _tables.is_in_memory(table) else 0


@contextmanager
def _command_arguments(options: dict[str, Any], context: Context) -> Iterator[Any]:
    """Yields `options` as an argv array.

    In-memory rows and models among the values are registered under names that stand in for paths.
    """
    with ExitStack() as stack:
        numbers = itertools.count(1)

        def named(value: Any) -> Any:
            if isinstance(value, list):
                return [named(item) for item in value]
            if not isinstance(value, Rows | Model):
                return value
            if isinstance(value, Rows) and kind_of(value.data) == "files":
                if value.labels is not None or value.weights is not None:
                    raise ValueError(
                        "Labels or weights were given along with a path, but files hold their own "
                        "labels and weights. Leave the arrays out, or read the file into a table."
                    )
                return value.data
            name = f"(in memory, {next(numbers)})"
            if isinstance(value, Model):
                context.call(library.ftrl_context_name_model, c_text(name), value.handle)
            else:
                handle = stack.enter_context(value.opened(context))
                context.call(library.ftrl_context_name_rows, c_text(name), handle)
            return name

        yield words(flags({name: named(value) for name, value in options.items()}))


class Model:
    """Owns an ftrl_model, and pickles as the bytes of its model file.

    Every `options` argument is a dict of command-line flags. If the caller's interface has other
    names for those, `keywords` gives them for the messages; see Translator.
    """

    def __init__(self, keywords: Mapping[str, str] | None = None) -> None:
        self.keywords = keywords
        self.handle = c_void_p()
        weakref.finalize(self, library.ftrl_model_free, self.handle).atexit = False

    @classmethod
    def load(cls, path: StrPath) -> "Model":
        return cls._read(library.ftrl_load, c_text(path))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        return cls._read(library.ftrl_load_bytes, data, c_size_t(len(data)))

    @classmethod
    def _read(cls, function: Any, *arguments: Any) -> "Model":
        model = cls()
        Context().run(lambda context: context.call(function, *arguments, byref(model.handle)))
        return model

    def __reduce__(self) -> tuple[Any, tuple[bytes]]:
        def work(context: Context) -> bytes:
            data, size = c_void_p(), c_size_t()
            context.call(library.ftrl_save_bytes, self.handle, byref(data), byref(size))
            return bytes((ctypes.c_char * size.value).from_address(data.value or 0))

        return Model.from_bytes, (Context().run(work, self),)

    def _context(self, options: dict[str, Any], verbose: bool | None = False) -> Context:
        # Rows in memory reach an option through another keyword, such as `eval_set`.
        given = [n for n, value in options.items() if not isinstance(value, Rows | None)]
        return Context(verbose, translator=Translator(given, self.keywords))

    def learn(
        self, rows: Rows, options: dict[str, Any], verbose: bool | None, tune: bool = False
    ) -> dict[str, Any]:
        """Trains or tunes a new model if this one is empty, and otherwise continues training it."""

        def work(context: Context) -> dict[str, Any]:
            with rows.opened(context) as data, _command_arguments(options, context) as argv:
                if self.handle:
                    return context.call(library.ftrl_update, self.handle, data, argv)
                function = library.ftrl_tune if tune else library.ftrl_train
                return context.call(function, data, argv, byref(self.handle))

        return self._context(options, verbose).run(work, self, writes=True)

    def predict(
        self, rows: Rows, options: dict[str, Any], verbose: bool | None = False
    ) -> NDArray[np.float64]:
        def work(context: Context) -> NDArray[np.float64]:
            scores, count = c_void_p(), c_size_t()
            with rows.opened(context) as data, _command_arguments(options, context) as argv:
                arguments = (self.handle, data, argv, byref(scores), byref(count))
                context.call(library.ftrl_predict, *arguments)
            result = np.empty(count.value)
            ctypes.memmove(result.ctypes.data, scores, result.nbytes)
            return result

        return self._context(options, verbose).run(work, self)

    def evaluate(self, rows: Rows, options: dict[str, Any], verbose: bool | None) -> dict[str, Any]:
        return self._describe(library.ftrl_eval, rows, options, verbose)

    def check(self, rows: Rows, options: dict[str, Any], verbose: bool | None) -> dict[str, Any]:
        return self._describe(library.ftrl_check, rows, options, verbose)

    def inspect(self, rows: Rows | None, options: dict[str, Any]) -> dict[str, Any]:
        return self._describe(library.ftrl_inspect, rows, options, False)

    def _describe(
        self, function: Any, rows: Rows | None, options: dict[str, Any], verbose: bool | None
    ) -> dict[str, Any]:
        def work(context: Context) -> dict[str, Any]:
            opened = nullcontext() if rows is None else rows.opened(context)
            with opened as data, _command_arguments(options, context) as argv:
                return context.call(function, self.handle, data, argv)

        return self._context(options, verbose).run(work, self)

    def set_classes(self, classes: list[Any]) -> None:
        text = c_text(json.dumps(classes))
        Context().run(lambda c: c.call(library.ftrl_set_classes, self.handle, text), self, True)

    def save(self, path: StrPath) -> None:
        Context().run(lambda c: c.call(library.ftrl_save, self.handle, c_text(path)), self)

    def export(self, path: StrPath, options: dict[str, Any]) -> None:
        def work(context: Context) -> None:
            with _command_arguments(options, context) as argv:
                context.call(library.ftrl_export, self.handle, c_text(path), argv)

        self._context(options).run(work, self)


def pack(
    rows: Rows, path: StrPath, arguments: list[str], keywords: Mapping[str, str] | None
) -> dict[str, Any]:
    def work(context: Context) -> dict[str, Any]:
        with rows.opened(context) as data:
            return context.call(library.ftrl_pack, data, c_text(path), words(arguments))

    return Context(translator=Translator(keywords=keywords)).run(work)


def columns_by_role(schema: dict[str, Any]) -> dict[str, list[str]]:
    """Returns the schema's columns and patterns, under the option that gives them their role."""
    # The last pattern of an open schema is always there, and makes any other key a category.
    columns = schema.get("columns", []) + schema.get("other_keys", [])[:-1]
    roles = {column["name"]: column["role"] for column in columns}
    options = {"ignored": "ignore", "base margin": "base_margin"}
    if "impressions" in roles.values():
        options["label"] = "clicks"
    by_role: dict[str, list[str]] = {}
    for name, role in roles.items():
        # The hour and the weekday of a time are categories if it is read, and ignored if it is.
        source, _, part = name.rpartition(".")
        implied = {"time": "category", "ignored": "ignored"}.get(roles.get(source, ""))
        if part not in TIME_PARTS or role != implied:
            by_role.setdefault(options.get(role, role), []).append(name)
    for name in schema.get("ignored_fields", []) + schema.get("ignored_history", []):
        by_role.setdefault("ignore", []).append(name)
    return by_role


def feature_columns(schema: dict[str, Any]) -> list[str]:
    """Returns the names of the schema's columns that a table needs in order to be scored."""
    columns = schema.get("columns", [])
    keys = {name for key in schema.get("history", []) for name in (key, *key.split(":"))}
    roles = ("category", "numeric", "bucket", "multi", "time", "base margin")
    times = [column["name"] for column in columns if column["role"] == "time"]
    parts = {f"{time}.{part}" for time in times for part in TIME_PARTS}
    needed = [c["name"] for c in columns if c["role"] in roles or c["name"] in keys]
    return [name for name in needed if name not in parts]

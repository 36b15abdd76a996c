"""Gets Arrow C streams from Python objects and Parquet files."""

import ctypes
import importlib
from collections.abc import Iterable, Iterator
from typing import Any

# ArrowArrayStream holds four function pointers and a data pointer. The fourth is `release`.
Stream = ctypes.c_void_p * 5
RELEASE = 3
BATCH_ROWS = 65536

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def pyarrow(module: str = "pyarrow") -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = "Parquet files, pandas and lists of dicts need pyarrow: pip install pyarrow"
        raise ImportError(message) from error


def move_stream(table: Any, address: int) -> None:
    capsule = table.__arrow_c_stream__()
    stream = Stream.from_address(_capsule_pointer(capsule, b"arrow_array_stream"))
    ctypes.memmove(address, stream, ctypes.sizeof(Stream))
    stream[RELEASE] = None


def open_parquet(path: str) -> tuple[Any, int]:
    # Without a buffer size, a whole row group would be read at once. In nanoseconds, Spark's
    # timestamps would overflow outside the years 1677 to 2262.
    file = pyarrow("pyarrow.parquet").ParquetFile(
        path, buffer_size=1 << 20, coerce_int96_timestamp_unit="us"
    )
    reader = pyarrow().RecordBatchReader.from_batches(
        file.schema_arrow, file.iter_batches(BATCH_ROWS)
    )
    # Spark's INT96 timestamps are in UTC, but the file does not record that.
    instants = {column.path for column in file.schema if column.physical_type == "INT96"}
    if instants and b"ARROW:schema" not in (file.metadata.metadata or {}):
        reader = reader.cast(pyarrow().schema(_in_utc(file.schema_arrow, instants)))
    return reader, file.metadata.num_rows


def _in_utc(fields: Iterable[Any], paths: set[str], prefix: str = "") -> Iterator[Any]:
    arrow = pyarrow()
    for field in fields:
        path = prefix + field.name
        if path in paths:
            yield field.with_type(arrow.timestamp("us", "UTC"))
        elif arrow.types.is_struct(field.type):
            yield field.with_type(arrow.struct(_in_utc(field.type, paths, path + ".")))
        else:
            yield field


def open_dataset(dataset: Any) -> Any:
    scanner = dataset.scanner(batch_size=BATCH_ROWS, batch_readahead=2, fragment_readahead=1)
    return scanner.to_reader()

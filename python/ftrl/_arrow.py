"""Gets Arrow C streams from Python objects and Parquet files."""

import ctypes
import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

# ArrowArrayStream holds four function pointers and a data pointer. The fourth is `release`.
Stream = ctypes.c_void_p * 5
RELEASE = 3
# pyarrow copies every dictionary for each batch, so smaller batches are slower.
BATCH_ROWS = 131072
MAX_BYTES_PER_CODE = 4

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def pyarrow(module: str = "pyarrow") -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            "Reading Parquet files, pandas frames and lists of dicts needs pyarrow, which is not "
            "installed. Install it with: pip install pyarrow"
        ) from error


def move_stream(table: Any, address: int) -> None:
    capsule = table.__arrow_c_stream__()
    stream = Stream.from_address(_capsule_pointer(capsule, b"arrow_array_stream"))
    ctypes.memmove(address, stream, ctypes.sizeof(Stream))
    stream[RELEASE] = None


def import_to_read_only() -> None:
    """Imports pyarrow for a process that only reads Parquet files with it."""
    if "pyarrow" in sys.modules or "numpy" in sys.modules:
        return
    # Its own allocator would hold on to 90 MiB more.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # It would import these if it could, which takes longer than importing pyarrow itself.
    hidden = {"numpy", "cloudpickle"} - sys.modules.keys()
    for name in hidden:
        sys.modules[name] = None  # type: ignore[assignment]
    try:
        pyarrow()
    finally:
        for name in hidden:
            del sys.modules[name]


def _columns_with_dictionaries(metadata: Any) -> list[int]:
    """Returns the indices of the text columns that are nearly all codes into a dictionary.

    pyarrow would have to build a dictionary for any other, which is slower than plain text. It
    cannot join the dictionaries of two row groups within a struct.
    """
    if metadata.num_row_groups == 0:
        return []
    chunks = map(metadata.row_group(0).column, range(metadata.num_columns))
    return [
        index
        for index, (column, chunk) in enumerate(zip(metadata.schema, chunks, strict=True))
        if column.logical_type.type == "STRING"
        and column.max_repetition_level == 0
        and column.path == column.name
        and chunk.has_dictionary_page
        and chunk.total_uncompressed_size < MAX_BYTES_PER_CODE * chunk.num_values
    ]


def open_parquet(path: str) -> tuple[Any, int]:
    parquet = pyarrow("pyarrow.parquet")
    # Without a buffer size, a whole row group would be read at once. In nanoseconds, Spark's
    # timestamps would overflow outside the years 1677 to 2262.
    options = {"buffer_size": 1 << 16, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
    file = parquet.ParquetFile(path, **options)
    if coded := _columns_with_dictionaries(file.metadata):
        file = parquet.ParquetFile(path, metadata=file.metadata, read_dictionary=coded, **options)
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

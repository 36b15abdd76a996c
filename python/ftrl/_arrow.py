"""Gets Arrow C streams from Python objects and Parquet files."""

import ctypes
import importlib
from typing import Any

# Four functions and their data; the fourth function releases the stream.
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
    # Without a buffer size, a whole row group would be read at once.
    file = pyarrow("pyarrow.parquet").ParquetFile(path, buffer_size=1 << 20)
    batches = file.iter_batches(BATCH_ROWS)
    reader = pyarrow().RecordBatchReader.from_batches(file.schema_arrow, batches)
    return reader, file.metadata.num_rows


def open_dataset(dataset: Any) -> Any:
    scanner = dataset.scanner(batch_size=BATCH_ROWS, batch_readahead=2, fragment_readahead=1)
    return scanner.to_reader()

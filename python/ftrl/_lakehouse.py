"""Lists the live files of Delta and Iceberg tables, using those formats' own libraries.

The files are then read as plain Parquet, so a table is rejected if that would give wrong rows.
"""

import importlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ftrl._arrow import pyarrow

# These Delta reader features either do not affect the data files or are checked below.
DELTA_FEATURES = frozenset(
    {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "deletionVectors", "columnMapping"}
)


class _UnreadableError(Exception):
    """The table cannot be read as plain Parquet. The message completes "the table ..."."""


def live_files(kind: str, folder: str) -> list[str]:
    """Returns the real paths of the live files, oldest first. `kind` is "Delta" or "Iceberg"."""
    module = "deltalake" if kind == "Delta" else "pyiceberg.table"
    try:
        library = importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"Reading the {kind} table {folder} needs {package}, which is not installed. "
            f"Install it with: pip install {package}"
        ) from error
    root = Path(folder)
    try:
        files = (_delta_files if kind == "Delta" else _iceberg_files)(library, root)
        return [_real_path(file, root) for file in files]
    except _UnreadableError as error:
        raise ValueError(
            f"The {kind} table {folder} {error}, so its files cannot be read as they are. "
            "Read it with Spark and give the rows to ftrl, or write them out as plain Parquet."
        ) from None
    except Exception as error:
        raise ValueError(
            f"The log of the {kind} table {folder} cannot be read: {error}. Check that the folder "
            "holds the whole table, or write its rows out as plain Parquet."
        ) from error


def _real_path(file: Path, root: Path) -> str:
    """Returns the path under which the library finds `file` when it walks the table's folder."""
    path = file.parent.resolve() / file.name
    if not path.is_relative_to(root):
        raise _UnreadableError(f"has the file {file}, which lies outside its folder")
    if not path.is_file():
        raise _UnreadableError(f"lacks its file {file}")
    if any(re.match(r"\.|_[^=]*$", part) for part in path.relative_to(root).parts):
        raise _UnreadableError(f"has the file {file}, whose name marks it as hidden")
    return os.fspath(path)


def _delta_files(deltalake: Any, root: Path) -> list[Path]:
    table = deltalake.DeltaTable(root)
    metadata, features = table.metadata(), set(table.protocol().reader_features or [])
    if unknown := features - DELTA_FEATURES:
        raise _UnreadableError(f"uses the feature {min(unknown)}")
    if metadata.configuration.get("delta.columnMapping.mode", "none") != "none":
        raise _UnreadableError("uses column mapping")
    if "deletionVectors" in features and pyarrow().table(table.deletion_vectors()).num_rows > 0:
        raise _UnreadableError("has rows that deletion vectors remove")
    actions = pyarrow().table(table.get_add_actions())
    # Sort by time, since a log checkpoint records when a file was written but not in which commit.
    written = zip(*(actions[n].to_pylist() for n in ("modification_time", "path")), strict=True)
    files = [Path(unquote(path).removeprefix("file://")) for _, path in sorted(written)]
    for file in files:
        keys = {unquote(part.partition("=")[0]) for part in file.parent.parts}
        if absent := set(metadata.partition_columns) - keys:
            raise _UnreadableError(f"keeps the column {min(absent)!r} only in its log")
    return [root / file for file in files]


def _iceberg_metadata(root: Path) -> Path:
    """Returns the newest metadata file. A tie is an error, since only a catalog could break it."""
    versions: dict[int, list[Path]] = {}
    for path in (root / "metadata").glob("*.metadata.json*"):
        if number := re.match(r"v?(\d+)", path.name):
            versions.setdefault(int(number[1]), []).append(path)
    newest, *others = versions[max(versions)]
    if others:
        raise _UnreadableError(f"has several metadata files of version {max(versions)}")
    return newest


def _iceberg_files(iceberg: Any, root: Path) -> list[Path]:
    table = iceberg.StaticTable.from_metadata(os.fspath(_iceberg_metadata(root)))
    snapshot = table.current_snapshot()
    times = {old.snapshot_id: old.timestamp_ms for old in table.snapshots()}
    committed = []
    for manifest in snapshot.manifests(table.io) if snapshot else []:
        for entry in manifest.fetch_manifest_entry(table.io):
            file = entry.data_file
            if file.content != 0:
                raise _UnreadableError("has rows that delete files remove")
            if file.file_format != "PARQUET":
                raise _UnreadableError(f"has files in {file.file_format.name}")
            # Version 1 of the format has no sequence numbers.
            order = (entry.sequence_number or 0, times.get(entry.snapshot_id, 0))
            committed.append((order, Path(re.sub("^file:(//)?", "", file.file_path))))
    files = [path for _, path in sorted(committed)]
    if len(table.schemas()) > 1:
        columns = dict(_field_ids_and_names(table.schema().as_arrow()))
        for path in files:
            schema = pyarrow("pyarrow.parquet").read_schema(path)
            for number, name in _field_ids_and_names(schema):
                if columns.get(number) != name:
                    raise _UnreadableError(f"has renamed or dropped the column {name!r}")
    return files


def _field_ids_and_names(fields: Any) -> Iterator[tuple[bytes | None, str]]:
    """Yields the Iceberg field id and the name of each column, including nested struct fields."""
    for field in fields:
        yield (field.metadata or {}).get(b"PARQUET:field_id"), field.name
        if pyarrow().types.is_struct(kind := getattr(field.type, "value_type", field.type)):
            yield from _field_ids_and_names(kind)

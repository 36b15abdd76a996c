"""Writes Spark DataFrames as packed files, and checks the paths and columns that they involve.

`ftrl.spark` exports `pack`, and its Pipeline stage packs the rows that it trains on.
"""

import itertools
import os
import re
import shutil
import stat
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from ftrl import _model
from ftrl._keywords import flags
from ftrl._library import StrPath
from ftrl._tables import stored_name

# The library chooses its defaults from this many first rows.
HEAD_ROWS = 16384


def pack(df: DataFrame, folder: StrPath, **options: Any) -> int:
    """Write a DataFrame as packed files, from which `ftrl train` and `ftrl-mpi` train quickly.

    The executors write one file for each partition, and training reads the files in the order of
    the partitions.

    Parameters
    ----------
    df : pyspark.sql.DataFrame
        The rows, with raw columns that need no assembling.
    folder : str or path-like
        The folder to write, on a file system that the driver and all executors have mounted. It
        must be empty or absent, and it appears either whole or not at all.
    **options : dict
        Options of `ftrl pack`, such as `label="click"` or `bucket=["price"]`. The driver chooses
        the roles of the other columns once, from the first rows.

    Returns
    -------
    rows : int
        The number of rows that were written.
    """
    return pack_with_keywords(df, folder, options, None)


def pack_with_keywords(
    df: DataFrame, folder: StrPath, options: dict[str, Any], keywords: Mapping[str, str] | None
) -> int:
    """Does the work of `pack`. `keywords` has the caller's own names for the options."""
    target, names = mounted_path(folder), df.columns
    check_distinct(names, names)
    if target.exists() and any(target.iterdir()):
        raise FileExistsError(f"The folder {target} is not empty. Delete it, or pack into another.")
    arguments = flags({"threads": 1} | options | {"no_infer": True})
    if not options.get("no_infer"):
        arguments += _inferred_flags(df, options, keywords)
    target.parent.mkdir(parents=True, exist_ok=True)
    attempts = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    # Executors may run as another user, so anyone may write here, but only they know the name.
    inbox = attempts / uuid.uuid4().hex

    def pack_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = next((batch for batch in batches if batch.num_rows), None)
        if first is None:
            return
        if not inbox.is_dir():
            raise FileNotFoundError(
                f"An executor cannot see what the driver wrote in {target.parent}. The executors "
                "must share that folder with the driver, so give `pack` a folder on a shared file "
                "system, or set `scratchDir` to one."
            )
        # Several attempts at one partition may run at once, so each writes its own file.
        name = uuid.uuid4().hex
        named = (batch.rename_columns(names) for batch in itertools.chain([first], batches))
        reader = pa.RecordBatchReader.from_batches(first.rename_columns(names).schema, named)
        result = _model.pack(_model.Rows(reader), inbox / name, arguments, keywords)
        if (inbox / name).stat().st_uid != inbox.stat().st_uid:
            try_chmod(inbox / name, 0o644)
        written = {"part": TaskContext.get().partitionId(), "name": name, "rows": result["rows"]}
        yield pa.RecordBatch.from_pylist([written])

    try:
        (attempts / "kept").mkdir(parents=True)
        inbox.mkdir()
        try_chmod(attempts, 0o711)
        try_chmod(inbox, 0o777)
        # Spark gives the result of one attempt for each partition.
        results = "part long, name string, rows long"
        parts = with_numbered_columns(df).mapInArrow(pack_partition, results).collect()
        if not parts:
            raise ValueError("The DataFrame has no rows to pack. Check the filters that made it.")
        for part in parts:
            (inbox / part.name).rename(attempts / "kept" / f"part-{part.part:05}.pack")
        (attempts / "kept").rename(target)
    finally:
        shutil.rmtree(attempts, ignore_errors=True)
    return sum(part.rows for part in parts)


def _inferred_flags(
    df: DataFrame, options: dict[str, Any], keywords: Mapping[str, str] | None
) -> list[str]:
    """Returns the flags that `ftrl pack` chooses from the first rows. Raises if a column leaks."""

    def first_rows(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = 0
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema) as writer:
                writer.write_batch(batch)
            yield pa.RecordBatch.from_pydict({"batch": [sink.getvalue().to_pybytes()]})
            if (rows := rows + batch.num_rows) >= HEAD_ROWS:
                return

    # Unlike `limit`, this takes the partitions in order, and computes only those that are needed.
    head: list[pa.Table] = []
    for row in with_numbered_columns(df).mapInArrow(first_rows, "batch binary").toLocalIterator():
        head.append(pa.ipc.open_stream(bytes(row.batch)).read_all().rename_columns(df.columns))
        if sum(map(len, head)) >= HEAD_ROWS:
            break
    if not head:
        return []
    # These rows may all lie outside a window of time that later ones are in.
    arguments = flags(options | {"since": None, "until": None})
    result = _model.pack(_model.Rows(pa.concat_tables(head)), os.devnull, arguments, keywords)
    return list(result.get("chosen_flags", []))


def mounted_path(path: StrPath) -> Path:
    """Returns an absolute path. URIs are rejected, or dbfs:/rows would name a folder `dbfs:`."""
    text = re.sub("^file:(//)?(?=/)", "", os.fspath(path))
    if re.match("[A-Za-z][A-Za-z0-9+.-]*:/", text):
        raise ValueError(
            f"{path} is a URI, which only Spark can open. Give a path on a mounted file system, "
            "such as /dbfs/rows for dbfs:/rows."
        )
    return Path(text).absolute()


def try_chmod(path: Path, mode: int) -> None:
    # Mounted object stores do not support file modes.
    with suppress(OSError):
        path.chmod(mode | path.stat().st_mode & stat.S_ISGID)


def repeated_names(columns: Iterable[str]) -> set[str]:
    return {name for name, count in Counter(map(stored_name, columns)).items() if count > 1}


def check_distinct(columns: Iterable[str], needed: Iterable[str]) -> None:
    if twice := repeated_names(columns) & set(map(stored_name, needed)):
        raise ValueError(
            f"In the DataFrame, several columns are called {min(twice)!r}, so it is not clear "
            "which to read. Rename or drop all but one."
        )


def with_numbered_columns(df: DataFrame) -> DataFrame:
    """Renames columns to their positions, as mapInArrow fails on repeated or dotted names."""
    return df.toDF(*map(str, range(len(df.columns))))

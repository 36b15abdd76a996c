"""Spark prepares and scores rows; one machine, or ftrl-mpi, trains.

Folders are paths on a file system that the driver and every executor share.
"""

import itertools
import os
import re
import shutil
import stat
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.ml import Estimator
from pyspark.ml import Model as SparkModel
from pyspark.ml.functions import array_to_vector
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import (
    HasInputCols,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasWeightCol,
)
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import DoubleType, StructField, StructType

from ftrl import _model
from ftrl._library import StrPath, flags
from ftrl._tables import stored_name

__all__ = ["FtrlSparkClassifier", "FtrlSparkModel", "pack"]

# A saved model is split into pieces well below the size limit of a Spark record or broadcast block.
PIECE_BYTES = 16 << 20
SCORES = ("margin", "click")
# The library chooses its defaults from this many first rows.
HEAD_ROWS = 16384


def pack(df: DataFrame, folder: StrPath, **options: Any) -> int:
    """Writes a packed file for each partition, and returns the count of rows.

    `options` are flags of `ftrl pack`. The driver chooses the other roles once, from the first
    rows. The folder must not hold anything yet, and appears whole or not at all. Its files are
    read in the order of the partitions.
    """
    target, names = _mounted_path(folder), df.columns
    _check_distinct(names, names)
    if target.exists() and any(target.iterdir()):
        raise FileExistsError(f"{target} is not empty")
    arguments = flags({"threads": 1} | options | {"no_infer": True})
    if not options.get("no_infer"):
        arguments += _inferred_flags(df, options)
    target.parent.mkdir(parents=True, exist_ok=True)
    attempts = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    # Executors may run as another user, so anyone may write here, but only they know the name.
    inbox = attempts / uuid.uuid4().hex

    def pack_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = next((batch for batch in batches if batch.num_rows), None)
        if first is None:
            return
        if not inbox.is_dir():
            raise FileNotFoundError(f"the executors must share {target.parent} with the driver")
        # Several attempts at one partition may run at once, so each writes its own file.
        name = uuid.uuid4().hex
        named = (batch.rename_columns(names) for batch in itertools.chain([first], batches))
        reader = pa.RecordBatchReader.from_batches(first.rename_columns(names).schema, named)
        result = _model.pack(_model.Rows(reader), inbox / name, arguments)
        if (inbox / name).stat().st_uid != inbox.stat().st_uid:
            _try_chmod(inbox / name, 0o644)
        written = {"part": TaskContext.get().partitionId(), "name": name, "rows": result["rows"]}
        yield pa.RecordBatch.from_pylist([written])

    try:
        (attempts / "kept").mkdir(parents=True)
        inbox.mkdir()
        _try_chmod(attempts, 0o711)
        _try_chmod(inbox, 0o777)
        # Spark gives the result of one attempt for each partition.
        results = "part long, name string, rows long"
        parts = _with_numbered_columns(df).mapInArrow(pack_partition, results).collect()
        if not parts:
            raise ValueError("the DataFrame has no rows to pack")
        for part in parts:
            (inbox / part.name).rename(attempts / "kept" / f"part-{part.part:05}.pack")
        (attempts / "kept").rename(target)
    finally:
        shutil.rmtree(attempts, ignore_errors=True)
    return sum(part.rows for part in parts)


def _inferred_flags(df: DataFrame, options: dict[str, Any]) -> list[str]:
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
    for row in _with_numbered_columns(df).mapInArrow(first_rows, "batch binary").toLocalIterator():
        head.append(pa.ipc.open_stream(bytes(row.batch)).read_all().rename_columns(df.columns))
        if sum(map(len, head)) >= HEAD_ROWS:
            break
    if not head:
        return []
    # These rows may all lie outside a window of time that later ones are in.
    arguments = flags(options | {"since": None, "until": None})
    result = _model.pack(_model.Rows(pa.concat_tables(head)), os.devnull, arguments)
    return list(result.get("chosen_flags", []))


def _mounted_path(path: StrPath) -> Path:
    """Returns an absolute path. URIs are rejected, or dbfs:/rows would name a folder `dbfs:`."""
    text = re.sub("^file:(//)?(?=/)", "", os.fspath(path))
    if re.match("[A-Za-z][A-Za-z0-9+.-]*:/", text):
        raise ValueError(
            f"{path} must be a path on a mounted file system, such as /dbfs/rows for dbfs:/rows"
        )
    return Path(text).absolute()


def _try_chmod(path: Path, mode: int) -> None:
    # Mounted object stores do not support file modes.
    with suppress(OSError):
        path.chmod(mode | path.stat().st_mode & stat.S_ISGID)


def _repeated(columns: Iterable[str]) -> set[str]:
    return {name for name, count in Counter(map(stored_name, columns)).items() if count > 1}


def _check_distinct(columns: Iterable[str], needed: Iterable[str]) -> None:
    if twice := _repeated(columns) & set(map(stored_name, needed)):
        raise ValueError(f"several columns are called {min(twice)!r}; rename or drop all but one")


def _with_numbered_columns(df: DataFrame) -> DataFrame:
    """Renames columns to their positions, as mapInArrow fails on repeated or dotted names."""
    return df.toDF(*map(str, range(len(df.columns))))


def _param(name: str, doc: str, convert: Any) -> Any:
    return Param(Params._dummy(), name, doc, typeConverter=convert)


def _as_options(params: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in params.items()}


def _column(name: str) -> Any:
    return sql.col("`" + name.replace("`", "``") + "`")


class _Outputs(HasPredictionCol, HasProbabilityCol, HasRawPredictionCol):
    pass


class FtrlSparkClassifier(
    Estimator,
    _Outputs,
    HasInputCols,
    HasLabelCol,
    HasWeightCol,
    DefaultParamsReadable,
    DefaultParamsWritable,
):
    """Packs on the executors, and trains on the driver.

    It takes raw columns, which need no assembling: `inputCols`, or else all of them.
    """

    alpha = _param("alpha", "the learning rate", TypeConverters.toFloat)
    beta = _param("beta", "damps the first steps", TypeConverters.toFloat)
    l1 = _param("l1", "makes weights sparse", TypeConverters.toFloat)
    l2 = _param("l2", "shrinks weights", TypeConverters.toFloat)
    initialBias = _param("initialBias", "the log-odds to start from", TypeConverters.toFloat)
    bits = _param("bits", "the table has 2^bits slots", TypeConverters.toInt)
    passes = _param("passes", "over the rows", TypeConverters.toInt)
    delay = _param("delay", "lets several threads learn", TypeConverters.toInt)
    factors = _param("factors", "learn pairs of columns; a multiple of 8", TypeConverters.toInt)
    factorBits = _param("factorBits", "there are 2^factorBits vectors", TypeConverters.toInt)
    factorRate = _param("factorRate", "the vectors' learning rate", TypeConverters.toFloat)
    factorRank = _param("factorRank", "the rank of the fields' weights", TypeConverters.toInt)
    factorFields = _param("factorFields", "the columns to pair", TypeConverters.toListString)
    halfLife = _param("halfLife", "forget half in this many rows", TypeConverters.toInt)
    cross = _param("cross", "products of columns, each as a:b", TypeConverters.toListString)
    numeric = _param("numeric", "columns of magnitudes", TypeConverters.toListString)
    bucket = _param("bucket", "columns of numbers to bucket", TypeConverters.toListString)
    multi = _param("multi", "columns of separated lists", TypeConverters.toListString)
    category = _param("category", "columns that are categories", TypeConverters.toListString)
    missing = _param("missing", "cells that mean no value", TypeConverters.toListString)
    decimal = _param("decimal", "the decimal mark of numbers in strings", TypeConverters.toString)
    thousands = _param("thousands", "their mark of thousands", TypeConverters.toString)
    timeCol = _param("timeCol", "gives the hour and the weekday", TypeConverters.toString)
    timeFormat = _param("timeFormat", "of times in strings or numbers", TypeConverters.toString)
    timeZone = _param("timeZone", "of hours and weekdays", TypeConverters.toString)
    baseMarginCol = _param("baseMarginCol", "log-odds to add", TypeConverters.toString)
    noInfer = _param("noInfer", "columns with no role are categories", TypeConverters.toBoolean)
    order = _param("order", "auto, given or shuffled", TypeConverters.toString)
    noRecenter = _param("noRecenter", "leave the model unshifted", TypeConverters.toBoolean)
    allowWorse = _param("allowWorse", "accept one worse than a constant", TypeConverters.toBoolean)
    scratchDir = _param("scratchDir", "shared with the executors", TypeConverters.toString)

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._set(**params)

    def setParams(self, **params: Any) -> "FtrlSparkClassifier":
        self._set(**params)
        return self

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: self.getOrDefault(name) for name in names if self.isSet(name)}

    def _fit(self, df: DataFrame) -> "FtrlSparkModel":
        targets = {"label": self.getLabelCol()}
        if not targets["label"]:
            raise ValueError("labelCol must name a column")
        for name, column in self._given("weightCol", "timeCol", "baseMarginCol").items():
            if column:
                targets[name.removesuffix("Col")] = column
        inputs = self.getInputCols() if self.isSet("inputCols") else df.columns
        columns = {stored_name(name): name for name in [*targets.values(), *inputs]}
        _check_distinct(df.columns, columns)
        roles = targets | self._given("numeric", "bucket", "multi", "category")
        roles |= self._given("missing", "decimal", "thousands", "timeFormat", "timeZone", "noInfer")
        settings = self._given("alpha", "beta", "l1", "l2", "bits", "passes", "delay", "cross")
        settings |= self._given("factors", "factorBits", "factorRate", "factorRank", "factorFields")
        settings |= self._given("halfLife", "initialBias")
        settings |= self._given("noInfer", "order", "noRecenter", "allowWorse")
        scratch = self._given("scratchDir").get("scratchDir")
        with tempfile.TemporaryDirectory(dir=_mounted_path(scratch) if scratch else None) as work:
            # Executors that run as another user must traverse this folder. The random name below
            # keeps other users away from the rows.
            _try_chmod(Path(work), 0o711)
            rows = Path(work, uuid.uuid4().hex)
            pack(df.select(*map(_column, columns.values())), rows, **_as_options(roles))
            trained = _model.Model()
            metrics = trained.learn(_model.Rows(rows), _as_options(settings), verbose=None)
            export = Path(work, uuid.uuid4().hex)
            trained.export(export, {})
            model = FtrlSparkModel.from_file(export)
        model.metrics = metrics
        self._copyValues(model)
        return model


class FtrlSparkModel(SparkModel, _Outputs, MLReadable, MLWritable):
    """Scores on the executors, and adds the columns that Spark's classifiers do.

    Attributes:
        export: The bytes of `ftrl export`.
        metrics: The progressive metrics of `fit`. They are not saved.
    """

    def __init__(self, export: bytes = b"") -> None:
        super().__init__()
        self.export = export
        self.metrics: dict[str, Any] = {}

    @classmethod
    def from_file(cls, path: StrPath) -> "FtrlSparkModel":
        """Loads a model or an export that was trained on a table, for example by `ftrl-mpi`."""
        with tempfile.TemporaryDirectory() as work:
            _model.Model.load(_mounted_path(path)).export(Path(work, "export"), {})
            return cls(Path(work, "export").read_bytes())

    def _transform(self, df: DataFrame) -> DataFrame:
        names = (self.getRawPredictionCol(), self.getProbabilityCol(), self.getPredictionCol())
        # As in Spark's classifiers, an empty name leaves that column out.
        outputs, inputs = [name for name in names if name], df.columns
        if taken := _repeated([*inputs, *outputs]) & set(map(stored_name, outputs)):
            raise ValueError(f"the DataFrame already has the columns {sorted(taken)}")
        # A join may repeat a name, which matters only if the model reads it.
        if repeated := _repeated(inputs):
            schema = _model.Model.from_bytes(self.export).inspect(None, {})["schema"]
            _check_distinct(inputs, _model.feature_columns(schema))
        read = {at: name for at, name in enumerate(inputs) if stored_name(name) not in repeated}
        shared = df.sparkSession.sparkContext.broadcast(self.export)

        def score_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            model = _model.Model.from_bytes(shared.value)
            for batch in batches:
                rows = _model.Rows(batch.select(list(read)).rename_columns(list(read.values())))
                scores = [model.predict(rows, {"margin": m, "threads": 1}) for m in (True, False)]
                yield pa.record_batch([*batch.columns, *scores], [*batch.schema.names, *SCORES])

        numbered = _with_numbered_columns(df)
        added = [StructField(name, DoubleType()) for name in SCORES]
        scored = numbered.mapInArrow(score_partition, StructType([*numbered.schema.fields, *added]))
        margin, click = map(_column, SCORES)
        values = (
            array_to_vector(sql.array(-margin, margin)),
            array_to_vector(sql.array(1 - click, click)),
            (margin > 0).cast("double"),
        )
        wanted = itertools.compress(values, names)
        return scored.select(*map(_column, numbered.columns), *wanted).toDF(*inputs, *outputs)

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader:
        return _Reader()


class _Writer(MLWriter):
    def __init__(self, model: FtrlSparkModel) -> None:
        super().__init__()
        self.model = model

    def saveImpl(self, path: str) -> None:
        spark: SparkSession = self.sparkSession
        DefaultParamsWriter.saveMetadata(self.model, path, spark.sparkContext)
        export = self.model.export
        pieces = [(at, export[at : at + PIECE_BYTES]) for at in range(0, len(export), PIECE_BYTES)]
        spark.createDataFrame(pieces, "offset long, bytes binary").write.parquet(f"{path}/export")


class _Reader(MLReader):
    def load(self, path: str) -> FtrlSparkModel:
        metadata = DefaultParamsReader.loadMetadata(path, self.sparkSession.sparkContext)
        pieces = self.sparkSession.read.parquet(f"{path}/export").collect()
        model = FtrlSparkModel(b"".join(bytes(piece.bytes) for piece in sorted(pieces)))
        model._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model

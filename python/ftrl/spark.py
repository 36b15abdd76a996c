"""Spark prepares and scores rows; one machine, or ftrl-mpi, trains.

Folders are paths on a file system that the driver and every executor share.
"""

import itertools
import shutil
import tempfile
import uuid
from collections.abc import Iterator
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
from ftrl._library import StrPath

__all__ = ["FtrlSparkClassifier", "FtrlSparkModel", "pack"]

# Well below the size of a Spark record or broadcast block.
PIECE_BYTES = 16 << 20


def pack(df: DataFrame, folder: StrPath, **options: Any) -> int:
    """Writes a packed file for each partition, and returns the count of rows.

    `options` are flags of `ftrl pack`. The folder must not hold anything yet, and appears whole
    or not at all. Its files are read in the order of the partitions.
    """
    target = Path(folder).absolute()
    if "://" in str(folder):
        raise ValueError(f"{folder} must be a path on a mounted file system")
    if target.exists() and any(target.iterdir()):
        raise FileExistsError(f"{target} is not empty")
    target.parent.mkdir(parents=True, exist_ok=True)
    attempts = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    (attempts / "kept").mkdir(parents=True)

    def pack_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = next((batch for batch in batches if batch.num_rows), None)
        if first is None:
            return
        if not attempts.is_dir():
            raise FileNotFoundError(f"the executors must share {target.parent} with the driver")
        # Attempts at one partition may run at once, so each has a file of its own.
        name = uuid.uuid4().hex
        reader = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], batches))
        result = _model.pack(_model.Rows(reader), attempts / name, {"threads": 1} | options)
        written = {"part": TaskContext.get().partitionId(), "name": name, "rows": result["rows"]}
        yield pa.RecordBatch.from_pylist([written])

    try:
        # Spark gives the result of one attempt for each partition.
        parts = df.mapInArrow(pack_partition, "part long, name string, rows long").collect()
        if not parts:
            raise ValueError("the DataFrame has no rows to pack")
        for part in parts:
            (attempts / part.name).rename(attempts / "kept" / f"part-{part.part:05}.pack")
        (attempts / "kept").rename(target)
    finally:
        shutil.rmtree(attempts, ignore_errors=True)
    return sum(part.rows for part in parts)


def _param(name: str, doc: str, convert: Any) -> Any:
    return Param(Params._dummy(), name, doc, typeConverter=convert)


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

    It takes raw columns, not an assembled vector: `inputCols`, or else all of them.
    """

    alpha = _param("alpha", "the learning rate", TypeConverters.toFloat)
    beta = _param("beta", "damps the first steps", TypeConverters.toFloat)
    l1 = _param("l1", "makes weights sparse", TypeConverters.toFloat)
    l2 = _param("l2", "shrinks weights", TypeConverters.toFloat)
    bits = _param("bits", "the table has 2^bits slots", TypeConverters.toInt)
    passes = _param("passes", "over the rows", TypeConverters.toInt)
    delay = _param("delay", "lets several threads learn", TypeConverters.toInt)
    cross = _param("cross", "products of columns, each as a:b", TypeConverters.toListString)
    numeric = _param("numeric", "columns of magnitudes", TypeConverters.toListString)
    bucket = _param("bucket", "columns of numbers to bucket", TypeConverters.toListString)
    multi = _param("multi", "columns of separated lists", TypeConverters.toListString)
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
        if self.isSet("weightCol"):
            targets["weight"] = self.getWeightCol()
        inputs = self.getInputCols() if self.isSet("inputCols") else df.columns
        columns = dict.fromkeys([*targets.values(), *inputs])
        roles = targets | self._given("numeric", "bucket", "multi")
        settings = self._given("alpha", "beta", "l1", "l2", "bits", "passes", "delay", "cross")
        with tempfile.TemporaryDirectory(dir=self._given("scratchDir").get("scratchDir")) as work:
            pack(df.select(*map(_column, columns)), Path(work, "rows"), **roles)
            trained = _model.Model()
            metrics = trained.learn(_model.Rows(Path(work, "rows")), settings, verbose=None)
            trained.export(Path(work, "export"), {})
            model = FtrlSparkModel.from_file(Path(work, "export"))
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
        """From a model or an export of a table, such as `ftrl-mpi` has trained."""
        with tempfile.TemporaryDirectory() as work:
            _model.Model.load(path).export(Path(work, "export"), {})
            return cls(Path(work, "export").read_bytes())

    def _transform(self, df: DataFrame) -> DataFrame:
        names = (self.getRawPredictionCol(), self.getProbabilityCol(), self.getPredictionCol())
        if taken := set(names) & set(df.columns):
            raise ValueError(f"the DataFrame already has the columns {sorted(taken)}")
        raw, probability, prediction = names
        shared = df.sparkSession.sparkContext.broadcast(self.export)

        def score_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            model = _model.Model.from_bytes(shared.value)
            for batch in batches:
                scores = [
                    model.predict(_model.Rows(batch), {"margin": margin, "threads": 1})
                    for margin in (True, False)
                ]
                yield pa.record_batch([*batch.columns, *scores], [*batch.schema.names, *names[:2]])

        added = [StructField(name, DoubleType()) for name in names[:2]]
        scored = df.mapInArrow(score_partition, StructType([*df.schema.fields, *added]))
        margin, click = _column(raw), _column(probability)
        return scored.withColumns(
            {
                raw: array_to_vector(sql.array(-margin, margin)),
                probability: array_to_vector(sql.array(1 - click, click)),
                prediction: (margin > 0).cast("double"),
            }
        )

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
        DefaultParamsWriter.saveMetadata(self.model, path, spark)
        export = self.model.export
        pieces = [(at, export[at : at + PIECE_BYTES]) for at in range(0, len(export), PIECE_BYTES)]
        spark.createDataFrame(pieces, "offset long, bytes binary").write.parquet(f"{path}/export")


class _Reader(MLReader):
    def load(self, path: str) -> FtrlSparkModel:
        metadata = DefaultParamsReader.loadMetadata(path, self.sparkSession)
        pieces = self.sparkSession.read.parquet(f"{path}/export").collect()
        model = FtrlSparkModel(b"".join(bytes(piece.bytes) for piece in sorted(pieces)))
        model._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model

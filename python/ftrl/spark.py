"""Train on Spark DataFrames, and score them.

Spark's executors prepare and score the rows. The training itself runs on the driver, or in
`ftrl-mpi`. Every folder must be on a file system that the driver and all executors share.
"""

import itertools
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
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

from ftrl import _model, _notebook
from ftrl._library import StrPath
from ftrl._spark_pack import (
    check_distinct,
    mounted_path,
    pack,
    pack_with_keywords,
    repeated_names,
    try_chmod,
    with_numbered_columns,
)
from ftrl._tables import stored_name

__all__ = ["FtrlSparkClassifier", "FtrlSparkModel", "pack"]

# A saved model is split into pieces well below the size limit of a Spark record or broadcast block.
PIECE_BYTES = 16 << 20
SCORES = ("margin", "click")
# The stage passes these params to `pack`, and these to the training.
COLUMN_PARAMS = ("labelCol", "weightCol", "timeCol", "baseMarginCol")
PACK_PARAMS = (
    *("numeric", "bucket", "multi", "category", "ignore", "noInfer"),
    *("missing", "decimal", "thousands", "timeFormat", "timeZone"),
)
TRAIN_PARAMS = (
    *("alpha", "beta", "l1", "l2", "bits", "passes", "delay", "cross", "halfLife", "initialBias"),
    *("factors", "factorBits", "factorRate", "factorRank", "factorFields"),
    *("noInfer", "order", "noRecenter", "allowWorse"),
)
# Maps each param to its option, such as `timeCol` to `time` and `halfLife` to `half_life`.
OPTIONS = {
    param: re.sub("([A-Z])", r"_\1", param.removesuffix("Col")).lower()
    for param in (*COLUMN_PARAMS, *PACK_PARAMS, *TRAIN_PARAMS)
}
KEYWORDS = {option: param for param, option in OPTIONS.items()}


def _param(name: str, doc: str, convert: Any) -> Any:
    return Param(Params._dummy(), name, doc, typeConverter=convert)


def _as_options(params: dict[str, Any]) -> dict[str, Any]:
    return {OPTIONS[name]: value for name, value in params.items()}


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
    """A Spark ML stage that trains logistic regression with FTRL-Proximal.

    The executors pack the rows into files, and the driver trains on those. The stage reads raw
    columns, so they need no indexing or assembling. `fit` returns an `FtrlSparkModel`.

    Every param is a keyword, and means what the parameter of `ftrl.FtrlClassifier` with the same
    name does. A param that is not set has that parameter's default.

    Parameters
    ----------
    labelCol : str, default="label"
        The column that holds the labels.
    inputCols : list of str, optional
        The columns to learn from. By default, all are used.
    weightCol : str, optional
        A column that says how much each row counts.
    timeCol : str, optional
        The column with each row's time. The model learns from its hour and its weekday.
    baseMarginCol : str, optional
        A column of log-odds, as from another model, that are added to this model's.
    numeric, bucket, multi, category, ignore : list of str, optional
        The columns of each role. Any other column gets its role from the first rows.
    cross : list of str, optional
        Combinations of columns that get weights of their own, each written as "site:device".
    missing : list of str, optional
        Texts that mean that a cell has no value.
    decimal, thousands : str, optional
        The decimal mark and the mark between thousands, for numbers in strings.
    timeFormat, timeZone : str, optional
        How times in strings or numbers are written, and the zone of the hours and weekdays.
    alpha, beta, l1, l2, initialBias : float, optional
        The learning rate, its damping, the two penalties, and the log-odds to start from. By
        default, they are chosen from the first rows.
    bits : int, default=24
        The table has `2**bits` slots for weights.
    passes : int, default=1
        How many times to go over the rows.
    delay : int, default=0
        Allow each update to be applied up to this many rows late, so that several threads learn.
    halfLife : int, default=0
        Forget half of what was learned after this many rows. With 0, the model never forgets.
    factors : int, default=0
        The length of the vectors for pairs of columns, a multiple of 8.
    factorBits : int, default=20
        The table of factors has `2**factorBits` vectors.
    factorRate : float, default=0.15
        The learning rate of the vectors.
    factorRank : int, default=1
        The rank of the weights for pairs of columns.
    factorFields : list of str, optional
        The columns that have vectors. By default, all but the numeric columns do.
    order : {"auto", "given", "shuffled"}, default="auto"
        The order in which to learn the rows.
    noInfer : bool, default=False
        Whether to read every column that has no role as a category, with no test for leaks.
    noRecenter : bool, default=False
        Whether to skip the final shift of the predictions.
    allowWorse : bool, default=False
        Whether to accept a model that predicts worse than a constant.
    scratchDir : str, optional
        The folder for the packed rows. On a cluster, it must be one that the driver and all
        executors share. By default, it is the driver's temporary folder.
    rawPredictionCol, probabilityCol, predictionCol : str, optional
        The names of the columns that the model adds, by default "rawPrediction", "probability"
        and "prediction". An empty name leaves that column out.

    Examples
    --------
    >>> from ftrl.spark import FtrlSparkClassifier
    >>> rows = spark.read.parquet("clicks.parquet")
    >>> stage = FtrlSparkClassifier(labelCol="click", inputCols=["site", "device", "price"])
    >>> scored = stage.fit(rows).transform(rows)
    """

    alpha = _param("alpha", "the learning rate", TypeConverters.toFloat)
    beta = _param("beta", "how much the first updates are damped", TypeConverters.toFloat)
    l1 = _param("l1", "the L1 penalty, which sets weights to zero", TypeConverters.toFloat)
    l2 = _param("l2", "the L2 penalty, which shrinks weights", TypeConverters.toFloat)
    initialBias = _param("initialBias", "the log-odds to start from", TypeConverters.toFloat)
    bits = _param("bits", "the table has 2^bits slots for weights", TypeConverters.toInt)
    passes = _param("passes", "how many times to go over the rows", TypeConverters.toInt)
    delay = _param("delay", "how many rows late an update may be applied", TypeConverters.toInt)
    factors = _param("factors", "the vectors' length, a multiple of 8", TypeConverters.toInt)
    factorBits = _param("factorBits", "there are 2^factorBits vectors", TypeConverters.toInt)
    factorRate = _param("factorRate", "the vectors' learning rate", TypeConverters.toFloat)
    factorRank = _param("factorRank", "the rank of the weights of pairs", TypeConverters.toInt)
    factorFields = _param("factorFields", "the columns with vectors", TypeConverters.toListString)
    halfLife = _param("halfLife", "after how many rows half is forgotten", TypeConverters.toInt)
    cross = _param("cross", "combinations of columns, each as a:b", TypeConverters.toListString)
    numeric = _param(
        "numeric", "columns of numbers to use as they are", TypeConverters.toListString
    )
    bucket = _param("bucket", "columns of numbers to group in ranges", TypeConverters.toListString)
    multi = _param("multi", "columns that hold lists of categories", TypeConverters.toListString)
    category = _param("category", "columns that are categories", TypeConverters.toListString)
    ignore = _param("ignore", "columns to leave out", TypeConverters.toListString)
    missing = _param("missing", "texts that mean a missing value", TypeConverters.toListString)
    decimal = _param("decimal", "the decimal mark of numbers in strings", TypeConverters.toString)
    thousands = _param(
        "thousands", "the mark between thousands in strings", TypeConverters.toString
    )
    timeCol = _param("timeCol", "the column with each row's time", TypeConverters.toString)
    timeFormat = _param("timeFormat", "how times are written", TypeConverters.toString)
    timeZone = _param("timeZone", "the zone of the hours and weekdays", TypeConverters.toString)
    baseMarginCol = _param("baseMarginCol", "a column of log-odds to add", TypeConverters.toString)
    noInfer = _param("noInfer", "columns with no role are categories", TypeConverters.toBoolean)
    order = _param("order", "the rows' order: auto, given or shuffled", TypeConverters.toString)
    noRecenter = _param("noRecenter", "skip the predictions' final shift", TypeConverters.toBoolean)
    allowWorse = _param(
        "allowWorse", "accept a model worse than a constant", TypeConverters.toBoolean
    )
    scratchDir = _param("scratchDir", "a folder that the executors share", TypeConverters.toString)

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._set(**params)

    def setParams(self, **params: Any) -> "FtrlSparkClassifier":
        """Set several params at once.

        Parameters
        ----------
        **params : dict
            The same keywords that the constructor takes.

        Returns
        -------
        self : FtrlSparkClassifier
            This stage.
        """
        self._set(**params)
        return self

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: self.getOrDefault(name) for name in names if self.isSet(name)}

    def _fit(self, df: DataFrame) -> "FtrlSparkModel":
        if not self.getLabelCol():
            raise ValueError("`labelCol` is empty. Set it to the column that holds the labels.")
        named = {"labelCol": self.getLabelCol()} | self._given(*COLUMN_PARAMS)
        targets = {param: column for param, column in named.items() if column}
        inputs = self.getInputCols() if self.isSet("inputCols") else df.columns
        columns = {stored_name(name): name for name in [*targets.values(), *inputs]}
        check_distinct(df.columns, columns)
        roles, settings = targets | self._given(*PACK_PARAMS), self._given(*TRAIN_PARAMS)
        scratch = self._given("scratchDir").get("scratchDir")
        with tempfile.TemporaryDirectory(dir=mounted_path(scratch) if scratch else None) as work:
            # Executors that run as another user must traverse this folder. The random name below
            # keeps other users away from the rows.
            try_chmod(Path(work), 0o711)
            rows = Path(work, uuid.uuid4().hex)
            selected = df.select(*map(_column, columns.values()))
            pack_with_keywords(selected, rows, _as_options(roles), KEYWORDS)
            trained = _model.Model(KEYWORDS)
            metrics = trained.learn(_model.Rows(rows), _as_options(settings), verbose=None)
            export = Path(work, uuid.uuid4().hex)
            trained.export(export, {})
            model = FtrlSparkModel.from_file(export)
        model.metrics = metrics
        self._copyValues(model)
        return model


class FtrlSparkModel(SparkModel, _Outputs, MLReadable, MLWritable):
    """A trained model that scores DataFrames on Spark's executors.

    `transform` adds the columns that Spark's own classifiers do: "rawPrediction", "probability"
    and "prediction". Get a model from `FtrlSparkClassifier.fit`, `from_file` or `load`.

    Parameters
    ----------
    export : bytes, default=b""
        The contents of a file that `ftrl export` has written.

    Attributes
    ----------
    export : bytes
        The model, which is broadcast to the executors.
    metrics : dict
        The progressive metrics of the training, such as "log_loss" and "auc". They are not saved,
        so this is empty unless the model comes straight from `fit`.

    Examples
    --------
    >>> from ftrl.spark import FtrlSparkModel
    >>> model = FtrlSparkModel.from_file("model.ftrl")
    >>> scored = model.transform(spark.read.parquet("clicks.parquet"))
    """

    def __init__(self, export: bytes = b"") -> None:
        super().__init__()
        self.export = export
        self.metrics: dict[str, Any] = {}

    @classmethod
    def from_file(cls, path: StrPath) -> "FtrlSparkModel":
        """Read a model that was trained outside Spark, for example by `ftrl-mpi`.

        Parameters
        ----------
        path : str or path-like
            A model or an export that was trained on a table. It must be on a file system that the
            driver has mounted.

        Returns
        -------
        model : FtrlSparkModel
            A model that is ready to transform DataFrames.
        """
        with tempfile.TemporaryDirectory() as work:
            _model.Model.load(mounted_path(path)).export(Path(work, "export"), {})
            return cls(Path(work, "export").read_bytes())

    def _repr_html_(self) -> str | None:
        return _notebook.summary_html(self._described(), self.metrics) if self.export else None

    def _described(self) -> dict[str, Any]:
        return _model.Model.from_bytes(self.export).inspect(None, {})

    def _transform(self, df: DataFrame) -> DataFrame:
        names = (self.getRawPredictionCol(), self.getProbabilityCol(), self.getPredictionCol())
        # As in Spark's classifiers, an empty name leaves that column out.
        outputs, inputs = [name for name in names if name], df.columns
        if taken := repeated_names([*inputs, *outputs]) & set(map(stored_name, outputs)):
            raise ValueError(
                f"The DataFrame already has the columns {sorted(taken)}, which the model would "
                "add. Drop them, or set `rawPredictionCol`, `probabilityCol` and `predictionCol` "
                "to other names."
            )
        # A join may repeat a name, which matters only if the model reads it.
        if repeated := repeated_names(inputs):
            check_distinct(inputs, _model.feature_columns(self._described()["schema"]))
        read = {at: name for at, name in enumerate(inputs) if stored_name(name) not in repeated}
        shared = df.sparkSession.sparkContext.broadcast(self.export)

        def score_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            model = _model.Model.from_bytes(shared.value)
            # No param of this class is an option of the library.
            model.keywords = {}
            for batch in batches:
                rows = _model.Rows(batch.select(list(read)).rename_columns(list(read.values())))
                scores = [model.predict(rows, {"margin": m, "threads": 1}) for m in (True, False)]
                yield pa.record_batch([*batch.columns, *scores], [*batch.schema.names, *SCORES])

        numbered = with_numbered_columns(df)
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
        """Return the writer that `save` uses, which can write to any path that Spark can.

        Returns
        -------
        writer : pyspark.ml.util.MLWriter
            Call `writer.overwrite().save(path)` to replace an older model.
        """
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader:
        """Return the reader that `load` uses.

        Returns
        -------
        reader : pyspark.ml.util.MLReader
            Its `load(path)` returns the model that was saved there.
        """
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

"""Tests ftrl.spark on a real Spark, comparing it with the command on the same ordered rows."""

import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import GOLDEN, click_log, command
from pyspark import TaskContext
from pyspark.errors import PythonException
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession

from ftrl.spark import FtrlSparkClassifier, FtrlSparkModel, pack

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
FLAGS = "--bucket price --multi tags --ignore id"


@pytest.fixture(scope="module")
def spark():
    # Spark gets two cores, and two attempts at each task.
    builder = SparkSession.builder.master("local[2,2]").config("spark.ui.enabled", "false")
    session = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def frame(spark, clicks):
    return spark.createDataFrame(clicks.assign(tags=clicks.tags.str.split(",")))


def test_packing_keeps_the_order_through_retries_and_empty_partitions(spark, frame, folder):
    def fail_once_midway(batches):
        yield from batches
        if TaskContext.get().attemptNumber() == 0 and TaskContext.get().partitionId() == 1:
            (folder / "failed").touch()
            raise RuntimeError("a lost executor")

    rows = frame.union(frame.where("price < 0")).union(frame).union(frame)
    rows = rows.mapInArrow(fail_once_midway, rows.schema)
    assert pack(rows, "packed", bucket="price", ignore="id") == 9000
    expected = command(f"train clicks.csv clicks.csv clicks.csv --allow-overlap {FLAGS}")
    assert command("train packed")["fingerprint"] == expected["fingerprint"]
    assert sorted(os.listdir()) == ["clicks.csv", "failed", "packed"]
    with pytest.raises(FileExistsError):
        pack(frame, "packed")


def test_a_failed_pack_leaves_nothing(frame):
    # The driver reads the first rows, unless it has no roles to infer.
    for no_infer, error in [(False, ValueError), (True, PythonException)]:
        with pytest.raises(error, match="`numeric=..absent..` matches no column"):
            pack(frame, "packed", numeric="absent", no_infer=no_infer)
        assert os.listdir() == ["clicks.csv"]


def test_a_leaking_column_raises_on_the_driver(frame):
    rows = frame.withColumn("dwell", frame.click * frame.price)
    stage = FtrlSparkClassifier(labelCol="click", bits=16)
    for use in (lambda: stage.fit(rows), lambda: pack(rows, "packed")):
        with pytest.raises(ValueError, match="'dwell' gives away the label"):
            use()
    assert os.listdir() == ["clicks.csv"]


def test_inferred_roles_give_the_commands_model(spark):
    # The first rows span partitions, and end before the input does.
    rows = click_log(20000, 1)
    rows.to_csv("rows.csv", index=False)
    expected = command("train rows.csv")
    assert {"--bucket=price", "--multi=tags"} <= set(expected["chosen_flags"])
    model = FtrlSparkClassifier(labelCol="click").fit(spark.createDataFrame(rows))
    assert model.metrics["fingerprint"] == expected["fingerprint"]


def test_a_pipeline_saves_loads_and_equals_the_command(frame, folder):
    inputs = ["site", "device", "user", "price", "tags"]
    stage = FtrlSparkClassifier(
        labelCol="click",
        inputCols=inputs,
        bucket=["price"],
        cross=["site:tags"],
        alpha=0.2,
        factors=8,
        factorBits=10,
        probabilityCol="p",
    )
    Pipeline(stages=[stage]).save(f"{folder}/pipeline")
    Pipeline.load(f"{folder}/pipeline").fit(frame).save(f"{folder}/fitted")
    model = PipelineModel.load(f"{folder}/fitted")
    scored = model.transform(frame)
    rows = scored.collect()

    settings = "--cross site:tags --alpha 0.2 --factors 8 --factor-bits 10"
    expected = command(f"train clicks.csv {FLAGS} {settings} -o m")
    command("predict m clicks.csv -o p")
    np.testing.assert_array_equal([row.p[1] for row in rows], np.loadtxt("p", dtype=np.float32))
    assert [row.prediction for row in rows] == [row.p[1] > 0.5 for row in rows]
    auc = BinaryClassificationEvaluator(labelCol="click", numBins=0).evaluate(scored)
    assert auc == pytest.approx(command("eval m clicks.csv")["auc"], abs=1e-4)
    Path("export").write_bytes(model.stages[0].export)
    assert command("inspect export")["fingerprint"] == expected["fingerprint"]


def test_another_user_can_write_to_the_scratch_folder_but_not_search_it(frame, folder):
    def note_modes(batches):
        (inbox,) = folder.glob("scratch/*/.*/" + "?" * 32)
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (inbox, *inbox.parents[:2])]
        assert modes == [0o777, 0o711, 0o711]
        yield from batches

    Path("scratch").mkdir()
    stage = FtrlSparkClassifier(labelCol="click", bits=12, scratchDir=f"file:{folder}/scratch")
    # Inference would compute the first rows before the folders exist.
    stage.setParams(noInfer=True)
    rows = frame.select("click", "site")
    assert stage.fit(rows.mapInArrow(note_modes, rows.schema)).metrics["rows"] == 3000
    assert os.listdir("scratch") == []


@pytest.mark.parametrize("path", ["dbfs:/rows", "hdfs:///rows", Path("s3a://bucket/rows")])
def test_a_path_that_only_spark_can_open_is_refused(frame, path):
    for use in (
        lambda: pack(frame, path),
        lambda: FtrlSparkModel.from_file(path),
        lambda: FtrlSparkClassifier(labelCol="click", scratchDir=str(path)).fit(frame),
    ):
        with pytest.raises(ValueError, match="mounted file system"):
            use()
    assert os.listdir() == ["clicks.csv"]


def test_empty_parameters_and_awkward_names(frame):
    rows = frame.select("click", frame.site.alias("a.site"), "user")
    joined = rows.select("*", frame.user, frame.user.alias("USER"))
    stage = FtrlSparkClassifier(labelCol="click", bits=12, weightCol="", scratchDir="")
    for use in (lambda: stage.fit(joined), lambda: pack(joined, "packed")):
        with pytest.raises(ValueError, match="several columns are called 'user'"):
            use()

    model = stage.setParams(inputCols=["a.site"], rawPredictionCol="", predictionCol="").fit(joined)
    scored = model.transform(joined)
    assert scored.columns == [*joined.columns, "probability"]
    command("train clicks.csv --ignore id,device,user,price,tags --bits 12 -o m")
    command("predict m clicks.csv -o p")
    scores = [row.probability[1] for row in scored.collect()]
    np.testing.assert_array_equal(scores, np.loadtxt("p", dtype=np.float32))

    with pytest.raises(ValueError, match="several columns are called 'a.site'"):
        model.transform(rows.select("*", "`a.site`"))
    with pytest.raises(ValueError, match="already has"):
        model.transform(rows.withColumnRenamed("user", "Probability"))


@pytest.mark.parametrize(("folder_name", "version"), [("v1-spark", 1), ("60a0b0d/v3-spark", 3)])
def test_the_golden_model_gives_its_predictions(spark, folder_name, version):
    rows = spark.read.csv(str(GOLDEN / "rows.csv"), header=True, inferSchema=True)
    scored = FtrlSparkModel.load(str(GOLDEN / folder_name)).transform(rows).collect()
    expected = np.loadtxt(GOLDEN / f"v{version}-model.predictions", usecols=1, dtype=np.float32)
    # The factors of version 3 are converted, which rounds differently.
    tolerance = 2e-6 if version == 3 else 0
    np.testing.assert_allclose([row.probability[1] for row in scored], expected, 0, tolerance)


def test_partitioned_parquet_gives_the_model_of_its_json(spark, folder):
    events = spark.range(600, numPartitions=1).selectExpr(
        "cast(id % 3 = 0 as int) as click",
        "timestamp_seconds(1711670400 + 700 * id) as ts",
        "cast(id * id / 100 as decimal(10, 2)) as price",
        "named_struct('os', concat('o', id % 4), 'width', id % 2) as ctx",
        "array(concat('t', id % 5), 'u') as tags",
        "map('k', id % 7) as extra",
        "date(timestamp_seconds(1711670400 + 700 * id)) as day",
        "if(id % 4 = 0, 'no', 'jp') as country",
    )
    events = events.orderBy("day", "country", "ts").coalesce(1)
    events.write.partitionBy("day", "country").parquet(f"{folder}/logs")
    events.write.json(f"{folder}/json", compression="gzip")
    flags = "--time ts --time-zone Europe/Oslo --bucket price --cross country:ts.hour --l1 0"
    from_json = command(f"train json {flags}")
    from_parquet = command(f"train logs {flags}", Path(sys.executable).with_name("ftrl"))
    assert from_parquet["fingerprint"] == from_json["fingerprint"]

    estimator = FtrlSparkClassifier(labelCol="click", timeCol="ts", timeZone="Europe/Oslo", l1=0)
    model = estimator.setParams(bucket=["price"], cross=["country:ts.hour"]).fit(events)
    assert model.metrics["fingerprint"] == from_json["fingerprint"]
    assert model.transform(events).where("probability is not null").count() == 600


def test_vectors_are_lists_of_numbers(spark, folder):
    rows = [(1, Vectors.dense([0.5, 0, 2])), (0, Vectors.sparse(3, {1: -1.5}))]
    frame = spark.createDataFrame(rows, ["label", "features"]).coalesce(1)
    frame.write.parquet(f"{folder}/vectors")
    lines = ['{"label":1,"features":[0.5,0,2]}', '{"label":0,"features":[0,-1.5]}']
    Path("rows.jsonl").write_text("\n".join(lines))
    expected = command("train rows.jsonl --numeric features")["fingerprint"]
    program = Path(sys.executable).with_name("ftrl")
    assert command("train vectors", program)["fingerprint"] == expected
    assert FtrlSparkClassifier().fit(frame).metrics["fingerprint"] == expected

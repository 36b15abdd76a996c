"""Tests files in the formats that data warehouses export, produced by the real writers."""

import bz2
import datetime as dt
import gzip
import io
import itertools
import json
import lzma
import re
import tarfile
import zipfile
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import FIXED_DEFAULTS, NATIVE, command, run

from ftrl import FtrlClassifier

pytestmark = pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")
ROLES = {"time": "ts", "time_zone": "Europe/Oslo", "bucket": "price", "numeric": "embedding"}


def fingerprint(X, **options):
    return FtrlClassifier(bits=16, l1=0).fit(X, **options).fingerprint_


def zipped(data, names=("rows.csv",)):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as file:
        for name in names:
            file.writestr(name, data)
    return out.getvalue()


@pytest.mark.parametrize(
    ("suffix", "compress"), [("xz", lzma.compress), ("bz2", bz2.compress), ("zip", zipped)]
)
def test_an_archive_is_its_file_or_an_error(clicks, suffix, compress):
    expected, path = command("train clicks.csv")["fingerprint"], Path(f"c.csv.{suffix}")
    data = compress(Path("clicks.csv").read_bytes())
    path.write_bytes(data)
    for threads in (1, 3):
        assert command(f"train {path} --threads {threads}")["fingerprint"] == expected
    middle = len(data) // 2
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    for damaged in (data[:middle], data[:-9], flipped):
        path.write_bytes(damaged)
        assert str(path) in run([NATIVE, "train", path, "-o", "never"], 1).stderr
        assert not Path("never").exists()


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress])
def test_joined_streams_are_one(clicks, compress):
    data = Path("clicks.csv").read_bytes()
    Path("c.csv").write_bytes(compress(data[:999]) + compress(data[999:]))
    assert fingerprint("c.csv") == fingerprint("clicks.csv")


def test_archives_of_several_files_are_named(clicks):
    Path("two.zip").write_bytes(zipped(b"y\n1\n", ["a.csv", "b.csv"]))
    assert "a.csv, b.csv" in run([NATIVE, "train", "two.zip"], 1).stderr
    Path("mac.zip").write_bytes(zipped(b"y,a\n1,x\n", ["a.csv", "__MACOSX/._a.csv"]))
    assert command("train mac.zip")["rows"] == 1
    with tarfile.open("rows.tar.gz", "w:gz") as file:
        file.add("clicks.csv")
    assert "tar -x" in run([NATIVE, "train", "rows.tar.gz"], 1).stderr


def test_a_zip64_file_is_read_and_joined_zip_files_are_refused(clicks):
    run("zip -q -fz wide.zip clicks.csv")
    assert fingerprint("wide.zip") == fingerprint("clicks.csv")
    wide, small = Path("wide.zip").read_bytes(), zipped(b"y,a\n1,x\n")
    for first, second in itertools.product((wide, small), (wide, small, small[:30])):
        Path("joined.zip").write_bytes(first + second)
        assert "joined with another" in run([NATIVE, "train", "joined.zip"], 1).stderr


@pytest.mark.parametrize(
    ("suffix", "compress"), [("bz2", bz2.compress), ("gz", gzip.compress), ("zip", zipped)]
)
def test_damage_anywhere_is_called_damage(clicks, suffix, compress):
    text = "".join(Path("clicks.csv").read_text().splitlines(keepends=True)[:200]).encode()
    data, path = compress(text), Path(f"c.csv.{suffix}")
    # The first bytes say what the file is, and the last ones of a zip file name its member.
    for at in [*range(4, 150), *range(150, len(data) - 80, 23)]:
        path.write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        try:
            assert FtrlClassifier(bits=8).fit(path).metrics_["rows"] == 199
        except ValueError as error:
            assert re.search("damaged|cut short", str(error)), at


@pytest.fixture
def events():
    """Makes events that span Oslo's change to summer time, and writes them as JSON Lines too."""
    start = dt.datetime(2024, 3, 29, tzinfo=dt.UTC)
    rows = [
        {
            "click": Decimal(r % 11 < 4),
            "ts": start + dt.timedelta(minutes=47 * r),
            "born": dt.date(1990, 1, 1 + r % 5),
            "price": None if r % 7 == 0 else Decimal(r * r) / 100,
            "raw": f"b{r % 4}".encode(),
            "ctx": None if r % 5 == 4 else {"os": f"o{r % 3}", "screen": {"w": r % 2}},
            "tags": [f"t{r % 3}", "u"][: r % 3],
            "items": [{"sku": r % 4}, {"sku": 9}],
            "embedding": [r % 4 / 4, -1.5],
        }
        for r in range(150)
    ]
    with gzip.open("events.jsonl.gz", "wt") as file:
        for row in rows:
            print(json.dumps(row | {"raw": row["raw"].decode()}, default=str), file=file)
    return pa.Table.from_pylist(rows)


WRITERS = {
    "pyarrow": pq.write_table,
    "pandas": lambda table, path: table.to_pandas().to_parquet(path),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "duckdb": lambda table, path: duckdb.from_arrow(table).write_parquet(path),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_parquet_gives_the_model_of_its_json(events, writer):
    WRITERS[writer](events, "events.parquet")
    assert fingerprint("events.parquet", **ROLES) == fingerprint("events.jsonl.gz", **ROLES)


@pytest.mark.parametrize(
    "convert", [pl.from_arrow, duckdb.from_arrow, pa.Table.to_pandas, pa.Table.to_pylist]
)
def test_tables_in_memory_do_too(events, convert):
    model = FtrlClassifier(bits=16, l1=0, **ROLES).fit(convert(events))
    assert model.fingerprint_ == fingerprint("events.jsonl.gz", **ROLES)
    expected = model.decision_function("events.jsonl.gz")
    assert model.decision_function(convert(events)).tolist() == expected.tolist()
    rows = events.to_pylist()
    assert [model.decision_function([row])[0] for row in rows[:8]] == expected[:8].tolist()


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_timestamp_with_no_zone_is_on_the_clock_of_the_time_zone(unit):
    times = pd.to_datetime(pd.Series(["2024-03-14 09:30:00", None])).dt.as_unit(unit)
    expected = fingerprint(pa.table({"y": [1, 0], "t.hour": [9, None], "t.weekday": [4, None]}))
    for column in (times, times.dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC")):
        frame = pd.DataFrame({"y": [1, 0], "t": column})
        assert fingerprint(frame, time="t", time_zone="Asia/Tokyo") == expected


def test_a_map_is_as_an_object():
    maps = pa.array([[("a", "x")], None, [("B", "z"), ("a", "w")]], pa.map_(pa.utf8(), pa.utf8()))
    Path("t.jsonl").write_text('{"y":1,"m":{"a":"x"}}\n{"y":0}\n{"y":1,"m":{"b":"z","a":"w"}}\n')
    table = pa.table({"y": [1, 0, 1], "m": maps})
    assert fingerprint(table, cross="m.a:m.b") == fingerprint("t.jsonl", cross="m.a:m.b")


def test_a_uuid_is_its_text():
    rows = duckdb.sql("select 1 as y, '550e8400-e29b-41d4-a716-446655440000'::uuid as id")
    rows.write_parquet("t.parquet")
    rows.write_csv("t.csv")
    assert fingerprint("t.parquet") == fingerprint("t.csv")


def test_a_window_takes_pythons_times(events):
    model = FtrlClassifier(bits=16, **ROLES).fit("events.jsonl.gz")
    for since in (dt.date(2024, 4, 2), pd.Timestamp("2024-04-01 22:00", tz="UTC")):
        assert model.evaluate(events, since=since)["rows"] == 30
    assert model.decision_function([{"ctx": {}}]) == model.decision_function([{"ctx": None}])


def test_all_unreadable_columns_are_in_one_error():
    kind = pa.month_day_nano_interval()
    table = pa.table({"y": [1], "p": pa.nulls(1, kind), "q": pa.nulls(1, kind)})
    with pytest.raises(TypeError, match="'p' holds .* 'q' holds"):
        fingerprint(table)


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb", "polars"])
def test_partitions_give_columns(writer):
    table = pa.table({"y": [1, 0, 1], "s": list("xzx"), "geo": ["a b", "c/d", "jp"]})
    if writer == "pyarrow":
        pq.write_to_dataset(table, "d", ["geo"])
    elif writer == "duckdb":
        duckdb.from_arrow(table).write_parquet("d", partition_by=["geo"])
    else:
        pl.from_arrow(table).write_parquet("d", partition_by="geo")
    assert fingerprint("d", partition_columns=True) == fingerprint(table)
    assert fingerprint("d", cross="s:geo") == fingerprint(table, cross="s:geo")


def test_the_options_last_through_partial_fit_and_a_file(events):
    options = FIXED_DEFAULTS | ROLES | {"l1": 0, "missing": "o1"}
    model = FtrlClassifier(bits=16, **options).fit(events.slice(0, 70))
    model.save("m")
    for resumed in (model, FtrlClassifier.load("m")):
        resumed.partial_fit(events.slice(70))
        assert resumed.fingerprint_ == fingerprint(events, **options)
    flags = ["--missing", "o1", "--time-zone", "Europe/Oslo"]
    assert model.inspect()["schema"]["read_with"] == flags


def test_missing_time_zone_data_is_named(clicks):
    Path("t.csv").write_text("y,at\n1,2024-03-14\n")
    line = [NATIVE, "train", "t.csv", "--time=at", "--time-zone=Europe/Oslo"]
    assert "Install the package tzdata" in run(line, 1, env={"TZDIR": "absent"}).stderr
    assert "is unknown" in run([*line[:-1], "--time-zone=Europe/Olso"], 2).stderr

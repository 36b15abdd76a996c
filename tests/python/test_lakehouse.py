"""Tests Delta and Iceberg tables that are written by those formats' own libraries."""

import json
import shutil
import string
import struct
import sys
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from conftest import NATIVE, click_log, command, run
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent

from ftrl import FtrlClassifier

PACKAGED = Path(sys.executable).with_name("ftrl")
DAYS = [click_log(300, day).assign(day=f"d {day}%") for day in range(6)]


def fingerprint(rows, **options):
    if isinstance(rows, list) and isinstance(rows[0], pd.DataFrame):
        rows = pd.concat(rows)
    return FtrlClassifier(bits=16, l1=0, ignore="id").fit(rows, **options).fingerprint_


def as_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def delta_table(**options):
    for day in DAYS:
        write_deltalake("delta", as_arrow(day), mode="append", **options)
        time.sleep(0.005)
    return DeltaTable("delta")


@pytest.fixture
def iceberg(folder):
    catalog = SqlCatalog("c", uri="sqlite:///:memory:", warehouse=f"file://{folder}")
    catalog.create_namespace("ads")
    table = catalog.create_table("ads.log", as_arrow(DAYS[0]).schema, f"file://{folder}/iceberg")
    for day in DAYS:
        table.append(as_arrow(day))
    return table


def test_a_delta_table_gives_its_live_rows_in_the_order_of_their_commits():
    table = delta_table(configuration={"delta.logRetentionDuration": "interval 0 days"})
    assert fingerprint("delta") == fingerprint(DAYS)
    assert fingerprint(sorted(Path("delta").glob("*.parquet"))) == fingerprint(DAYS)

    table.delete("day = 'd 2%'")
    table.create_checkpoint()
    table.cleanup_metadata()
    assert not Path("delta/_delta_log/00000000000000000000.json").exists()
    expected = fingerprint(DAYS[:2] + DAYS[3:])
    assert fingerprint("delta") == expected
    assert command("train delta --bits 16 --l1 0 --ignore id", PACKAGED)["fingerprint"] == expected
    with pytest.raises(ValueError, match="is not part of the current version"):
        fingerprint(list(Path("delta").glob("*.parquet")))
    assert "delta extra" in run([NATIVE, "train", "delta"], 1).stderr

    Path(table.file_uris()[0]).unlink()
    with pytest.raises(ValueError, match="lacks its file"):
        fingerprint("delta")


def test_a_delta_tables_partitions_give_columns():
    delta_table(partition_by="day").delete("day = 'd 0%'")
    assert fingerprint("delta", category="day") == fingerprint(DAYS[1:])
    assert fingerprint(next(Path("delta").glob("day=*3*")), category="day") == fingerprint(DAYS[3])


def test_a_delta_table_with_column_mapping_is_refused():
    write_deltalake("delta", as_arrow(DAYS[0]), configuration={"delta.columnMapping.mode": "name"})
    with pytest.raises(ValueError, match="uses column mapping"):
        fingerprint("delta")


def test_a_delta_table_is_refused_once_it_has_a_deletion_vector():
    table = delta_table(configuration={"delta.enableDeletionVectors": "true"})
    assert fingerprint("delta") == fingerprint(DAYS)
    # The library writes no deletion vectors, so this commit adds one for the first row.
    log = Path("delta/_delta_log")
    lines = (log / f"{table.version():020}.json").read_text().splitlines()
    added = next(action["add"] for action in map(json.loads, lines) if "add" in action)
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack("<IIHHIH", 12346, 1, 0, 0, 16, 0)
    vector = {"storageType": "i", "pathOrInlineDv": z85(bitmap + bytes(2))}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    actions = [
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector}},
    ]
    (log / f"{table.version() + 1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    with pytest.raises(ValueError, match="deletion vectors"):
        fingerprint("delta")


def z85(data):
    digits = string.digits + string.ascii_letters + ".-:+=^!/*?&<>()[]{}@%$#"
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(digits[word // 85**place % 85] for word in words for place in range(4, -1, -1))


def test_an_iceberg_table_gives_its_live_rows_in_the_order_of_their_commits(iceberg):
    assert fingerprint("iceberg") == fingerprint(DAYS)
    iceberg.delete("day = 'd 2%'")
    for path in ("iceberg", "iceberg/data"):
        assert fingerprint(path) == fingerprint(DAYS[:2] + DAYS[3:])
    shutil.copytree("iceberg", "copy")
    with pytest.raises(ValueError, match="outside its folder"):
        fingerprint("copy")


def test_an_iceberg_table_whose_files_have_older_names_is_refused(iceberg):
    with iceberg.update_schema() as update:
        update.move_first("price")
    assert fingerprint("iceberg") == fingerprint(DAYS)
    with iceberg.update_schema() as update:
        update.rename_column("site", "page")
    with pytest.raises(ValueError, match="renamed or dropped the column 'site'"):
        fingerprint("iceberg")


def test_an_iceberg_table_with_a_delete_file_is_refused(iceberg):
    data = next(iter(iceberg.scan().plan_files())).file
    deletes = DataFile.from_args(
        content=DataFileContent.POSITION_DELETES,
        file_path=data.file_path + ".deletes",
        file_format=data.file_format,
        partition=data.partition,
        record_count=1,
        file_size_in_bytes=1,
    )
    with iceberg.transaction() as change, change.update_snapshot().fast_append() as snapshot:
        snapshot.append_data_file(deletes)
    with pytest.raises(ValueError, match="delete files"):
        fingerprint("iceberg")

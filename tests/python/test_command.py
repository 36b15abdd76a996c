"""Tests JSON output, text exports, and the packaged command that reads Parquet."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import NATIVE, ROOT, click_log, command, run

PACKAGED = Path(sys.executable).with_name("ftrl")


def test_json_has_numbers_and_nulls_and_a_log_has_no_escapes():
    done = run([NATIVE, "train", "-", "--json"], input="y,a\n0,b\n0,c\n")
    result = json.loads(done.stdout)
    assert (result["rows"], result["positives"], result["skipped_rows"]) == (2, 0, 0)
    assert result["auc"] is result["normalized_entropy"] is result["calibration"] is None
    assert (
        min(result[key] for key in ("log_loss", "nonzero_weights", "seconds", "rows_per_second"))
        > 0
    )
    assert re.fullmatch("[0-9a-f]{16}", result["fingerprint"])
    assert "\33" not in done.stderr


def test_a_gate_that_says_no_exits_with_3(clicks):
    command("train clicks.csv --ignore id -o m")
    done = run(f"{NATIVE} eval m clicks.csv --calibration-range 2,3 --json", status=3)
    assert json.loads(done.stdout)["gate_passed"] is False


@pytest.mark.parametrize(
    "more", ["--ignore at,base", "--time at --base-margin base --factors 16 --factor-bits 6"]
)
def test_a_short_script_scores_from_the_text_export(clicks, more):
    roles = "--ignore id --bucket price --multi tags --numeric score --cross site:tags,tags:tags"
    steps = np.arange(3000)
    at = np.datetime64("2024-03-01T00:00") + 7 * steps
    clicks.assign(score=steps % 5 - 1.5, at=at, base=steps % 3 / 4).to_csv("t.csv", index=False)
    command(f"train t.csv {roles} {more} --bits 9 -o m")
    command("export m --text -o weights.tsv" + " --calibrate t.csv" * ("--time" in more))
    command("predict weights.tsv t.csv -o p")
    printed = run(
        [sys.executable, ROOT / "examples/score_export.py", "weights.tsv", "t.csv"]
    ).stdout
    np.testing.assert_allclose(np.array(printed.split(), float), np.loadtxt("p"), rtol=1e-5)


def test_only_the_packaged_command_reads_parquet(clicks):
    clicks.to_parquet("t.parquet", row_group_size=700)
    assert "python -m ftrl" in run(f"{NATIVE} train t.parquet", status=1).stderr
    roles = "--id id --bucket price --multi tags"
    expected = command(f"train clicks.csv {roles} -o m")["fingerprint"]
    assert command(f"train t.parquet {roles}", PACKAGED)["fingerprint"] == expected
    command(f"pack t.parquet {roles} -o t.pack", PACKAGED)
    assert command("train t.pack")["fingerprint"] == expected
    explained = run(f"{PACKAGED} predict m t.parquet --explain").stdout
    assert explained == run(f"{NATIVE} predict m clicks.csv --explain").stdout
    assert "did you mean" in run(f"{PACKAGED} trian", status=2).stderr


def test_a_signal_stops_a_run_on_parquet_and_it_resumes_exactly():
    click_log(9000, 1).to_parquet("t.parquet", row_group_size=700)
    line = "train t.parquet --id id --bits 16 --passes 150 -o m"
    expected = command(line, PACKAGED)["fingerprint"]
    line += " --checkpoint c --resume"
    child = subprocess.Popen(
        [PACKAGED, *line.split(), "--checkpoint-rows=5001"], stderr=subprocess.PIPE
    )
    while not Path("c").exists() and child.poll() is None:
        time.sleep(0.01)
    child.terminate()
    child.communicate()
    assert child.returncode == 128 + signal.SIGTERM
    assert command(line, PACKAGED)["fingerprint"] == expected

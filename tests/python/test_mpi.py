"""Tests ftrl-mpi under a real mpirun, on the loopback interface."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT, click_log, command, run

PROGRAM = ROOT / "bazel-bin/mpi/ftrl-mpi"
MPIRUN = (
    f"{ROOT}/bench/on_loopback.sh mpirun --allow-run-as-root --oversubscribe --mca pml ob1"
    " --mca plm_rsh_agent false --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo"
)
TRAIN = "train t.pack --bits 20 --delay 64 --cross c1:c2*"


def on_ranks(ranks, line, transport="vader", before="", program=PROGRAM):
    return f"{MPIRUN} --mca btl self,{transport} -n {ranks} {before} {program} {line}"


@pytest.fixture(autouse=True)
def rows(folder):
    command("generate --rows 40000 -o t.criteo")
    command("pack t.criteo -o t.pack")


def errors(done):
    return [line for line in done.stderr.splitlines() if line.startswith("error:")]


@pytest.mark.parametrize(
    ("ranks", "transport"), [(1, "vader"), (2, "vader"), (3, "tcp"), (4, "vader")]
)
def test_any_ranks_give_the_bytes_of_one_machine(ranks, transport):
    line = TRAIN if ranks != 2 else f"{TRAIN} --threads 3 --learner-threads 2 u.criteo"
    command("generate --rows 40000 --seed 2 -o u.criteo")
    command(f"{line} -o alone")
    assert run(on_ranks(ranks, f"{line} -o m --json", transport)).stdout.count("fingerprint") == 1
    assert Path("m").read_bytes() == Path("alone").read_bytes()


@pytest.mark.parametrize("order", ["auto", "shuffled"])
def test_the_defaults_give_the_bytes_of_one_machine(order):
    click_log(20000, 1).to_csv("t.csv", index=False)
    line = f"train t.csv --bits 20 --delay 64 --order {order}"
    chosen = command(f"{line} -o alone")["chosen_flags"]
    assert "--bucket=price" in chosen
    assert json.loads(run(on_ranks(3, f"{line} -o m --json")).stdout)["chosen_flags"] == chosen
    assert Path("m").read_bytes() == Path("alone").read_bytes()


def test_grouped_rows_stop_the_job_and_name_the_flag():
    lines = Path("t.criteo").read_text().splitlines(keepends=True)
    Path("sorted.criteo").write_text("".join(sorted(lines, key=lambda line: line[0])))
    line = "train sorted.criteo --bits 20 --delay 64 -o m"
    (error,) = errors(run(on_ranks(2, line), status=3, timeout=60))
    assert "--order shuffled" in error
    assert not Path("m").exists()


def test_validation_chooses_the_pass_of_one_machine():
    command("generate --rows 20000 --seed 2 -o v.criteo")
    line = f"{TRAIN} --passes 5 --alpha 0.02 --validation v.criteo"
    alone = command(f"{line} -o alone")
    shared = json.loads(run(on_ranks(3, f"{line} -o m --json")).stdout)
    assert shared["validation"] == alone["validation"]
    assert Path("m").read_bytes() == Path("alone").read_bytes()


def test_a_table_past_32_bits_is_the_same_on_any_ranks_and_scores_on_one_machine():
    Path("t.vw").write_text(
        "".join(f"{int(row % 9 > row % 11)} |a {row % 9} |b {row % 7}\n" for row in range(5000))
    )
    line = "train t.vw --delay 8 --threads 1"
    program = ROOT / "bazel-bin/tests/mpi/overcommitting"
    for ranks in (2, 3):
        run(on_ranks(ranks, f"{line} --bits 33 -o wide{ranks}", program=program))
    assert Path("wide2").read_bytes() == Path("wide3").read_bytes()
    # There are so few features that they do not collide in 24 bits either.
    command(f"{line} --bits 24 -o narrow")
    command("export wide2 -o export")
    assert command("eval export t.vw")["log_loss"] == command("eval narrow t.vw")["log_loss"]


def test_each_rank_holds_its_share_also_while_loading_and_saving():
    command("train t.pack --bits 27 --delay 64 -o first")
    for ranks in (1, 2, 4):
        measure = f"/usr/bin/time --format %M --append --output peaks{ranks}"
        run(on_ranks(ranks, "train t.pack --init first -o m --threads 1", before=measure))
        peaks = [int(kib) / 1024 for kib in Path(f"peaks{ranks}").read_text().split()]
        assert len(peaks) == ranks
        assert max(peaks) < 1024 / ranks + 64


def test_a_bad_row_is_told_once_and_resuming_past_it_is_exact():
    lines = Path("t.criteo").read_text().splitlines(keepends=True)
    Path("bad.criteo").write_text("".join([*lines[:30000], "oops\n", *lines[30000:]]))
    line = (
        "train bad.criteo --bits 20 --delay 64 -o m --checkpoint c --checkpoint-rows 7000 --resume"
    )
    (error,) = errors(run(on_ranks(3, line), status=1, timeout=60))
    assert "bad.criteo, line 30001" in error
    assert "after 28,000 rows" in run(on_ranks(2, f"{line} --max-bad-rows 1")).stderr
    command("train t.criteo --bits 20 --delay 64 -o alone")
    assert Path("m").read_bytes() == Path("alone").read_bytes()


def test_a_fault_of_one_rank_ends_the_job():
    (error,) = errors(run(on_ranks(3, f"{TRAIN} -o /dev/full"), status=1, timeout=60))
    assert "No space left" in error
    Path("other").mkdir()
    command("generate --rows 9 --seed 2 -o other/t.criteo")
    # Debian 13's mpirun crashes on `A : B`, so the ranks change folder themselves.
    move = """sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || cd other; exec "$@"' sh"""
    elsewhere = on_ranks(3, "train t.criteo --delay 8", before=move)
    (error,) = errors(run(elsewhere, status=1, timeout=60))
    assert "rank 1: this rank sees different input files" in error


def test_a_killed_rank_ends_the_job_and_other_ranks_resume_it():
    line = f"{TRAIN} --passes 20"
    command(f"{line} -o alone")
    line += " -o m --checkpoint c --resume"
    job = subprocess.Popen(shlex.split(on_ranks(2, f"{line} --checkpoint-rows 9000")))
    while not Path("c").exists() and job.poll() is None:
        time.sleep(0.01)
    children = run(f"pgrep --parent {job.pid}").stdout.split()
    os.kill(int(children[-1]), signal.SIGKILL)
    assert job.wait(timeout=60) != 0
    assert "resuming from c" in run(on_ranks(3, line)).stderr
    assert Path("m").read_bytes() == Path("alone").read_bytes()


@pytest.mark.parametrize(("rank", "number"), [(0, signal.SIGTERM), (1, signal.SIGINT)])
def test_a_signal_to_any_rank_is_in_the_exit_status(rank, number):
    line = f"{TRAIN} --passes 9999 -o m --checkpoint c --checkpoint-rows 9000"
    job = subprocess.Popen(shlex.split(on_ranks(2, line)))
    while not Path("c").exists() and job.poll() is None:
        time.sleep(0.01)
    for child in run(f"pgrep --parent {job.pid}").stdout.split():
        if f"OMPI_COMM_WORLD_RANK={rank}\0" in Path(f"/proc/{child}/environ").read_text():
            os.kill(int(child), number)
    assert job.wait(timeout=60) == 128 + number

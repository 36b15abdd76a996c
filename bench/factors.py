"""Benchmarks for factors and `tune --auto`."""

import json
import sys
from pathlib import Path

from contest import VW_DEFAULTS, VW_TRAIN, Contest
from inputs import AD_ROLES
from measure import Contender, Words, race, run
from public_logs import FOLDER, train_and_test_files


def factors(contest: Contest) -> None:
    inputs = contest.inputs
    for name, path, roles, theirs in [
        ("Criteo's shape", inputs.tsv(), [], inputs.vw()),
        ("ad log", inputs.ads(), AD_ROLES, inputs.ads_vw()),
    ]:
        ours = contest.training(f"{name}, 16 factors", path, [*roles, "--factors=16"])
        vw = contest.vw(f"{name}, linear", [*VW_TRAIN, *VW_DEFAULTS, "-d", theirs], theirs)
        released = contest.released(ours)
        race([ours, released, vw], contest.runs)
        contest.speed_over_release(ours, released)
        contest.time_over(vw, ours)


def fields(contest: Contest) -> None:
    narrow, wide = (
        contest.training(
            f"{count} fields, 16 factors", contest.inputs.wide(count), ["--factors=16"]
        )
        for count in (25, 200)
    )
    race([narrow, wide], contest.runs)
    contest.time_over(wide, narrow)


def ffm(contest: Contest) -> None:
    path, theirs = contest.inputs.tsv(), contest.inputs.ffm()
    ours = contest.training("16 factors", path, ["--factors=16"])
    script: Words = [sys.executable, Path(__file__).with_name("peers.py"), "xlearn", theirs]
    peer = Contender("xLearn's FFM, one epoch", script, theirs, most_runs=contest.peer_runs)
    race([ours, peer], contest.runs)
    contest.time_over(peer, ours)


def auto(contest: Contest) -> None:
    """Times one run of `tune --auto` on ten times the rows, against training its result."""
    path, config = contest.inputs.tsv(), contest.inputs.folder / "chosen.conf"
    rest: Words = [*[path] * 10, "--allow-overlap", "--json", "-o", contest.model]
    search: Words = ["tune", "--auto", "--write-config", config]
    tuned = Contender("`tune --auto`", [contest.ftrl, *search, *rest], path)
    winner = Contender("its winner", [contest.ftrl, "train", "--config", config, *rest], path)
    race([tuned], 1)
    race([winner], 1)
    if tuned.fingerprint != winner.fingerprint:
        raise SystemExit("the config of `tune --auto` gives another model")
    contest.time_over(tuned, winner)


def accuracy(contest: Contest) -> None:
    """Runs `tune --auto` on the public logs, and reports the log loss on each test file."""
    if not FOLDER.is_dir():
        print(f"The public logs are skipped: there is no {FOLDER}", file=sys.stderr)
        return
    for name, (rows, later) in train_and_test_files(contest.inputs.folder).items():
        flags = ["--format=criteo"] if name == "criteo" else []
        command: Words = [contest.ftrl, "tune", rows, "--auto", *flags, "-o", contest.model]
        tuned = Contender(f"`tune --auto`, {name}", command, rows)
        tuned.measure()
        result = run([contest.ftrl, "eval", contest.model, later, "--json"]).splitlines()[-1]
        tuned.log_loss = json.loads(result)["log_loss"]
        race([tuned], 0)


PARTS = [factors, fields, ffm, auto, accuracy]

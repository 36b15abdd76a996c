"""Benchmarks of --history, and of a follower that publishes to a server."""

import csv
import io
import itertools
import json
import random
import shutil
import statistics
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from contest import Contest
from measure import Words, race, resident_mib, run
from public_logs import FOLDER
from serving import server

Row = dict[str, str]
KEYS = ("article", "user", "user:article")
PARTS_OF_KEY = ("age", "idle", "views_short", "views_long", "rate_short", "rate_long")
HISTORY = ["--history", ",".join(KEYS)]
ROLES = "--time time --ignore impression".split()
STEP_SECONDS = 300
SOAK_SECONDS = 600
PATIENCE_SECONDS = 60


def news_rows(part: str) -> list[Row]:
    return list(csv.DictReader(io.StringIO(run(["zstd", "-dc", news_file(part)]))))


def news_file(part: str) -> Path:
    return FOLDER / f"ebnerd-{part}.csv.zst"


def write_rows(path: Path, rows: list[Row]) -> None:
    """Writes a file as a log's writer should: under another name, which it then changes."""
    draft = path.with_suffix(".tmp")
    with draft.open("w") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    draft.rename(path)


def history_cost(contest: Contest) -> None:
    """Times three keys against the same rows with 18 more columns of small numbers."""
    rows = news_rows("train")
    span = int(rows[-1]["time"]) - int(rows[0]["time"]) + 1

    def repeated(path: Path, extra: list[str]) -> None:
        draw = random.Random(1)
        cells = ["".join(f",{draw.randrange(12)}" for _ in extra) for _ in range(9973)]
        with path.open("w") as file:
            file.write(",".join([*rows[0], *extra]) + "\n")
            for number, row in zip(range(contest.inputs.rows), itertools.cycle(rows)):
                later = int(row["time"]) + number // len(rows) * span
                line = ",".join((row | {"time": str(later)}).values())
                file.write(line + cells[number % len(cells)] + "\n")

    names = [f"{key.replace(':', '_')}_{part}" for key in KEYS for part in PARTS_OF_KEY]
    plain = contest.inputs.made("news.csv", lambda path: repeated(path, []))
    wide = contest.inputs.made("news-wide.csv", lambda path: repeated(path, names))
    keys = contest.training("News, three history keys", plain, ROLES + HISTORY)
    columns = contest.training("18 more columns in the file", wide, ROLES)
    race([keys, columns], contest.runs)
    contest.time_over(keys, columns)


def ask(address: str, rows: list[Row]) -> dict[str, Any]:
    body = json.dumps({"rows": rows}).encode()
    with urllib.request.urlopen(f"{address}/predict", body, PATIENCE_SECONDS) as reply:
        result: dict[str, Any] = json.load(reply)
    return result


class Follower:
    """Runs `train --follow` on a new folder, and delivers files to it."""

    def __init__(self, contest: Contest, flags: Words) -> None:
        self.home = contest.inputs.folder / "live"
        shutil.rmtree(self.home, ignore_errors=True)
        self.logs, self.export = self.home / "logs", self.home / "serving.export"
        self.logs.mkdir(parents=True)
        saving: Words = ["--checkpoint", self.home / "live.ckpt", "--publish", self.export]
        following = "--follow --resume --json -q".split()
        self.command: Words = [contest.ftrl, "train", self.logs, *following, *saving, *flags]
        self.serve: Words = [contest.ftrl, "serve", "-q", self.export, "--port=0"]
        self.files = 0

    @contextmanager
    def running(self) -> Iterator["subprocess.Popen[str]"]:
        """Yields the process, which it kills at the end."""
        with subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True) as child:
            try:
                yield child
            finally:
                child.kill()

    def deliver(self, rows: list[Row]) -> None:
        self.files += 1
        write_rows(self.logs / f"{self.files}.csv", rows)


def next_publication(child: "subprocess.Popen[str]") -> dict[str, Any]:
    assert child.stdout is not None
    # A file that is skipped gives no line, so the wait needs an end.
    deadline = threading.Timer(PATIENCE_SECONDS, child.kill)
    deadline.start()
    line = child.stdout.readline()
    deadline.cancel()
    if not line:
        raise SystemExit("the follower published nothing")
    publication: dict[str, Any] = json.loads(line)
    return publication


def wait_until_served(address: str, probe: Row, fingerprint: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while ask(address, [probe])["fingerprint"] != fingerprint:
        if time.monotonic() > deadline:
            raise SystemExit("the server did not load the new export")
        time.sleep(0.01)


def freshness(contest: Contest) -> None:
    """Measures the time from a file's arrival to its effect on served scores."""
    rows, later = news_rows("train"), news_rows("test")
    follower = Follower(contest, [*ROLES, *HISTORY, "--bits=24", "--publish-seconds=1"])
    follower.deliver(rows)
    delays = []
    with follower.running() as child:
        next_publication(child)
        with server(follower.serve) as (address, _):
            for first in range(0, 4 * contest.runs * 2000, 2000)[: len(later) // 2000]:
                time.sleep(random.random())
                follower.deliver(later[first : first + 2000])
                start = time.perf_counter()
                wait_until_served(address, later[0], next_publication(child)["fingerprint"])
                delays.append(time.perf_counter() - start)
    contest.figures["From arrival to served, median seconds"] = statistics.median(delays)
    contest.figures["From arrival to served, most seconds"] = max(delays)


def replay(contest: Contest) -> None:
    """Scores each five minutes of EB-NeRD's test period over HTTP, and then delivers them."""
    from sklearn.metrics import log_loss, roc_auc_score

    tuning: Words = ["--auto", "--history-step=5m", "-o", contest.model]
    run([contest.ftrl, "tune", news_file("train"), *tuning])
    follower = Follower(contest, ["--init", contest.model, "--publish-seconds=0.01"])
    run([contest.ftrl, "export", contest.model, "-o", follower.export])
    rows = news_rows("test")
    scores: list[float] = []
    with follower.running() as child, server(follower.serve) as (address, pid):
        for _, step in itertools.groupby(rows, lambda row: int(row["time"]) // STEP_SECONDS):
            period = list(step)
            scores += ask(address, [row | {"click": ""} for row in period])["predictions"]
            follower.deliver(period)
            publication = next_publication(child)
            if publication["published"]:
                run(["kill", "-HUP", str(pid)])  # This saves the wait for its next look.
                wait_until_served(address, period[0], publication["fingerprint"])
    requests: dict[str, list[tuple[int, float]]] = {}
    for row, score in zip(rows, scores, strict=True):
        requests.setdefault(row["impression"], []).append((int(row["click"]), score))
    mixed = [one for one in requests.values() if len({label for label, _ in one}) == 2]
    auc = sum(len(one) * roc_auc_score(*zip(*one, strict=True)) for one in mixed)
    loss = log_loss([int(row["click"]) for row in rows], scores)
    name = f"EB-NeRD, served in {follower.files} files"
    contest.figures[f"{name}: log loss, in thousandths"] = 1000 * loss
    contest.figures[f"{name}: AUC in a request, in thousandths"] = 1000 * auc / sum(map(len, mixed))


def live_soak(contest: Contest) -> None:
    """Delivers a file each second under steady requests, and kills the follower at random."""
    rows, flags = news_rows("train"), [*ROLES, *HISTORY]
    head, size = 20_000, (len(rows) - 20_000) // SOAK_SECONDS
    follower = Follower(contest, [*flags, "--publish-seconds=1"])
    follower.deliver(rows[:head])
    run([*follower.command, "--exit-when-idle"])
    is_over = threading.Event()
    memory: dict[str, list[float]] = {"follower": [], "server": []}
    draw, kills = random.Random(1), 0

    def keep_asking(address: str) -> int:
        count = 0
        while not is_over.wait(0.01):
            count += len(ask(address, rows[:20])["predictions"]) == 20
        return count

    with server(follower.serve) as (address, pid), ThreadPoolExecutor(1) as pool:
        requests = pool.submit(keep_asking, address)
        try:
            while follower.files <= SOAK_SECONDS:
                with follower.running() as child:
                    for _ in range(min(draw.randint(1, 60), SOAK_SECONDS + 1 - follower.files)):
                        time.sleep(1)
                        memory["follower"].append(resident_mib(child.pid))
                        memory["server"].append(resident_mib(pid))
                        follower.deliver(rows[head + (follower.files - 1) * size :][:size])
                    time.sleep(draw.random() / 3)
                kills += 1
            run([*follower.command, "--exit-when-idle"])
        finally:
            is_over.set()
        whole = run([contest.ftrl, "train", follower.logs, *flags, "--json", "-q"])
        wait_until_served(address, rows[0], json.loads(whole)["fingerprint"])
        contest.figures["Live soak: requests, none of which failed"] = requests.result()
    contest.figures["Live soak: kills"] = kills
    for name, sizes in memory.items():
        third = len(sizes) // 3
        for which, part in (("middle", sizes[third:-third]), ("last", sizes[-third:])):
            contest.figures[f"Live soak: {name}, MiB in the {which} third"] = statistics.median(
                part
            )


PARTS = (history_cost, freshness)
LONG_PARTS = (replay, live_soak)

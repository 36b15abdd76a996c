"""Benchmarks that load `ftrl serve` with wrk. The two programs run on separate cores."""

import csv
import itertools
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from contest import Contest
from inputs import AD_ROLES, Inputs
from measure import Words, resident_mib, run

CANDIDATES = 200
REQUESTS = 50
NUMBERS = ("price", "age")
SOAK_SECONDS = 600
SOAK_CONNECTIONS = 1000
Row = dict[str, Any]


def on_core(place: int, command: Words) -> Words:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[place]), *command]


@contextmanager
def server(command: Words) -> Iterator[tuple[str, int]]:
    """Starts a server, and yields its address and process id."""
    with subprocess.Popen(on_core(0, command), stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout is not None
            yield child.stdout.readline().split()[-1], child.pid
        finally:
            child.terminate()


def load(address: str, bodies: Path, connections: int, seconds: int = 3) -> dict[str, float]:
    script = Path(__file__).with_name("requests.lua")
    flags = f"-t1 -c{connections} -d{seconds}s --timeout 10s".split()
    command: Words = ["wrk", *flags, "-s", script, f"{address}/predict", "--", bodies]
    result: dict[str, float] = json.loads(run(on_core(-1, command)).splitlines()[-1])
    if result["failed"] or not result["requests"]:
        raise SystemExit(f"requests to {address} failed: {result}")
    return result


class Traffic:
    """A model of the ad log, and requests for rows that it has not learned."""

    def __init__(self, contest: Contest) -> None:
        self.folder = contest.inputs.folder
        self.model, fresh = self.folder / "ads.ftrl", self.folder / "fresh.csv"
        ads = Inputs(contest.ftrl, self.folder, contest.inputs.rows // 4).ads()
        self.training: Words = ["train", ads, *AD_ROLES]
        run([contest.release, *self.training, "-o", self.model])
        count = f"--rows={CANDIDATES * REQUESTS}"
        run([contest.ftrl, "generate", "--shape=ad-log", "--seed=2", count, "-o", fresh])
        with fresh.open() as file:
            self.rows = [self.typed(row) for row in csv.DictReader(file)]
        self.serve: Words = [contest.ftrl, "serve", "-q", self.model, "--port=0"]

    @staticmethod
    def typed(cells: dict[str, str]) -> Row:
        row: Row = dict(list(cells.items())[1:])
        return row | {k: float(row[k]) for k in NUMBERS} | {"segments": row["segments"].split(",")}

    def written(self, name: str, lines: Iterator[str]) -> Path:
        (self.folder / name).write_text("".join(line + "\n" for line in lines))
        return self.folder / name

    def singles(self) -> Path:
        return self.written("singles", (json.dumps({"rows": [row]}) for row in self.rows[:1000]))

    def auctions(self) -> Iterator[tuple[Row, list[Row]]]:
        """Yields each auction's context and candidates. Every second column is context."""
        shared = list(self.rows[0])[1::2]
        for first in range(0, len(self.rows), CANDIDATES):
            rows = self.rows[first : first + CANDIDATES]
            own = [{k: cell for k, cell in row.items() if k not in shared} for row in rows]
            yield {k: rows[0][k] for k in shared}, own

    def auction_bodies(self) -> Path:
        bodies = ({"context": context, "rows": rows} for context, rows in self.auctions())
        return self.written("auctions", map(json.dumps, bodies))

    def auction_triples(self) -> Path:
        def triples(row: Row) -> Iterator[str]:
            for field, cell in row.items():
                for item in cell if isinstance(cell, list) else [cell]:
                    yield f"{field}\t\t{item}" if field in NUMBERS else f"{field}\t{item}\t1"

        order = list(self.rows[0])
        whole = (context | row for context, rows in self.auctions() for row in rows)
        lines = ("\t".join(triples({k: row[k] for k in order})) for row in whole)
        return self.written("triples", lines)


def medians(results: list[dict[str, float]]) -> dict[str, float]:
    return {key: statistics.median(one[key] for one in results) for key in results[0]}


def serving(contest: Contest) -> None:
    traffic, figures = Traffic(contest), contest.figures
    singles, auctions = traffic.singles(), traffic.auction_bodies()
    python: Words = [sys.executable, Path(__file__).with_name("python_server.py"), traffic.model]
    calls: Words = [
        contest.binaries / "bench" / "score_calls",
        contest.release.with_name("libftrl.so"),
        traffic.model,
        traffic.auction_triples(),
        str(CANDIDATES),
    ]
    with server(traffic.serve) as (ours, _), server(python) as (theirs, _):
        rounds = [
            [
                load(ours, singles, 16),
                load(theirs, singles, 16),
                load(ours, auctions, 1),
                {"p50": float(run(on_core(0, calls)))},
            ]
            for _ in range(contest.runs)
        ]
    one, peer, many, released = (medians(list(results)) for results in zip(*rounds, strict=True))
    figures["one row: requests a second"] = one["rate"]
    figures["one row: requests a second, FastAPI"] = peer["rate"]
    figures["200 candidates: p50, microseconds"] = many["p50"]
    figures["200 candidates: p99, microseconds"] = many["p99"]
    figures["200 `ftrl_score` calls of the release, microseconds"] = released["p50"]
    contest.ratios["one row: times the requests of FastAPI"] = one["rate"] / peer["rate"]
    contest.ratios["200 candidates: time over the release's calls"] = many["p50"] / released["p50"]


def candidates(contest: Contest) -> None:
    traffic = Traffic(contest)
    auctions = traffic.auction_bodies()
    serving: list[Words] = []
    for factors in (0, 16):
        model = traffic.folder / f"factors-{factors}.ftrl"
        run([contest.ftrl, *traffic.training, f"--factors={factors}", "-o", model])
        serving.append([contest.ftrl, "serve", "-q", model, "--port=0"])
    with server(serving[0]) as (first, _), server(serving[1]) as (second, _):
        rounds = [[load(one, auctions, 1) for one in (first, second)] for _ in range(contest.runs)]
    linear, paired = (medians(list(results))["p50"] for results in zip(*rounds, strict=True))
    contest.figures["200 candidates, 16 factors: p50, microseconds"] = paired
    contest.ratios["200 candidates, 16 factors: p50 over the linear model's"] = paired / linear


def soak(contest: Contest) -> None:
    """Holds many connections for ten minutes, and replaces the model every second."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * SOAK_CONNECTIONS), most))
    models = [contest.inputs.folder / f"soak-{k}.export" for k in range(2)]
    traffic = Traffic(contest)
    for alpha, path in zip((0.05, 0.1), models, strict=True):
        run([contest.release, *traffic.training, f"--alpha={alpha}", "-o", traffic.model])
        run([contest.ftrl, "export", traffic.model, "-o", path])
    shutil.copy(models[0], traffic.model)
    sizes = []
    with server(traffic.serve) as (address, process), ThreadPoolExecutor() as pool:
        loading = pool.submit(load, address, traffic.singles(), SOAK_CONNECTIONS, SOAK_SECONDS)
        for path in itertools.takewhile(lambda _: not loading.done(), itertools.cycle(models)):
            Path(shutil.copy(path, traffic.folder / "next")).replace(traffic.model)
            time.sleep(1)
            sizes.append(resident_mib(process))
        metrics = urllib.request.urlopen(f"{address}/metrics").read().decode()
    contest.figures |= {
        "soak: requests, of which none failed": loading.result()["requests"],
        "soak: reloads": float(re.findall(r"(?m)^ftrl_reloads_total\S+ (\d+)", metrics)[0]),
        "soak: most MiB in the second minute": max(sizes[60:120]),
        "soak: most MiB in the last minute": max(sizes[-60:]),
    }


PARTS = [serving, candidates]

"""Benchmarks that vary the learner's settings, on Criteo-shaped rows."""

import os
import sys
from pathlib import Path

from contest import FIXED_DEFAULTS, VW_DEFAULTS, VW_TRAIN, Contest
from inputs import CROSSED_CATEGORIES, Inputs
from measure import Contender, Words, loopback_traffic, nanoseconds_per_row, race

ON_LOOPBACK = Path(__file__).with_name("on_loopback.sh")
MPIRUN = (
    "mpirun --allow-run-as-root --mca pml ob1 --mca plm_rsh_agent false"
    " --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo"
)
CROSSES = [f"--cross=i*:c{k}" for k in range(1, CROSSED_CATEGORIES + 1)]


def rows_to_cross(contest: Contest) -> Inputs:
    """Returns a quarter of the rows. Crossed, they still have more features than the full set."""
    return Inputs(contest.ftrl, contest.inputs.folder, contest.inputs.rows // 4)


def crosses(contest: Contest) -> None:
    inputs = rows_to_cross(contest)
    command: Words = [*VW_TRAIN, *VW_DEFAULTS, "-d", inputs.vw(), "-q", "ab"]
    ours = contest.training("crosses", inputs.tsv(), [*CROSSES, *FIXED_DEFAULTS])
    contest.compare(ours, contest.vw(ours.name, command, inputs.vw()))


def threads(contest: Contest) -> None:
    def crossed(name: str, flags: str) -> Contender:
        words = [*CROSSES, *FIXED_DEFAULTS, *flags.split()]
        return contest.training(name, rows_to_cross(contest).tsv(), words)

    released = contest.released(crossed("no delay", ""))
    delayed = crossed("`--delay 255`, two learners", "--delay=255 --learner-threads=2")
    one = crossed("one thread on one core", "--threads=1")
    crowded = crossed("two learners on one core", "--threads=2 --learner-threads=2")
    for pinned in (one, crowded):
        pinned.command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *pinned.command]
    race([released, delayed, one, crowded], contest.runs)
    contest.time_over(delayed, released)
    contest.time_over(crowded, one)


def mpi(contest: Contest) -> None:
    inputs = rows_to_cross(contest)
    path, program = inputs.packed(inputs.tsv()), contest.binaries / "mpi" / "ftrl-mpi"
    work: Words = ["train", path, *CROSSES, "--threads=1", "--json"]

    def job(transport: str) -> Words:
        launcher = f"{MPIRUN} --mca btl self,{transport} -n 2".split()
        return [*launcher, program, *work, "--delay=256"]

    exact = Contender("one exact thread", [contest.ftrl, *work], path)
    pairs = [
        Contender("2 ranks, shared memory", [ON_LOOPBACK, *job("vader")], path),
        Contender("2 ranks, TCP", [ON_LOOPBACK, *job("tcp")], path),
    ]
    race([exact, *pairs], contest.runs)
    for pair in pairs:
        contest.time_over(exact, pair)
    traffic = loopback_traffic(job("tcp"), ON_LOOPBACK)
    for unit, count in zip(("bytes", "packets"), traffic, strict=True):
        contest.ratios[f"2 ranks, TCP: {unit} a row"] = count / inputs.rows


def micro(contest: Contest) -> None:
    folder, times = contest.binaries / "bench", contest.nanoseconds
    narrow, wide = "bits:24/features:35", "bits:24/features:250"
    for program, pattern in [
        ("learner_benchmark", f"{narrow}/(scalar|AVX|threads)"),
        ("learner_benchmark", f"{wide}/(scalar|AVX|threads)"),
        ("parser_benchmark", "/AVX"),
        ("scorer_benchmark", "ScoreOneRow"),
    ]:
        times |= nanoseconds_per_row(folder / program, pattern, contest.runs)
    for over, under in [
        (f"exact/{wide}/threads:1", f"exact/{wide}/threads:2"),
        *((name, name.replace("AVX2", "AVX3")) for name in times if "AVX2" in name),
    ]:
        if under in times:
            contest.ratios[f"`{over}`: time over `{under}`"] = times[over] / times[under]


def tune(contest: Contest) -> None:
    path = contest.inputs.zstd(contest.inputs.tsv())
    one = contest.training("one run from zstd", path)
    grid: Words = ["--alpha=0.03,0.05,0.1,0.2", "--l1=0,1,4", "-o", contest.model]
    many = Contender("`tune`, 12 candidates", [contest.ftrl, "tune", path, "--json", *grid], path)
    race([one, many], contest.runs)
    contest.time_over(many, one)


def rules(contest: Contest) -> None:
    others = [
        "--max-weight=5",
        "--rate=global",
        "--algorithm=dual-averaging",
        "--algorithm=ogd",
    ]
    race(
        [contest.training(f"ftrl, TSV, `{flag}`", contest.inputs.tsv(), [flag]) for flag in others],
        3,
    )


def python(contest: Contest) -> None:
    tsv, parquet = contest.inputs.tsv(), contest.inputs.parquet()

    def script(name: str, word: str, path: Path) -> Contender:
        return Contender(
            name, [sys.executable, Path(__file__).with_name("peers.py"), word, path], path
        )

    text = Contender("ftrl, TSV, not saved", [contest.ftrl, "train", tsv, "--json"], tsv)
    table = script("FtrlClassifier, Arrow table", "arrow", parquet)
    file = script("FtrlClassifier, Parquet", "parquet", parquet)
    decoding = script("pyarrow, decoding that Parquet", "decode", parquet)
    race([text, table, file, decoding], contest.runs)
    peers = [
        script("datatable Ftrl, in memory", "datatable", tsv),
        script("scikit-learn SGDClassifier, TSV", "sklearn", tsv),
    ]
    race(peers, 1)
    contest.time_over(table, text)
    for peer in peers:
        contest.time_over(peer, table)


def scaling(contest: Contest) -> None:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({cores} | {2**k for k in range(cores.bit_length())})
    for name, path, flags in [
        ("TSV", contest.inputs.tsv(), []),
        ("packed", contest.inputs.packed(contest.inputs.tsv()), []),
        ("packed, crossed", contest.inputs.packed(contest.inputs.tsv()), CROSSES),
    ]:
        race(
            [
                contest.training(f"{name}, --threads {n}", path, [*flags, f"--threads={n}"])
                for n in counts
            ],
            contest.runs,
        )


PARTS = [crosses, threads, mpi, micro, tune, rules, python]

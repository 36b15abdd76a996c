"""Runs ftrl and its peers on the same generated rows, and prints Markdown tables."""

import argparse
import io
import json
import os
import sys
import tempfile
from pathlib import Path

from inputs import CROSSED_CATEGORIES, Inputs
from measure import Contender, Words, loopback_traffic, nanoseconds_per_row, race, run

VW = [sys.executable, "-m", "vowpalwabbit", "--no_stdin", "--loss_function", "logistic"]
VW_SETTINGS = "--ftrl --ftrl_alpha 0.1 --ftrl_beta 1 --l1 1 --l2 1 -b 24"
VW_TRAIN = VW + VW_SETTINGS.split()
MPIRUN = (
    "mpirun --allow-run-as-root --mca pml ob1 --mca plm isolated"
    " --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo"
)
CROSSES = [f"--cross=i*:c{k}" for k in range(1, CROSSED_CATEGORIES + 1)]
# `scaling` is run only when asked for.
PARTS = [
    "train",
    "crosses",
    "predict",
    "zstd",
    "long",
    "tune",
    "rules",
    "python",
    "mpi",
    "micro",
    "scaling",
]


class Comparison:
    """Each of PARTS is a method."""

    def __init__(self, binaries: Path, folder: Path, rows: int, runs: int) -> None:
        self.binaries, self.folder, self.runs = binaries, folder, runs
        self.ftrl = binaries / "cli" / "ftrl"
        self.inputs = Inputs(self.ftrl, folder, rows)
        self.ratios: list[tuple[str, float, str]] = []
        self.speedups: dict[str, float] = {}
        self.micro_times: dict[str, float] = {}

    def training(self, name: str, path: Path, flags: Words = ()) -> Contender:
        model = self.folder / "model.ftrl"
        return Contender(name, [self.ftrl, "train", path, "-o", model, "--json", *flags], path)

    def speedup(self, work: str, ours: Contender, theirs: Contender, target: int) -> None:
        if not (ours.log_loss and theirs.log_loss and abs(ours.log_loss - theirs.log_loss) < 0.001):
            raise SystemExit(f"{work}: the losses differ, so the two did not do the same work")
        self.speedups[work] = theirs.seconds / ours.seconds
        self.ratios.append((f"{work}: times as fast", self.speedups[work], f"{target} or more"))

    def train(self) -> None:
        text = self.inputs.vw()
        cache = self.inputs.made(
            "vw.cache", lambda path: run([*VW_TRAIN, "-d", text, "--cache_file", path])
        )
        vw = Contender("Vowpal Wabbit, text", [*VW_TRAIN, "-d", text], text)
        cached = Contender(
            "Vowpal Wabbit, cache", [*VW_TRAIN, "-d", text, "--cache_file", cache], cache
        )
        tsv = self.training("ftrl, TSV", self.inputs.tsv())
        same = self.training("ftrl, VW text", text)
        packed = self.training("ftrl, packed", self.inputs.packed())
        race([vw, tsv, same, cached, packed], self.runs)
        self.speedup("train from TSV", tsv, vw, 12)
        self.speedup("train from the same VW text", same, vw, 9)
        self.speedup("train packed, against VW text", packed, vw, 20)
        self.speedup("train packed, against VW cache", packed, cached, 15)

    def crosses(self) -> None:
        text = self.inputs.vw()
        vw = Contender("Vowpal Wabbit, crossed", [*VW_TRAIN, "-d", text, "-q", "ab"], text)
        ours = self.training("ftrl, TSV, crossed", self.inputs.tsv(), CROSSES)
        race([vw, ours], self.runs)
        self.speedup("train with crosses", ours, vw, 8)

    def predict(self) -> None:
        text, tsv, out = self.inputs.vw(), self.inputs.tsv(), self.folder / "predictions"
        theirs = self.inputs.made("vw.model", lambda path: run([*VW_TRAIN, "-d", text, "-f", path]))
        model = self.inputs.made("ftrl", lambda path: run([self.ftrl, "train", tsv, "-o", path]))
        flags: Words = ["-t", "-i", theirs, "-d", text, "--link", "logistic", "-p", out]
        vw = Contender("Vowpal Wabbit, predict", [*VW, *flags], text)
        ours = Contender("ftrl, predict", [self.ftrl, "predict", model, tsv, "-o", out], tsv)
        ours.log_loss = json.loads(run([self.ftrl, "eval", model, tsv, "--json", "-q"]))["log_loss"]
        race([vw, ours], self.runs)
        self.speedup("predict from TSV", ours, vw, 12)

    def zstd(self) -> None:
        path = self.inputs.zstd()
        floor = Contender("zstd -t", ["zstd", "-t", path], path)
        ours = self.training("ftrl, one zstd frame", path)
        race([floor, ours], 2 * self.runs)
        self.ratios.append(
            ("zstd: time over `zstd -t`", ours.seconds / floor.seconds, "1.15 or less")
        )
        size = self.inputs.packed().stat().st_size / path.stat().st_size
        self.ratios.append(("packed: size over zstd text", size, "1.5 or less"))

    def long(self) -> None:
        path = Inputs(self.ftrl, self.folder, 10 * self.inputs.rows).tsv()
        short = self.training("ftrl, TSV, beside the next", self.inputs.tsv())
        long = self.training("ftrl, TSV, ten times the rows", path)
        race([short, long], self.runs)
        path.unlink()
        self.ratios.append(
            ("ten times the rows: rate", 10 * short.seconds / long.seconds, "0.9 or more")
        )

    def tune(self) -> None:
        path = self.inputs.zstd()
        one = self.training("ftrl, zstd, beside the next", path)
        grid = ["--alpha=0.03,0.05,0.1,0.2", "--l1=0,1,4", "-o", str(self.folder / "model.ftrl")]
        many = Contender(
            "ftrl tune, 12 candidates", [self.ftrl, "tune", path, "--json", *grid], path
        )
        race([one, many], self.runs)
        share = many.seconds / (12 * one.seconds)
        self.ratios.append(("tune: time over 12 train runs", share, "0.25 or less"))

    def rules(self) -> None:
        others = [
            "--max-weight=5",
            "--rate=global",
            "--algorithm=dual-averaging",
            "--algorithm=ogd",
        ]
        race(
            [self.training(f"ftrl, TSV, `{flag}`", self.inputs.tsv(), [flag]) for flag in others], 3
        )

    def python(self) -> None:
        tsv, parquet = self.inputs.tsv(), self.inputs.parquet()

        def script(name: str, word: str, path: Path) -> Contender:
            return Contender(
                name, [sys.executable, Path(__file__).with_name("peers.py"), word, path], path
            )

        text = Contender("ftrl, TSV, not saved", [self.ftrl, "train", tsv, "--json"], tsv)
        table = script("FtrlClassifier, Arrow table", "arrow", parquet)
        file = script("FtrlClassifier, Parquet", "parquet", parquet)
        decoding = script("pyarrow, decoding that Parquet", "decode", parquet)
        race([text, table, file, decoding], self.runs)
        peers = [
            script("datatable Ftrl, in memory", "datatable", tsv),
            script("scikit-learn SGDClassifier, TSV", "sklearn", tsv),
        ]
        race(peers, 1)
        self.ratios += [
            ("Arrow: time over TSV", table.seconds / text.seconds, "1 or less"),
            (
                "Parquet less decoding: time over TSV",
                (file.seconds - decoding.seconds) / text.seconds,
                "1 or less",
            ),
            ("Arrow: times as fast as datatable", peers[0].seconds / table.seconds, "10 or more"),
            (
                "Arrow: times as fast as scikit-learn",
                peers[1].seconds / table.seconds,
                "10 or more",
            ),
        ]

    def mpi(self) -> None:
        path, program = self.inputs.packed(), self.binaries / "mpi" / "ftrl-mpi"
        work: Words = ["train", path, *CROSSES, "--delay=256", "--threads=1", "--json"]

        def job(name: str, ranks: int, transport: str) -> Contender:
            launcher = f"{MPIRUN} --mca btl self,{transport} -n {ranks}".split()
            return Contender(name, [*launcher, program, *work], path)

        one = job("ftrl-mpi, 1 rank", 1, "vader")
        pairs = [job("2 ranks, shared memory", 2, "vader"), job("2 ranks, TCP", 2, "tcp")]
        before = loopback_traffic()
        race([one, *pairs], self.runs)
        for pair in pairs:
            self.ratios.append(
                (f"{pair.name}: times as fast", one.seconds / pair.seconds, "1.4 or more")
            )
        for unit, start, end in zip(("bytes", "packets"), before, loopback_traffic(), strict=True):
            self.ratios.append(
                (
                    f"2 ranks, TCP: {unit} a row",
                    (end - start) / len(one.times) / self.inputs.rows,
                    "",
                )
            )

    def micro(self) -> None:
        program, times = self.binaries / "bench" / "learner_benchmark", self.micro_times
        narrow, wide = "bits:24/features:35", "bits:24/features:250"
        for shape in (narrow, wide):
            times |= nanoseconds_per_row(program, f"{shape}/(scalar|AVX|threads)", 2 * self.runs)
        times |= nanoseconds_per_row(program.with_name("parser_benchmark"), "Parse", self.runs)
        times |= nanoseconds_per_row(program.with_name("scorer_benchmark"), "ScoreOneRow", 3)
        best = "AVX3" if f"update/{narrow}/AVX3" in times else "AVX2"
        for name, over, under, target in [
            (
                "update over floor, 35 features",
                f"update/{narrow}/{best}",
                f"floor/{narrow}/scalar",
                "1.6 or less",
            ),
            (
                "update over floor, 250 features",
                f"update/{wide}/{best}",
                f"floor/{wide}/scalar",
                "1.6 or less",
            ),
            ("AVX2 over AVX-512", f"update/{narrow}/AVX2", f"update/{narrow}/AVX3", "1.3 or less"),
            (
                "two learners: times as fast as one",
                f"update/{wide}/{best}",
                f"delayed/{wide}/threads:2",
                "1.5 or more",
            ),
        ]:
            if over in times and under in times:
                self.ratios.append((name, times[over] / times[under], target))

    def scaling(self) -> None:
        cores = len(os.sched_getaffinity(0))
        counts = sorted({cores} | {2**k for k in range(cores.bit_length())})
        for name, path, flags in [
            ("TSV", self.inputs.tsv(), []),
            ("packed", self.inputs.packed(), []),
            ("packed, crossed, --delay 32", self.inputs.packed(), [*CROSSES, "--delay=32"]),
        ]:
            race(
                [
                    self.training(f"{name}, --threads {n}", path, [*flags, f"--threads={n}"])
                    for n in counts
                ],
                self.runs,
            )


def draw_chart(speedups: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(speedups), list(speedups.values())), fmt=" %.1f")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as Vowpal Wabbit")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--runs", type=int, default=5, help="of each contender; default 5")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS[:-1])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the inputs")
    parser.add_argument("--chart", type=Path, help="a PNG file to draw the speed-ups in")
    options = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        comparison = Comparison(options.bin, folder, options.rows, options.runs)
        print("| Run | Median seconds | Range | Peak MiB | Log loss |\n|---|---|---|---|---|")
        for part in options.only:
            getattr(comparison, part)()
    if comparison.micro_times:
        print("\n| Microbenchmark | ns a row |\n|---|---|")
        for name, time in sorted(comparison.micro_times.items()):
            print(f"| `{name}` | {time:.0f} |")
    print("\n| Ratio of medians | Measured | Target |\n|---|---|---|")
    for name, ratio, target in comparison.ratios:
        print(f"| {name} | {ratio:.2f} | {target} |")
    if options.chart:
        draw_chart(comparison.speedups, options.chart)


if __name__ == "__main__":
    main()

"""Runs ftrl, its last release and its peers on the same rows, and prints Markdown tables."""

import argparse
import io
import sys
import tempfile
from pathlib import Path

import daily
import defaults
import factors
import learning
import live
import reading
import serving
from contest import Contest
from inputs import Inputs

USUAL_PARTS = {
    part.__name__: part
    for module in (reading, defaults, learning, factors, daily, serving, live)
    for part in module.PARTS
}
LONG_PARTS = (learning.scaling, serving.soak, *live.LONG_PARTS)
PARTS = USUAL_PARTS | {part.__name__: part for part in LONG_PARTS}


def print_table(heads: str, rows: dict[str, float], digits: int) -> None:
    if rows:
        print(f"\n| {heads} |\n|---|---|")
    for name, figure in rows.items():
        print(f"| {name} | {figure:.{digits}f} |")


def print_models(models: dict[str, tuple[float, float, int]]) -> None:
    if models:
        print("\n| Data | Test log loss | Calibration | Nonzero weights |\n|---|---|---|---|")
    for name, (loss, calibration, weights) in models.items():
        print(f"| {name} | {loss:.4f} | {calibration:.3f} | {weights:,} |")


def draw_chart(speedups: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.2), layout="constrained")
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
    parser.add_argument("--release", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--runs", type=int, default=5, help="of each contender; default 5")
    parser.add_argument("--peer-runs", type=int, default=5, help="the most of Vowpal Wabbit")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=USUAL_PARTS)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the inputs")
    parser.add_argument("--chart", type=Path, help="a PNG file to draw the speed-ups in")
    options = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        # The release writes the files that both read, since it cannot read later versions.
        inputs = Inputs(options.release, folder, options.rows)
        contest = Contest(options.bin, options.release, inputs, options.runs, options.peer_runs)
        print("| Run | Median seconds | Range | Peak MiB | Log loss |\n|---|---|---|---|---|")
        for part in options.only:
            PARTS[part](contest)
    print_table("Work | Nanoseconds a row", dict(sorted(contest.nanoseconds.items())), 0)
    print_models(contest.models)
    print_table("Work | Figure", contest.figures, 1)
    print_table("Work | Ratio of medians", contest.ratios, 2)
    print_table("Work | Times as fast as Vowpal Wabbit", contest.speedups, 1)
    if options.chart:
        draw_chart(contest.speedups, options.chart)


if __name__ == "__main__":
    main()

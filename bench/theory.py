"""Runs the experiments of docs/theory.md: prints its tables, and draws its charts."""

import argparse
import io
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from contest import FIXED_DEFAULTS
from matplotlib.figure import Figure

# The experiments vary the other rates themselves.
FIXED = [flag for flag in FIXED_DEFAULTS if not flag.startswith(("--alpha", "--l1", "--l2"))]
ALPHAS = [0.001 * 2 ** (k / 2) for k in range(27)]
PENALTIES = {
    "ftrl-proximal": [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32],
    "dual-averaging": [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32],
    "ogd": [0] + [1e-6 * 2**k for k in range(13)],
}


def show_regret(binaries: Path, charts: Path) -> None:
    printed = subprocess.check_output([binaries / "bench" / "regret_table"], text=True)
    table = pd.read_csv(io.StringIO(printed))
    figure = Figure(figsize=(13, 5.6), layout="constrained")
    panels = figure.subplots(2, 5, sharex=True, sharey=True).flat
    print("| Learner |", " | ".join(table.sequence.unique()), "|\n|---|---|---|---|---|")
    for axes, (learner, runs) in zip(panels, table.groupby("learner", sort=False), strict=True):
        ratios = []
        for sequence, run in runs.groupby("sequence", sort=False):
            (line,) = axes.loglog(run.rounds, run.regret.clip(lower=0.1), label=sequence)
            axes.loglog(run.rounds, run.bound, "--", color=line.get_color(), linewidth=0.8)
            ratios.append(f"{run.worst_ratio.max():.2f}")
        axes.set_title(learner, fontsize=10)
        print(f"| {learner} |", " | ".join(ratios), "|")
    figure.axes[0].legend(fontsize=8)
    figure.supxlabel("rounds")
    figure.supylabel("regret (solid) and its bound (dashed)")
    figure.savefig(charts / "regret.png", dpi=80)


def tuned(ftrl: Path, train: Path, test: Path, flags: str) -> dict[str, Any]:
    """Chooses alpha by progressive loss, and then measures on the test file."""
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model"
        alphas = ",".join(f"{alpha:.3g}" for alpha in ALPHAS)
        words = f"--format criteo --bits 22 --alpha {alphas} {flags} --json -q".split() + FIXED
        result = json.loads(subprocess.check_output([ftrl, "tune", train, "-o", model, *words]))
        held_out = subprocess.check_output([ftrl, "eval", model, test, "--json", "-q"])
    return {**result["candidates"][0], "test": json.loads(held_out)}


def compare_rates(ftrl: Path, train: Path, test: Path) -> None:
    print("\n| Rate | alpha | Log loss | 1 - AUC | Test log loss | Test 1 - AUC |")
    print("|---|---|---|---|---|---|")
    for rate in ("per-coordinate", "global", "inverse-sqrt", "constant"):
        best = tuned(ftrl, train, test, f"--rate {rate} --l1 0 --l2 0")
        cells = [f"{m['log_loss']:.5f} | {1 - m['auc']:.5f}" for m in (best, best["test"])]
        print(f"| `{rate}` | {best['alpha']} |", " | ".join(cells), "|")


def compare_sparsity(ftrl: Path, train: Path, test: Path, charts: Path) -> None:
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = figure.subplots()
    print("\n| Algorithm | l1 | alpha | Nonzero weights | Log loss | Test log loss |")
    print("|---|---|---|---|---|---|")
    for algorithm, penalties in PENALTIES.items():
        runs = [
            tuned(ftrl, train, test, f"--algorithm {algorithm} --l1 {l1} --l2 0")
            for l1 in penalties
        ]
        for run in runs:
            losses = f"{run['log_loss']:.5f} | {run['test']['log_loss']:.5f}"
            settings = f"`{algorithm}` | {run['l1']:g} | {run['alpha']}"
            print(f"| {settings} | {run['nonzero_weights']:,} | {losses} |")
        sizes = [run["nonzero_weights"] for run in runs]
        axes.semilogx(sizes, [run["log_loss"] for run in runs], ".-", label=algorithm)
    axes.set(xlabel="nonzero weights", ylabel="progressive log loss")
    axes.legend()
    figure.savefig(charts / "sparsity.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev theory", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--charts", type=Path, default=Path("docs"), help="default: docs")
    parser.add_argument("--criteo", type=Path, nargs=2, metavar=("TRAIN", "TEST"))
    options = parser.parse_args()
    show_regret(options.bin, options.charts)
    if options.criteo:
        ftrl, (train, test) = options.bin / "cli" / "ftrl", options.criteo
        compare_rates(ftrl, train, test)
        compare_sparsity(ftrl, train, test, options.charts)


if __name__ == "__main__":
    main()

"""The programs, inputs and results that all benchmarks in a comparison share."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from inputs import Inputs
from measure import Contender, Words, race

VW = [sys.executable, "-m", "vowpalwabbit", "--no_stdin", "--loss_function", "logistic"]
VW_TRAIN = VW + "--ftrl --ftrl_beta 1 -b 24".split()
VW_DEFAULTS = "--ftrl_alpha 0.1 --l1 1 --l2 1".split()
# These flags turn off every default that depends on the rows. They give the model of the last
# release, and of Vowpal Wabbit under the flags above.
FIXED_DEFAULTS = "--alpha=0.1 --beta=1 --l1=1 --l2=1 --no-infer --order=given --no-recenter".split()


@dataclass
class Contest:
    binaries: Path
    release: Path
    inputs: Inputs
    runs: int
    peer_runs: int
    ratios: dict[str, float] = field(default_factory=dict)
    speedups: dict[str, float] = field(default_factory=dict)  # Relative to Vowpal Wabbit.
    nanoseconds: dict[str, float] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)  # Each key names its unit.
    # The test log loss, the test calibration and the number of nonzero weights.
    models: dict[str, tuple[float, float, int]] = field(default_factory=dict)

    @property
    def ftrl(self) -> Path:
        return self.binaries / "cli" / "ftrl"

    @property
    def model(self) -> Path:
        return self.inputs.folder / "model.ftrl"

    def training(self, name: str, path: Path, flags: Words = ()) -> Contender:
        return Contender(name, [self.ftrl, "train", path, "-o", self.model, "--json", *flags], path)

    def vw(self, name: str, command: Words, reads: Path) -> Contender:
        return Contender(f"{name}, Vowpal Wabbit", command, reads, most_runs=self.peer_runs)

    def released(self, ours: Contender) -> Contender:
        """Returns the same run by the release, which behaves as FIXED_DEFAULTS with no flags."""
        words = [word for word in ours.command[1:] if word not in FIXED_DEFAULTS]
        return Contender(f"{ours.name}, the release", [self.release, *words], ours.reads)

    def compare(self, ours: Contender, vw: Contender | None = None) -> None:
        """Times `ours` against the last release, and against `vw` if it is given."""
        released = self.released(ours)
        race([ours, released, *([vw] if vw else [])], self.runs)
        if ours.fingerprint is None or ours.fingerprint != released.fingerprint:
            raise SystemExit(f"{ours.name}: the release gives another fingerprint")
        self.speed_over_release(ours, released)
        if vw is None:
            return
        if not (ours.log_loss and vw.log_loss and abs(ours.log_loss - vw.log_loss) < 0.001):
            raise SystemExit(f"{ours.name}: the losses differ, so the two did other work")
        self.speedups[ours.name] = vw.seconds / ours.seconds

    def speed_over_release(self, ours: Contender, released: Contender) -> None:
        self.ratios[f"{ours.name}: times as fast as the release"] = released.seconds / ours.seconds

    def time_over(self, slower: Contender, base: Contender) -> None:
        self.ratios[f"{slower.name}: time over {base.name}"] = slower.seconds / base.seconds

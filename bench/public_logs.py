"""Public click logs, as they are or repeated to the size of the generated ones."""

import csv
import gzip
import io
import math
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from inputs import Inputs

FOLDER = Path(os.environ.get("FTRL_DATA", "../shared/data"))
AVAZU_TRAINING_ROWS = 8000


def split_avazu(folder: Path) -> tuple[Path, Path]:
    header, *rows = gzip.decompress((FOLDER / "avazu-train.csv.gz").read_bytes()).splitlines(True)
    first, later = folder / "avazu-first.csv", folder / "avazu-later.csv"
    first.write_bytes(b"".join([header, *rows[:AVAZU_TRAINING_ROWS]]))
    later.write_bytes(b"".join([header, *rows[AVAZU_TRAINING_ROWS:]]))
    return first, later


def train_and_test_files(folder: Path) -> dict[str, tuple[Path, Path]]:
    """Returns the logs that have test rows. Avazu's two parts are written to `folder`."""
    return {
        name: (next(FOLDER.glob(f"{name}-train.*")), next(FOLDER.glob(f"{name}-test.*")))
        for name in ("criteo", "frappe", "ebnerd", "a9a", "rcv1")
    } | {"avazu": split_avazu(folder)}


def bucket(cell: str) -> str:
    number = float(cell)
    return str(int(number)) if number in (0, 1, 2) else f"2^{math.floor(math.log2(number))}"


@dataclass
class PublicLog:
    """A public click log. If it has no `label`, the file is already VW text."""

    name: str
    file: str
    label: str = ""
    ignore: str = ""
    bucket: str = ""
    multi: str = ""

    def flags(self) -> list[str]:
        roles = {role: getattr(self, role) for role in ("label", "ignore", "bucket", "multi")}
        return [f"--{role}={columns}" for role, columns in roles.items() if columns]

    def text(self) -> bytes:
        return subprocess.check_output(["zstd", "-dcf", FOLDER / self.file])

    def as_vw(self) -> bytes:
        """Returns the same features as VW text, in one namespace, with a letter per column."""
        lines = []
        for row in csv.DictReader(io.StringIO(self.text().decode())):
            words = ["1 |a" if row.pop(self.label) in ("1", "True") else "-1 |a"]
            for place, (column, cell) in enumerate(row.items()):
                if not cell or column in self.ignore.split(","):
                    continue
                names = cell.split(",") if column == self.multi else [cell]
                if column in self.bucket.split(","):
                    names = [bucket(cell)]
                words += [chr(ord("a") + place) + name for name in names]
            lines.append(" ".join(words) + "\n")
        return "".join(lines).encode()

    def files(self, inputs: Inputs) -> tuple[Path, Path]:
        """Returns the input files for ftrl and for Vowpal Wabbit."""
        if not self.label:
            # These rows are long, so a quarter as many make a file of the same size.
            path = inputs.repeated(f"{self.name}.vw", b"", self.text(), inputs.rows // 4)
            return path, path
        header, _, body = self.text().partition(b"\n")
        return (
            inputs.repeated(f"{self.name}.csv", header + b"\n", body, inputs.rows),
            inputs.repeated(f"{self.name}.vw", b"", self.as_vw(), inputs.rows),
        )


PUBLIC_LOGS = [
    PublicLog("Avazu", "avazu-train.csv.gz", "click", ignore="id"),
    PublicLog(
        "iPinYou", "ipinyou-train.csv", "IsClick", "BidID", "BiddingPrice,PayingPrice", "UserTag"
    ),
    PublicLog("EB-NeRD", "ebnerd-train.csv.zst", "click", ignore="impression,time"),
    PublicLog("RCV1", "rcv1-train.vw.zst"),
]

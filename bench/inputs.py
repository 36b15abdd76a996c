"""The same generated rows in each form that a contender reads, made on first use."""

import re
from collections.abc import Callable
from pathlib import Path

from measure import run

# The categories that are crossed with the 13 counts, for about 230 features a row.
CROSSED_CATEGORIES = 18
COLUMNS = [f"i{k}" for k in range(1, 14)] + [f"c{k}" for k in range(1, 27)]


def regroup_namespaces(source: Path, target: Path) -> None:
    """Vowpal Wabbit is faster on three namespaces than on one for each column."""
    last_crossed = re.compile(rb"( c%d_\w+)" % CROSSED_CATEGORIES)
    with source.open("rb") as lines, target.open("wb") as out:
        while chunk := lines.read(1 << 18) + lines.readline():
            for column in map(str.encode, COLUMNS):
                chunk = chunk.replace(b"|%s " % column, column + b"_")
            chunk = last_crossed.sub(rb"\1 |c", chunk.replace(b" c1_", b" |b c1_"))
            chunk = (b"\n" + chunk).replace(b"\n1 ", b"\n1 |a ").replace(b"\n-1 ", b"\n-1 |a ")
            out.write(chunk[1:])


class Inputs:
    def __init__(self, ftrl: Path, folder: Path, rows: int) -> None:
        self.ftrl, self.folder, self.rows = ftrl, folder, rows

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / f"{self.rows}-{name}"
        if not path.exists():
            try:
                make(path)
            except BaseException:
                path.unlink(missing_ok=True)
                raise
        return path

    def generated(self, name: str) -> Path:
        command = [str(self.ftrl), "generate", "--rows", str(self.rows), "-o"]
        return self.made(name, lambda path: run([*command, path]))

    def tsv(self) -> Path:
        return self.generated("rows.criteo")

    def zstd(self) -> Path:
        return self.made("rows.criteo.zst", lambda path: run(["zstd", self.tsv(), "-o", path]))

    def packed(self) -> Path:
        return self.made("rows.pack", lambda path: run([self.ftrl, "pack", self.tsv(), "-o", path]))

    def parquet(self) -> Path:
        import pyarrow.csv as csv
        import pyarrow.parquet as pq

        def make(path: Path) -> None:
            reading = csv.ReadOptions(column_names=["label", *COLUMNS])
            types = {name: "string" for name in COLUMNS if name[0] == "c"}
            converting = csv.ConvertOptions(column_types=types, strings_can_be_null=True)
            table = csv.read_csv(self.tsv(), reading, csv.ParseOptions(delimiter="\t"), converting)
            pq.write_table(table, path)

        return self.made("rows.parquet", make)

    def vw(self) -> Path:
        def make(path: Path) -> None:
            by_column = self.generated("columns.vw")
            regroup_namespaces(by_column, path)
            by_column.unlink()

        return self.made("rows.vw", make)

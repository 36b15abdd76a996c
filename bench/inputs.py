"""Generates the benchmark rows, on first use, in each format that a contender reads."""

import csv
import itertools
import random
import re
import shutil
import string
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

from measure import Words, run

# The categories that are crossed with the 13 counts, for about 230 features a row.
CROSSED_CATEGORIES = 18
COLUMNS = [f"i{k}" for k in range(1, 14)] + [f"c{k}" for k in range(1, 27)]
AD_ROLES = ["--bucket=price,age", "--multi=segments"]
SMALL_FILES = 20_000
SWEEP_COLUMNS = 20


def quote_cells(source: Path, target: Path) -> None:
    with source.open(newline="") as rows, target.open("w", newline="") as out:
        csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(csv.reader(rows))


def add_times(source: Path, target: Path) -> None:
    """Copies a CSV file, adding a first column of ISO timestamps that increase over weeks."""
    start, step = datetime(2024, 3, 20), timedelta(milliseconds=437)
    with source.open() as lines, target.open("w") as out:
        out.write("ts," + lines.readline())
        for row, line in enumerate(lines):
            out.write(f"{(start + row * step).isoformat(timespec='milliseconds')}Z,{line}")


def join_ad_namespaces(source: Path, target: Path) -> None:
    """Puts the columns in one namespace, with one-letter prefixes, and the list in another."""
    with source.open("rb") as lines, target.open("wb") as out:
        columns = re.findall(rb"\|\w+ ", lines.readline())[:-1]
        lines.seek(0)
        while chunk := lines.read(1 << 18) + lines.readline():
            for place, column in enumerate(columns):
                chunk = chunk.replace(column, b"%c" % (ord("a") + place) if place else b"|a ")
            out.write(chunk)


def regroup_namespaces(source: Path, target: Path) -> None:
    """Regroups the columns into three namespaces, on which Vowpal Wabbit is faster."""
    last_crossed = re.compile(rb"( c%d_\w+)" % CROSSED_CATEGORIES)
    with source.open("rb") as lines, target.open("wb") as out:
        while chunk := lines.read(1 << 18) + lines.readline():
            for column in map(str.encode, COLUMNS):
                chunk = chunk.replace(b"|%s " % column, column + b"_")
            chunk = last_crossed.sub(rb"\1 |c", chunk.replace(b" c1_", b" |b c1_"))
            chunk = (b"\n" + chunk).replace(b"\n1 ", b"\n1 |a ").replace(b"\n-1 ", b"\n-1 |a ")
            out.write(chunk[1:])


def fold_ffm_indices(source: Path, target: Path) -> None:
    """Reduces indices modulo 2^18, because an FFM stores a vector for each index and field."""
    with source.open("rb") as lines, target.open("wb") as out:
        for line in lines:
            out.write(re.sub(rb":(\d+):", lambda found: b":%d:" % (int(found[1]) % 2**18), line))


class Inputs:
    def __init__(self, ftrl: Path, folder: Path, rows: int) -> None:
        self.ftrl, self.folder, self.rows = ftrl, folder, rows

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / f"{self.rows}-{name}"
        if not path.exists():
            try:
                make(path)
            except BaseException:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
                raise
        return path

    def repeated(self, name: str, header: bytes, body: bytes, rows: int) -> Path:
        def make(path: Path) -> None:
            lines = itertools.cycle(line + b"\n" for line in body.rstrip(b"\n").split(b"\n"))
            with path.open("wb") as out:
                out.write(header)
                out.writelines(itertools.islice(lines, rows))

        return self.made(name, make)

    def generated(self, name: str, shape: str = "criteo") -> Path:
        command = [str(self.ftrl), "generate", f"--rows={self.rows}", f"--shape={shape}", "-o"]
        return self.made(name, lambda path: run([*command, path]))

    def rewritten(self, name: str, shape: str, rewrite: Callable[[Path, Path], None]) -> Path:
        def make(path: Path) -> None:
            source = self.generated(f"source-{name}", shape)
            rewrite(source, path)
            source.unlink()

        return self.made(name, make)

    def tsv(self) -> Path:
        return self.generated("rows.criteo")

    def vw(self) -> Path:
        return self.rewritten("rows.vw", "criteo", regroup_namespaces)

    def ffm(self) -> Path:
        return self.rewritten("rows.ffm", "criteo", fold_ffm_indices)

    def ads(self) -> Path:
        return self.generated("ads.csv", "ad-log")

    def ads_vw(self) -> Path:
        return self.rewritten("ads.vw", "ad-log", join_ad_namespaces)

    def ads_quoted(self) -> Path:
        return self.made("quoted.csv", lambda path: quote_cells(self.ads(), path))

    def ads_timed(self) -> Path:
        return self.made("timed.csv", lambda path: add_times(self.ads(), path))

    def zstd(self, source: Path) -> Path:
        name = source.name.partition("-")[2] + ".zst"
        return self.made(name, lambda path: run(["zstd", source, "-o", path]))

    def gzip(self, source: Path) -> Path:
        name = source.name.partition("-")[2] + ".gz"
        return self.made(name, lambda path: run(["sh", "-c", 'gzip -1 <"$0" >"$1"', source, path]))

    def packed(self, source: Path, flags: Words = (), packer: Path | None = None) -> Path:
        """Returns `source` as packed by `packer`, which defaults to the program that generates."""
        name = source.name.partition("-")[2] + (".new.pack" if packer else ".pack")
        command: Words = [packer or self.ftrl, "pack", source, *flags, "-o"]
        return self.made(name, lambda path: run([*command, path]))

    def wide(self, columns: int) -> Path:
        """Returns a quarter of the rows, with that many columns of 1,000 names under Zipf's law."""
        draw = random.Random(1)
        names = [f"{k:x}" for k in range(1000)]
        weights = list(itertools.accumulate(1 / (k + 1) for k in range(len(names))))
        header = ",".join(["click", *(f"c{k}" for k in range(columns))]) + "\n"
        body = "\n".join(
            ",".join([draw.choice("01"), *draw.choices(names, cum_weights=weights, k=columns)])
            for _ in range(50_000)
        )
        return self.repeated(f"wide-{columns}.csv", header.encode(), body.encode(), self.rows // 4)

    def small_files(self) -> Path:
        """Returns a folder that holds the ad log, split into SMALL_FILES files."""

        def make(folder: Path) -> None:
            folder.mkdir()
            with self.ads().open("rb") as lines:
                header = lines.readline()
                for part in range(SMALL_FILES):
                    rows = itertools.islice(lines, -(-self.rows // SMALL_FILES))
                    (folder / f"{part}.csv").write_bytes(header + b"".join(rows))

        return self.made("small", make)

    def small_zstd_files(self) -> Path:
        def make(folder: Path) -> None:
            folder.mkdir()
            run(["zstd", "-r", self.small_files(), "--output-dir-flat", folder])

        return self.made("small-zstd", make)

    def small_packed_files(self) -> Path:
        def make(folder: Path) -> None:
            folder.mkdir()
            commands: list[Words] = [
                [self.ftrl, "pack", part, *AD_ROLES, "-o", folder / f"{part.stem}.pack"]
                for part in self.small_files().iterdir()
            ]
            with ThreadPoolExecutor() as pool:
                list(pool.map(run, commands))

        return self.made("small-packed", make)

    def sweep(self, cell_bytes: int, quoted_share: float, rows: int) -> Path:
        """Returns a file of SWEEP_COLUMNS columns, each with 50 names of `cell_bytes` bytes."""
        draw = random.Random(1)
        names = ["".join(draw.choices(string.ascii_letters, k=cell_bytes)) for _ in range(50)]
        lines = [",".join(["click", *COLUMNS[:SWEEP_COLUMNS]])]
        for _ in range(10_000):
            cells = draw.choices(names, k=SWEEP_COLUMNS)
            cells = [f'"{cell}"' if draw.random() < quoted_share else cell for cell in cells]
            lines.append(",".join([draw.choice("01"), *cells]))
        header, _, body = "\n".join(lines).encode().partition(b"\n")
        return self.repeated(f"sweep-{cell_bytes}-{quoted_share}.csv", header + b"\n", body, rows)

    def parquet(self) -> Path:
        import pyarrow.csv as pc
        import pyarrow.parquet as pq

        def make(path: Path) -> None:
            reading = pc.ReadOptions(column_names=["label", *COLUMNS])
            types = {name: "string" for name in COLUMNS if name[0] == "c"}
            converting = pc.ConvertOptions(column_types=types, strings_can_be_null=True)
            table = pc.read_csv(self.tsv(), reading, pc.ParseOptions(delimiter="\t"), converting)
            pq.write_table(table, path)

        return self.made("rows.parquet", make)

    def ads_parquet(self) -> Path:
        import pyarrow.csv as pc
        import pyarrow.parquet as pq

        return self.made("ads.parquet", lambda path: pq.write_table(pc.read_csv(self.ads()), path))

"""Scores CSV rows from a text export, without ftrl: score_export.py EXPORT ROWS.csv."""

import bisect
import csv
import itertools
import json
import math
import operator
import re
import struct
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from xxhash import xxh3_64_intdigest as xxh3

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?"}
UNIX = {"unix": 1, "unix-ms": 1e3, "unix-us": 1e6}

# Maps each field to its features, as a dictionary from hash to value.
Fields = dict[str, dict[int, float]]


def categories(items: list[str], missing: list[str]) -> list[tuple[str, float]]:
    items = [item.strip(" \t\r") for item in items]
    items = [item for item in items if item and item not in missing]
    items = [item.lower() if item.lower() in ("true", "false") else item for item in items]
    return [(re.sub(r"^(-?[0-9]+)\.0+$", r"\1", item), 1) for item in items]


def features(column: dict[str, Any], cell: str, dialect: dict[str, Any]) -> list[tuple[str, float]]:
    role, missing = column["role"], dialect.get("missing", [])
    if role == "CATEGORY":
        return categories([cell], missing)
    if role == "MULTI":
        own = dict(entry.rsplit("=", 1) for entry in dialect.get("separators", []))
        separators = own.get(column["name"], [dialect.get("multi_separator", ",")])
        return categories(re.split("|".join(map(re.escape, separators)), cell), missing)
    text = cell.strip().lower()
    if role not in ("NUMERIC", "BUCKET") or text in MISSING or re.fullmatch("#.*[!?]", text):
        return []
    # Amounts such as $1,200 are numbers to ftrl, so float() is left to refuse them.
    is_word = not re.fullmatch(r"[^a-z%]*[0-9][^a-z%]*|[-+]?[0-9.]+e[-+]?[0-9]+", text)
    limit = 3.4e38 if role == "NUMERIC" else sys.float_info.max
    if column.get("lenient") and (is_word or abs(float(cell)) > limit):
        return categories([cell], missing)
    x = float(cell)
    if role == "NUMERIC" and not (column.get("lenient") and abs(x) > 50):
        return [("", x)]
    power = f"{'-' if x < 0 else ''}2^{math.frexp(x)[1] - 1}"
    return [(str(int(x)) if abs(x) in (0, 1, 2) else power, 1)]


def hour_and_weekday(cell: str, dialect: dict[str, str], lenient: bool) -> tuple[str, str]:
    """Without a stored pattern or unit, this example reads only ISO 8601."""
    form, zone = dialect.get("time_format", "iso"), ZoneInfo(dialect.get("time_zone", "UTC"))
    form = form if form in UNIX or "%" in form else "iso"
    if cell.lower() in MISSING | {"nat"} or (lenient and not re.search("[0-9]", cell)):
        return "", ""
    if form in UNIX:
        time = datetime.fromtimestamp(float(cell) // UNIX[form], zone)
    else:
        time = datetime.fromisoformat(cell) if form == "iso" else datetime.strptime(cell, form)
    time = time.astimezone(zone) if time.tzinfo else time
    has_hour = len(cell) > 10 if form == "iso" else form in UNIX or re.search("%[HITR]", form)
    return str(time.hour) if has_hour else "", str(time.isoweekday())


class Export:
    def __init__(self, path: str) -> None:
        with open(path, encoding="utf-8") as file:
            title, first, _, *table, checksum, end = file.read().splitlines()
        assert end == f"# end, weights: {len(table)}", "the export has lost lines"
        self.header: dict[str, Any] = json.loads(first[1:])
        assert "history" not in self.header["schema"], "a model with --history needs ftrl"
        self.weights: dict[int, float] = {}
        # The keys are a group of eight factors, and then a field and a term, or a slot.
        self.fields: dict[tuple[int, ...], list[float]] = {}
        self.vectors: dict[tuple[int, ...], list[float]] = {}
        total = xxh3(first[2:].encode(), int(title.split()[-1]))
        for line in table:
            kind, *cells = line.split("\t")
            if kind == "field":
                self.fields[tuple(map(int, cells[:3]))] = list(map(float, cells[3:]))
            elif kind == "vector":
                self.vectors[tuple(map(int, cells[:2]))] = list(map(float, cells[2:]))
            else:
                self.weights[int(kind)] = float(cells[0])
            is_weight = kind.isdigit()
            total += xxh3(
                struct.pack("<Qf", int(kind), float(cells[0])) if is_weight else line.encode()
            )
        assert checksum == f"# checksum: {total % 2**64}", "the export fails its checksum"

    def linear(self, fields: Fields) -> float:
        terms = [term for own in fields.values() for term in own.items()]
        for cross in self.header["schema"].get("crosses", []):
            choices = itertools.product(*(fields[name].items() for name in cross["fields"]))
            for parts in {frozenset(choice) for choice in choices}:
                if len(parts) == len(cross["fields"]):
                    total = sum(key for key, _ in parts) % 2**64
                    key = (total ^ total >> 32) * 0x9E3779B97F4A7C15 % 2**64
                    terms.append((key, math.prod(value for _, value in parts)))
        shift = 64 - self.header["settings"]["bits"]
        return sum(self.weights.get(key >> shift, 0) * x for key, x in terms)

    def paired(self, fields: Fields) -> float:
        settings, names = self.header["settings"], self.header.get("paired_fields", [])
        taking_part = [
            (place, key >> 64 - settings["factor_bits"], x)
            for place, name in enumerate(names)
            for key, x in fields[name].items()
        ]
        total = 0.0
        groups, rank = settings.get("factors", 0) // 8, settings.get("factor_rank", 1)
        for group, term, k in itertools.product(range(groups), range(rank), range(8)):
            a, b = [], []
            for place, slot, x in taking_part:
                scaled = x * self.vectors.get((group, slot), [0] * 8)[k]
                a.append(self.fields[group, place, term][k] * scaled)
                b.append(self.fields[group, place, term][8 + k] * scaled)
            total += sum(a) * sum(b) - sum(map(operator.mul, a, b))
        return total / max(1, sum(x * x for _, _, x in taking_part))

    def calibrated(self, margin: float) -> float:
        if "calibration" not in self.header:
            return margin
        xs, ys = (self.header["calibration"][name] for name in ("margins", "calibrated"))
        x = margin * 2**24
        k = bisect.bisect(xs, x, 1, len(xs) - 1)
        return (
            float(ys[k - 1] + (x - xs[k - 1]) * (ys[k] - ys[k - 1]) / (xs[k] - xs[k - 1])) / 2**24
        )

    def margin(self, cells: dict[str, str]) -> float:
        columns, dialect = self.header["schema"]["columns"], self.header["schema"]["dialect"]
        margin: float = self.header["bias"]
        missing = dialect.get("missing", [])
        cells = {name: "" if cell.strip() in missing else cell for name, cell in cells.items()}
        for column in columns:
            name, role = column["name"], column["role"]
            if role == "BASE_MARGIN":
                margin += float(cells[name])
            elif role == "TIME":
                parts = hour_and_weekday(cells[name].strip(), dialect, column.get("lenient", False))
                cells[f"{name}.hour"], cells[f"{name}.weekday"] = parts
        fields: Fields = defaultdict(lambda: defaultdict(float))
        for column in columns:
            field = column["name"]
            for name, value in features(column, cells.get(field, ""), dialect):
                fields[field][xxh3(name.encode(), xxh3(field.encode()))] += value
        return self.calibrated(
            max(-30, min(30, margin + self.linear(fields) + self.paired(fields)))
        )


def main(path: str, rows: str) -> None:
    export = Export(path)
    schema = export.header["schema"]
    if schema.get("open"):
        sys.exit("this example does not score JSON's keys")
    if schema["dialect"].keys() & {"decimal", "thousands", "escape", "encoding"}:
        sys.exit("this example reads plain CSV only")
    pairs = (unquote(part).split("=", 1) for part in Path(rows).parent.parts if "=" in part)
    folders = {key.lower(): value for key, value in pairs if value != "__HIVE_DEFAULT_PARTITION__"}
    with open(rows, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            cells = {name.strip().lower(): cell for name, cell in row.items()}
            margin = export.margin(folders | cells)
            print(1 / (1 + math.exp(-margin)))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Scores CSV rows from a text export, without ftrl: score_export.py EXPORT ROWS.csv."""

import csv
import itertools
import json
import math
import re
import struct
import sys
from collections import defaultdict

from xxhash import xxh3_64_intdigest as xxh3

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?"}


def features(role: str, cell: str, separator: str) -> list[tuple[str, float]]:
    if role in ("CATEGORY", "MULTI"):
        items = [
            item.strip(" \t\r") for item in (cell.split(separator) if role == "MULTI" else [cell])
        ]
        items = [item.lower() if item.lower() in ("true", "false") else item for item in items]
        return [(re.sub(r"^(-?[0-9]+)\.0+$", r"\1", item), 1) for item in items if item]
    if role not in ("NUMERIC", "BUCKET") or cell.strip().lower() in MISSING:
        return []
    x = float(cell)
    if role == "NUMERIC":
        return [("", x)]
    power = f"{'-' if x < 0 else ''}2^{math.frexp(x)[1] - 1}"
    return [(str(int(x)) if abs(x) in (0, 1, 2) else power, 1)]


def main(export: str, rows: str) -> None:
    with open(export, encoding="utf-8") as file:
        _, first, _, *table, end = file.read().splitlines()
    assert end == f"# end, weights: {len(table)}", "the export has lost lines"
    header = json.loads(first[1:])
    weights = {int(slot): float(weight) for slot, weight in map(str.split, table)}
    if check := re.search(r'"alpha":[0-9.]{26}([0-9]+)', first):
        total = xxh3((first[2 : check.start(1)] + first[check.end(1) :]).encode())
        total += sum(xxh3(struct.pack("<Qf", *entry)) for entry in weights.items())
        assert total % 2**64 == int(check[1]), "the export fails its checksum"
    schema, shift = header["schema"], 64 - header["settings"]["bits"]
    if schema.get("open") or {"TIME", "BASE_MARGIN"} & {c["role"] for c in schema["columns"]}:
        sys.exit("this example does not score JSON's keys, times or base margins")
    if schema["dialect"].keys() & {"missing", "decimal", "thousands", "escape", "encoding"}:
        sys.exit("this example reads plain CSV only")
    separator = schema["dialect"].get("multi_separator", ",")

    with open(rows, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            cells = {name.strip().lower(): cell for name, cell in row.items()}
            fields: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
            for column in schema["columns"]:
                field = column["name"]
                for name, value in features(column["role"], cells.get(field, ""), separator):
                    fields[field][xxh3(name.encode(), xxh3(field.encode()))] += value
            terms = [term for own in fields.values() for term in own.items()]
            for cross in schema.get("crosses", []):
                choices = itertools.product(*(fields[name].items() for name in cross["fields"]))
                for parts in {frozenset(choice) for choice in choices}:
                    if len(parts) == len(cross["fields"]):
                        total = sum(key for key, _ in parts) % 2**64
                        key = (total ^ total >> 32) * 0x9E3779B97F4A7C15 % 2**64
                        terms.append((key, math.prod(value for _, value in parts)))
            margin = header["bias"] + sum(weights.get(key >> shift, 0) * x for key, x in terms)
            print(1 / (1 + math.exp(-max(-30, min(30, margin)))))


if __name__ == "__main__":
    main(*sys.argv[1:])

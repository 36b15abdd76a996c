"""Trains for one pass over Criteo-shaped rows from Python: peers.py CONTENDER FILE.

All get the same features: counts in log2 buckets, and categories. Each times its
own work, without imports, and without loading if the rows end up in memory.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

BITS = 24
COUNTS = range(1, 14)
# A result holds the start time of the timed work and its progressive log loss.
Result = tuple[float, float | None]


def buckets(counts: Any) -> Any:
    return np.where(counts > 2, np.floor(np.log2(np.maximum(counts, 1))) + 2, counts)


def train_datatable(path: str) -> Result:
    import datatable as dt
    from datatable.models import Ftrl

    frame = dt.fread(path, header=False, sep="\t")
    for column in COUNTS:
        counts = frame[:, dt.as_type(dt.f[column], dt.float32)].to_numpy()
        frame[:, column] = dt.Frame(buckets(np.ma.filled(counts, np.nan)))  # type: ignore[no-untyped-call]
    start = time.perf_counter()
    model = Ftrl(alpha=0.1, beta=1, lambda1=1, lambda2=1, nbins=2**BITS)
    model.fit(frame[:, 1:], frame[:, 0])
    return start, None  # It reports no progressive loss.


def train_sklearn(path: str) -> Result:
    import pandas as pd
    from sklearn.feature_extraction import FeatureHasher
    from sklearn.linear_model import SGDClassifier
    from sklearn.metrics import log_loss

    start = time.perf_counter()
    hasher = FeatureHasher(2**BITS, input_type="string", alternate_sign=False)
    model = SGDClassifier(
        loss="log_loss", learning_rate="constant", eta0=0.005, alpha=1e-7, shuffle=False
    )
    losses = []
    for chunk in pd.read_csv(path, sep="\t", header=None, chunksize=100_000):
        labels = chunk.pop(0)
        for column in COUNTS:
            chunk[column] = buckets(chunk[column].to_numpy(dtype=float))
        rows = hasher.transform(
            [f"{column}={cell}" for column, cell in enumerate(row) if cell == cell]
            for row in chunk.to_numpy()
        )
        if hasattr(model, "coef_"):
            losses.append(log_loss(labels, model.predict_proba(rows)))
        model.partial_fit(rows, labels, classes=[0, 1])
    return start, float(np.mean(losses)) if losses else None


def train_ftrl(path: str, in_memory: bool) -> Result:
    import pyarrow.parquet as pq

    from ftrl import FtrlClassifier

    rows = pq.read_table(path) if in_memory else path
    start = time.perf_counter()
    return start, FtrlClassifier(bucket="i*", verbose=False).fit(rows).metrics_["log_loss"]


def decode_parquet(path: str) -> Result:
    import pyarrow.parquet as pq

    start = time.perf_counter()
    for _ in pq.ParquetFile(path).iter_batches():
        pass
    return start, None


def train_xlearn(path: str) -> Result:
    """Trains on libffm text. Uses the time that xLearn reports for its epoch, without loading."""
    script = (
        "import sys, xlearn; model = xlearn.create_ffm(); model.setTrain(sys.argv[1]);"
        "model.fit({'task': 'binary', 'epoch': 1, 'nthread': 2}, '/dev/null')"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, path], text=True, env=os.environ | {"USER": "bench"}
    )
    loss, seconds = re.findall(r"100%.*? 1 +([0-9.]+) +([0-9.]+)", printed)[0]
    return time.perf_counter() - float(seconds), float(loss)


CONTENDERS: dict[str, Callable[[str], Result]] = {
    "datatable": train_datatable,
    "sklearn": train_sklearn,
    "xlearn": train_xlearn,
    "arrow": lambda path: train_ftrl(path, in_memory=True),
    "parquet": lambda path: train_ftrl(path, in_memory=False),
    "decode": decode_parquet,
}

if __name__ == "__main__":
    began, loss = CONTENDERS[sys.argv[1]](sys.argv[2])
    print(json.dumps({"timed_seconds": time.perf_counter() - began, "log_loss": loss}))

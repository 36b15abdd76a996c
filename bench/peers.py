"""One pass of a Python peer over Criteo-shaped TSV: peers.py datatable|sklearn FILE.

Both get ftrl's features: counts in log2 buckets, and categories.
"""

import json
import sys
from typing import Any

import numpy as np

BITS = 24
COUNTS = range(1, 14)


def buckets(counts: Any) -> Any:
    return np.where(counts > 2, np.floor(np.log2(np.maximum(counts, 1))) + 2, counts)


def train_datatable(path: str) -> float | None:
    import datatable as dt
    from datatable.models import Ftrl

    frame = dt.fread(path, header=False, sep="\t")
    for column in COUNTS:
        counts = frame[:, dt.as_type(dt.f[column], dt.float32)].to_numpy()
        frame[:, column] = dt.Frame(buckets(np.ma.filled(counts, np.nan)))
    model = Ftrl(alpha=0.1, beta=1, lambda1=1, lambda2=1, nbins=2**BITS)
    model.fit(frame[:, 1:], frame[:, 0])
    return None  # It reports no progressive loss.


def train_sklearn(path: str) -> float | None:
    import pandas as pd
    from sklearn.feature_extraction import FeatureHasher
    from sklearn.linear_model import SGDClassifier
    from sklearn.metrics import log_loss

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
    return float(np.mean(losses)) if losses else None


if __name__ == "__main__":
    train = {"datatable": train_datatable, "sklearn": train_sklearn}[sys.argv[1]]
    print(json.dumps({"log_loss": train(sys.argv[2])}))

"""A typical hand-written server around the estimator: python_server.py MODEL."""

import socket
import sys
from typing import Any

import uvicorn
from fastapi import FastAPI

from ftrl import FtrlClassifier


def main(path: str) -> None:
    model, app = FtrlClassifier.load(path), FastAPI()

    async def predict(body: dict[str, Any]) -> dict[str, Any]:
        return {"predictions": model.predict_proba(body["rows"])[:, 1].tolist()}

    app.post("/predict")(predict)
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if __name__ == "__main__":
    main(sys.argv[1])

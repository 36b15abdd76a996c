"""The `ftrl` command: the C++ program, with a reader for Parquet files."""

import gc
import signal
import sys
from types import FrameType
from typing import Any

from ftrl import _arrow
from ftrl._library import Context, library, words

STOPPED = 128


def open_parquet(path: str) -> tuple[Any, int]:
    _arrow.import_to_read_only()
    return _arrow.open_parquet(path)


def main() -> int:
    context = Context(open_parquet=open_parquet)
    received = [0]

    def stop(number: int, _: FrameType | None) -> None:
        received[0] = number
        context.stop()
        # A run that is blocked on its output cannot stop, so let a second signal end the process.
        signal.signal(number, signal.SIG_DFL)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if sys.argv[1:2] == ["serve"]:
        signal.signal(signal.SIGHUP, lambda *_: library.ftrl_context_reload(context.handle))
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    arguments = words(sys.argv[1:])
    status: int = context.run(lambda _: library.ftrl_main(context.handle, arguments))
    if context.callback_error is not None:
        print(f"error: {context.callback_error}", file=sys.stderr)
    # Python would otherwise spend 20 ms on collecting garbage as it exits.
    gc.freeze()
    return status + received[0] if status == STOPPED else status


if __name__ == "__main__":
    sys.exit(main())

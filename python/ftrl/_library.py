"""Loads libftrl.so, and converts its options, errors, warnings and progress for Python."""

import ctypes
import json
import math
import os
import sys
import time
import warnings
import weakref
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from ftrl import _arrow, _lakehouse
from ftrl._job import Job
from ftrl._keywords import Translator

T = TypeVar("T")
StrPath = str | os.PathLike[str]
SECONDS_BEFORE_PROGRESS = 2
NOTE, WARNING, PROGRESS = range(3)
ERRORS: dict[int, type[BaseException]] = {
    1: ValueError,
    2: ValueError,
    3: TypeError,
    4: FileNotFoundError,
    5: OSError,
    6: MemoryError,
    7: KeyboardInterrupt,
}
# This must match kCallbackFailed in capi/context.cc.
_CALLBACK_FAILED = "cannot be opened as a table"


class FtrlWarning(UserWarning):
    """A warning of a likely mistake in the data or the settings. The call still completes.

    Examples
    --------
    Turn these warnings into errors, as a scheduled job might:

    >>> import warnings
    >>> from ftrl import FtrlWarning
    >>> warnings.simplefilter("error", FtrlWarning)
    """


class Event(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("message", c_char_p),
        ("rows", c_uint64),
        ("log_loss", c_double),
        ("fraction", c_double),
    )


Listener = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Event))
Opener = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p, POINTER(c_int64))
Lister = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_char_p, POINTER(c_void_p))

# Slim containers have no time zone database, so point the library to the tzdata package's copy.
if not os.path.isdir("/usr/share/zoneinfo") and (tzdata := find_spec("tzdata")) and tzdata.origin:
    os.environ.setdefault("TZDIR", str(Path(tzdata.origin).with_name("zoneinfo")))

# ctypes releases the GIL for each call. Every argument is passed as a ctypes object.
library = ctypes.CDLL(str(Path(__file__).with_name("libftrl.so")))
library.ftrl_version.restype = c_char_p
library.ftrl_context_new.restype = c_void_p
library.ftrl_context_message.restype = c_char_p
library.ftrl_context_result.restype = c_char_p


def version() -> str:
    return str(library.ftrl_version().decode())


def c_text(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"The path or option {text!r} has a null character. Remove it.")
    return encoded


def words(texts: Iterable[StrPath]) -> "ctypes.Array[c_char_p]":
    items = [c_text(text) for text in texts]
    return (c_char_p * (len(items) + 1))(*items, None)


def warn(message: str) -> None:
    """Issues an FtrlWarning that is attributed to the first caller outside this package."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, FtrlWarning, stacklevel=level)


class Context:
    """Wraps an ftrl_context, which is good for one call to `run`.

    If `verbose` is None, progress is shown only once the call has taken a while. Every error,
    warning and note of the library passes through `translator` on its way to Python.
    """

    def __init__(
        self,
        verbose: bool | None = False,
        open_parquet: Callable[[str], tuple[Any, int]] = _arrow.open_parquet,
        translator: Translator | None = None,
    ) -> None:
        self.handle = c_void_p(library.ftrl_context_new())
        if not self.handle:
            raise MemoryError
        self._free = weakref.finalize(self, library.ftrl_context_free, c_void_p(self.handle.value))
        self._free.atexit = False
        self.callback_error: BaseException | None = None
        self._callbacks: list[object] = []
        self._translator = translator or Translator()
        self._reporter = _ProgressReporter(verbose, self._translator)
        self._listener = Listener(self._reporter.take)
        library.ftrl_context_listen(self.handle, self._listener, None)
        library.ftrl_context_read_parquet(self.handle, self.opener(open_parquet), None)
        library.ftrl_context_list_tables(self.handle, self._lister(), None)

    def _lister(self) -> Any:
        """Returns an ftrl_table_lister callback, which this context keeps alive."""
        this = weakref.proxy(self)

        def fill(_: int, kind: bytes, folder: bytes, files: Any) -> int:
            try:
                this._listed = words(_lakehouse.live_files(kind.decode(), os.fsdecode(folder)))
                files[0] = ctypes.addressof(this._listed)
            except BaseException as error:
                this.callback_error = error
                return 1
            return 0

        self._callbacks.append(Lister(fill))
        return self._callbacks[-1]

    def opener(self, start: Callable[[str], tuple[Any, int]]) -> Any:
        """Returns an ftrl_arrow_opener callback, which this context keeps alive.

        `start` takes a name, and returns an object with an Arrow stream and its number of rows.
        """
        this = weakref.proxy(self)

        def fill(_: int, name: bytes, stream: int, rows: Any) -> int:
            try:
                table, rows[0] = start(os.fsdecode(name))
                _arrow.move_stream(table, stream)
            except BaseException as error:
                this.callback_error = error
                return 1
            return 0

        self._callbacks.append(Opener(fill))
        return self._callbacks[-1]

    def stop(self) -> None:
        library.ftrl_context_stop(self.handle)

    def run(self, work: Callable[["Context"], T], model: object = None, writes: bool = False) -> T:
        """Runs `work` as an interruptible Job, and then issues the warnings that it produced."""
        try:
            result = Job(lambda: work(self), model, writes).run(self.stop)
        except Exception:
            self._emit_warnings()
            raise
        finally:
            self._reporter.erase()
        # Free the context now: Python would swallow a Ctrl-C that arrived during garbage
        # collection.
        self.handle.value = None
        self._free()
        self._emit_warnings()
        return result

    def _emit_warnings(self) -> None:
        self._reporter.erase()
        for message in self._reporter.warnings:
            warn(message)

    def call(self, function: Any, *arguments: Any) -> dict[str, Any]:
        """Calls a library function and returns its JSON result. Use it only within `run`."""
        if (status := function(self.handle, *arguments)) != 0:
            message = library.ftrl_context_message(self.handle).decode(errors="replace")
            # The library can recover from a failed callback, and then fail for another reason.
            if self.callback_error is not None and _CALLBACK_FAILED in message:
                raise self.callback_error
            raise ERRORS.get(status, RuntimeError)(self._translator.translate(message))
        text = library.ftrl_context_result(self.handle)
        result: dict[str, Any] = json.loads(text) if text else {}
        return result


class _ProgressReporter:
    def __init__(self, verbose: bool | None, translator: Translator) -> None:
        self.verbose, self.translator = verbose, translator
        self.start = time.monotonic()
        self.next_show = 0.0 if verbose else SECONDS_BEFORE_PROGRESS
        self.width = 0
        self.warnings: list[str] = []

    def take(self, _: int, pointer: Any) -> None:
        event = pointer.contents
        seconds = time.monotonic() - self.start
        if event.kind == WARNING:
            self.warnings.append(self._message(event))
        elif event.kind == NOTE and self.verbose:
            self.erase()
            print(self._message(event), file=sys.stderr)
        elif event.kind == PROGRESS and self.verbose is not False and seconds >= self.next_show:
            self._show(event, seconds)

    def _message(self, event: Event) -> str:
        return self.translator.translate(event.message.decode(errors="replace"))

    def _show(self, event: Event, seconds: float) -> None:
        line = f"ftrl: {event.rows:,} rows, {event.rows / seconds:,.0f} a second"
        line += "" if math.isnan(event.log_loss) else f", loss {event.log_loss:.4g}"
        line += f", {event.fraction:.0%}" if event.fraction > 0 else ""
        # A terminal or a notebook can overwrite a line, but a log file cannot.
        redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        print(line.ljust(self.width), end="\r" if redraws else "\n", file=sys.stderr, flush=True)
        self.width = len(line) if redraws else 0
        self.next_show = seconds + (0.2 if redraws else 10)

    def erase(self) -> None:
        if self.width:
            print(" " * self.width, end="\r", file=sys.stderr, flush=True)
        self.width = 0

"""Runs calls into the library so that neither Ctrl-C nor a fork can leave one half done."""

import _thread
import os
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
SECONDS_A_FORK_WAITS = 1


class Job(Generic[T]):
    """One unit of work in the library, which can be run once.

    `work` must itself create and free everything that it passes to the library. `model` is the
    model that it uses, or None, and `writes` says whether it changes that model.
    """

    def __init__(self, work: Callable[[], T], model: object, writes: bool) -> None:
        self.model, self.writes = model, writes
        self._work = [work]
        self._results: list[T] = []
        self._errors: list[BaseException] = []
        self._busy, self._unfinished = threading.Lock(), threading.Lock()
        self._unfinished.acquire()

    def run(self, stop: Callable[[], None]) -> T:
        """Runs the work and returns its result.

        If a signal handler raises an exception, this calls `stop` and waits for the work to end
        before it passes the exception on.
        """
        for job in _interrupted_by_fork:
            if job.model is self.model and (job.writes or self.writes):
                raise RuntimeError(
                    "This process was forked while another thread was using the model, so its copy "
                    "of the model is unusable. Fork after that call has ended, or load the model "
                    "again in this process."
                )
        if threading.get_ident() != threading.main_thread().ident:
            return self._run_work()
        # Signal handlers run only on the main thread, and not while it is inside the library, so do
        # the work on another thread.
        try:
            try:
                # Ctrl-C inside threading's Thread.start or Event.wait can leave their lock held.
                _thread.start_new_thread(self._thread_main, ())
                # Poll, because a signal delivered to another thread does not wake this one.
                while not self._unfinished.acquire(timeout=0.1):
                    pass
            except BaseException:
                self._cancel(stop)
                raise
        except BaseException:
            # A second Ctrl-C may have cut the first attempt short.
            self._cancel(stop)
            raise
        if self._errors:
            raise self._errors.pop()
        return self._results.pop()

    def _run_work(self) -> T:
        with _fork_lock:
            self.start = time.monotonic()
            _running.add(self)
        try:
            return self._work.pop()()
        finally:
            _running.discard(self)
            self.model = None

    def _thread_main(self) -> None:
        with self._busy:
            try:
                self._results.append(self._run_work())
            except BaseException as error:
                self._errors.append(error)
        self._unfinished.release()

    def _cancel(self, stop: Callable[[], None]) -> None:
        while True:
            try:
                # The worker may not have started; if it does, it finds nothing to do.
                self._work.clear()
                stop()
                with self._busy:
                    self._errors.clear()
                    return
            except BaseException:
                continue


_fork_lock = threading.Lock()
_running: set[Job[Any]] = set()
_interrupted_by_fork: list[Job[Any]] = []


def _before_fork() -> None:
    """Waits for short jobs, because a child inherits locks but not the threads that hold them.

    It does not wait for a long job, whose rows may have to come from that very child.
    """
    _fork_lock.acquire()
    while any(time.monotonic() - job.start < SECONDS_A_FORK_WAITS for job in _running.copy()):
        time.sleep(0.001)


def _after_fork_in_child() -> None:
    _interrupted_by_fork.extend(job for job in _running if job.model is not None)
    _running.clear()
    _fork_lock.release()


os.register_at_fork(
    before=_before_fork, after_in_parent=_fork_lock.release, after_in_child=_after_fork_in_child
)

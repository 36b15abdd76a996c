"""Tests the package with signals, threads and forks. Code that may crash runs in a subprocess."""

import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from conftest import run

from ftrl import FtrlClassifier

pytestmark = pytest.mark.filterwarnings("ignore::ftrl.FtrlWarning")

PRELUDE = """
import itertools, os, signal, sys, threading, time, warnings
import numpy as np, pyarrow as pa
from ftrl import FtrlClassifier

warnings.simplefilter("ignore")
table = pa.table({"y": [0, 1] * 50, "a": ["b", "c"] * 50})
model = FtrlClassifier(bits=8, category="a", verbose=False).fit(table)

def stream(batches):
    return pa.RecordBatchReader.from_batches(table.schema, batches)

def in_child(check):
    child = os.fork()
    if child == 0:
        signal.alarm(20)
        os._exit(0 if check() else 1)
    assert os.waitpid(child, 0)[1] == 0

def refuses(call):
    try:
        call(table)
    except RuntimeError as error:
        return "forked" in str(error)
"""


def run_script(script):
    run([sys.executable, "-c", PRELUDE + script], timeout=120)


def test_one_ctrl_c_or_two_at_any_point_stop_the_call_before_it_returns():
    run_script("""
from ftrl import _library

# A fit that only a stop can end, and that shows whether the library is still at work.
inside, update = [], _library.library.ftrl_update
def watched(*arguments):
    inside.append(True)
    try:
        return update(*arguments)
    finally:
        time.sleep(0.002)
        inside.pop()
_library.library.ftrl_update = watched

def interrupt(first, second):
    # Python drops a hook that raises, so each Ctrl-C has its own. A signal's handler runs
    # where the profiler is called: as a function starts, and after a built-in one.
    counts, running = [0, 0], _library.Context.run.__code__

    def trace(frame, event, _):
        if counts[0] or frame.f_code is running:
            counts[0] += 1
            if counts[0] > first:
                sys.setprofile(profile)
                if inside:
                    waited.append(first)
                raise KeyboardInterrupt
        return trace

    def profile(frame, event, _):
        counts[1] += event in ("call", "c_return")
        if counts[1] > second:
            raise KeyboardInterrupt

    sys.settrace(trace)
    try:
        try:
            model.partial_fit(table, passes=10**6)
        finally:
            sys.setprofile(None)
    except KeyboardInterrupt:
        sys.setprofile(None)
    assert not inside
    time.sleep(0.002)
    assert not inside and model.fingerprint_ == before

before, waited = model.fingerprint_, []
for first in itertools.count():
    for second in (0, 1, 2, 3, 5, 8, 10**6):
        interrupt(first, second)
    if len(set(waited)) >= 4:
        break
""")


def test_a_child_can_use_a_model_that_other_threads_keep_busy():
    run_script("""
def repeat(call):
    while not done:
        call(table)
        time.sleep(0.0005)

done = False
threads = [threading.Thread(target=repeat, args=[c]) for c in (model.partial_fit, model.predict)]
for thread in threads:
    thread.start()
try:
    for _ in range(10):
        time.sleep(0.01)
        in_child(lambda: model.partial_fit(table).predict(table)[1] == 1)
finally:
    done = True
""")


def test_a_fork_during_a_long_call_gives_the_child_an_error_and_not_a_hang():
    run_script("""
def fork_during(call, check):
    inside, forked = threading.Event(), threading.Event()

    def batches():
        inside.set()
        forked.wait()
        yield from table.to_batches()

    thread = threading.Thread(target=call, args=[stream(batches())])
    thread.start()
    inside.wait()
    try:
        in_child(check)
    finally:
        forked.set()
    thread.join()

fork_during(model.predict, lambda: refuses(model.partial_fit) and model.predict(table)[1] == 1)
fork_during(model.partial_fit, lambda: refuses(model.predict) and model.fit(table))
in_child(lambda: model.partial_fit(table))
""")


def test_the_first_partial_fits_of_two_threads_both_count():
    table = pa.table({"y": [0, 1] * 50, "a": ["b", "c"] * 50})
    model, together = FtrlClassifier(bits=8, category="a"), threading.Barrier(2)

    def batches():
        time.sleep(0.1)
        yield from table.to_batches()

    def learn(_):
        together.wait()
        model.partial_fit(pa.RecordBatchReader.from_batches(table.schema, batches()))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(learn, range(2)))
    expected = FtrlClassifier(bits=8, category="a").partial_fit(table).partial_fit(table)
    assert pickle.loads(pickle.dumps(model)).fingerprint_ == expected.fingerprint_
